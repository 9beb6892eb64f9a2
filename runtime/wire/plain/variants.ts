/** Tells which variant of a union a value is. */
import type { PlainComposite, PlainNode, ScalarMeaning } from "../layout/layout.js";
import { isObject } from "../values/fit.js";
import { isContainer, isRecord, itemsOf } from "./containers.js";
import { type Composite, type PlainShape, absentOf, isKeyed } from "./tree.js";

/** How far into a value to look when its surface fits several variants. */
const LOOK_DEPTH = 4;

function isScalar(shape: PlainShape, type: ScalarMeaning, value: unknown): boolean {
  switch (type.kind) {
    case "boolean":
    case "bigint":
    case "string":
      return typeof value === type.kind;
    case "enum":
      return type.values.includes(value as string);
    case "bytes":
      return value instanceof Uint8Array;
    case "quaternion":
      return isObject(value) && "w" in (value as object);
    case "reference":
      for (const name of type.classes) if (isInstance(shape, name, value)) return true;
      return value === null && type.optional;
    default:
      return typeof value === "number";
  }
}

function isInstance({ classes }: PlainShape, name: string, value: unknown): boolean {
  const made = classes?.[name];
  return made !== undefined && value instanceof made;
}

/** On the surface, an object needs its literal members to fit and its required ones to be there. */
function hasMembers(shape: PlainShape, type: Composite<"object">, object: object, depth: number): boolean {
  for (const { name, value: node } of type.members) {
    const member = (object as Record<string, unknown>)[name];
    if (member === undefined ? node.kind === "optional" : depth === 0 && node.kind !== "enum") continue;
    if (member === undefined || !matches(shape, node, member, depth - 1)) return false;
  }
  if (depth <= 0) return true;
  const isUnknown = (key: string): boolean => !type.members.some(({ name }) => name === key);
  return !Object.entries(object).some(([key, member]) => member !== undefined && isUnknown(key));
}

function matches(shape: PlainShape, node: PlainNode, value: unknown, depth: number): boolean {
  if ("inner" in node) return value === absentOf(node) || matches(shape, node.inner, value, depth);
  if (node.kind !== "named") return isScalar(shape, node, value);
  const type = shape.types[node.index]!;
  switch (type.kind) {
    case "union":
      return type.variants.some((variant) => matches(shape, variant, value, depth));
    case "object":
      if (type.class) return isInstance(shape, type.class, value);
      return isRecord(value) && hasMembers(shape, type, value as object, depth);
    case "tuple":
      if (!Array.isArray(value) || value.length !== type.items.length) return false;
      return depth <= 0 || type.items.every((item, index) => matches(shape, item, value[index], depth - 1));
    case "list": {
      if (!(type.class ? isInstance(shape, type.class, value) : isContainer(type, value))) return false;
      if (depth <= 0) return true;
      const items = Array.from(itemsOf(type, value));
      if (!isKeyed(type)) return items.every((item) => matches(shape, type.item, item, depth - 1));
      const entry = shape.types[(type.item as { index: number }).index] as Composite<"tuple">;
      return items.every((pair) => matches(shape, entry.items[1]!, (pair as unknown[])[1], depth - 1));
    }
  }
}

/** The index of the variant, or -1 if none fits. A subclass stands before its base. */
export function variantOf(shape: PlainShape, { variants }: Composite<"union">, value: unknown): number {
  let first = -1;
  for (let i = 0; i < variants.length; i++) {
    if (!matches(shape, variants[i]!, value, 0)) continue;
    if (first < 0) first = i;
    else return closestVariant(shape, variants, value, first);
  }
  return first;
}

function closestVariant(shape: PlainShape, variants: readonly PlainNode[], value: unknown, first: number): number {
  for (let i = first; i < variants.length; i++) if (matches(shape, variants[i]!, value, LOOK_DEPTH)) return i;
  return first;
}

/** For each interface in a union, the members that only the other variants have. A change of variant leaves those behind. */
export function rivalMembers(types: readonly PlainComposite[]): Map<object, string[]> {
  const rivals = new Map<object, string[]>();
  const namesOf = ({ members }: Composite<"object">): string[] => members.map(({ name }) => name);
  for (const union of types) {
    const variants = (union.kind === "union" ? union.variants : []).flatMap((node) => {
      const type = node.kind === "named" ? types[node.index]! : null;
      return type?.kind === "object" && !type.class ? [type] : [];
    });
    for (const variant of variants) {
      const names = new Set([...(rivals.get(variant) ?? []), ...variants.flatMap(namesOf)]);
      for (const own of namesOf(variant)) names.delete(own);
      rivals.set(variant, [...names]);
    }
  }
  return rivals;
}

/** For generated comparisons. `union` is an index into the types. */
export function isVariant(shape: PlainShape, union: number, value: unknown, variant: number): boolean {
  return variantOf(shape, shape.types[union] as Composite<"union">, value) === variant;
}
