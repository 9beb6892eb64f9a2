import type { PlainComposite, PlainLayout, PlainNode, ScalarMeaning } from "../wire/layout/layout.js";
import { NO_LIMIT } from "../wire/limits.js";
import type { Initial, PlainData, PlainDefinition, PlainPart } from "../world/schema/description.js";
import { layOutScalar } from "./scalar-layout.js";

function nodeOf(part: PlainPart): PlainNode {
  if ("inner" in part) return { ...part, inner: nodeOf(part.inner) };
  if (part.kind === "named") return part;
  const entries = Object.entries(layOutScalar(part, undefined, false)).filter(([key]) => key !== "codes");
  if (part.kind === "quaternion" && part.class) entries.push(["class", part.class]);
  return Object.fromEntries(entries) as ScalarMeaning;
}

function holdsObjects({ form, item }: Extract<PlainDefinition, { kind: "list" }>): boolean {
  const isObject = (part: PlainPart): boolean =>
    "inner" in part ? isObject(part.inner) : part.kind === "named" || part.kind === "quaternion";
  return (form === "array" || form === "set") && isObject(item);
}

function compositeOf(type: PlainDefinition, followsItems: boolean): PlainComposite {
  switch (type.kind) {
    case "object":
      return {
        ...type,
        members: (type.members ?? []).map(({ type, ...names }) => ({ ...names, value: nodeOf(type) })),
      };
    case "tuple":
      return { ...type, items: type.items.map(nodeOf) };
    case "union":
      return { ...type, variants: type.variants.map(nodeOf) };
    case "list": {
      const { item, maxItems = NO_LIMIT } = type;
      return { ...type, item: nodeOf(item), maxItems, ...(followsItems && holdsObjects(type) && { hasIds: true }) };
    }
  }
}

/** `initial` is the initializer as JSON text, if it is constant. */
export function layOutPlain(
  { root, types = [] }: PlainData,
  initial: Initial | undefined,
  followsItems: boolean,
): PlainLayout {
  const given = typeof initial === "string" && { initial: JSON.parse(initial) as unknown };
  return { kind: "plain", root: nodeOf(root), types: types.map((type) => compositeOf(type, followsItems)), ...given };
}
