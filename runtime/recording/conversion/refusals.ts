/** The words for a recorded value that does not fit. */
import type { Refusal } from "../../releases/notes.js";
import { type Part, type Type, type TypeOf, isNumber, unwrapped } from "../../releases/types.js";
import { excerpt } from "../../saves/save-error.js";
import { type AnyShape, describeShape } from "../../saves/variants.js";
import { flatten } from "../../wire/plain/pages.js";
import type { Branch } from "../../wire/plain/tree.js";
import { jsonOf } from "./json-form.js";

/** The surface of a type, as a save would know it. `migrate` sees the values in that form too. */
function surfaceOf(type: Type): AnyShape {
  if ("inner" in type) return surfaceOf(type.inner);
  if (type.kind === "union") return { kind: "union", variants: type.variants.map(surfaceOf), initial: 0 };
  if (type.kind === "list") return { ...type, form: type.form[0]!.toUpperCase() + type.form.slice(1) } as AnyShape;
  if (type.kind !== "object") return (isNumber(type) ? { kind: "number" } : type) as AnyShape;
  const members = type.members.flatMap(({ name, type }) => (type.kind === "enum" ? { name, shape: type } : []));
  return { kind: "object", members, ...(type.struct && { name: type.struct.name }) };
}

/** The parts of a value, each with what it adds to the path. */
function stepsIn(value: Part): (readonly [string, Part])[] {
  const [type, tree] = value as [Type, Branch];
  if ("inner" in type) return tree === null || tree === undefined ? [] : [["", [type.inner, tree]]];
  if (type.kind === "union") return [["", [type.variants[tree[0] as number]!, tree[1]]]];
  if (type.kind === "object") return type.members.map(({ name, type }, index) => [`.${name}`, [type, tree[index]]]);
  if (type.kind === "tuple") return type.items.map((item, index) => [`[${index}]`, [item, tree[index]]]);
  if (type.kind !== "list") return [];
  return flatten(tree).flatMap((item, index): (readonly [string, Part])[] => {
    if (type.form !== "map" && type.form !== "record") return [[`[${index}]`, [type.item, item]]];
    const pair = (type.item as TypeOf<"tuple">).items.map((part, n): Part => [part, (item as Branch)[n]]);
    const key = typeof unwrapped(...pair[0]!)[1] === "object" ? index : jsonOf(...pair[0]!);
    return pair.map((part) => [`[${excerpt(key)}]`, part] as const);
  });
}

/** The way from a value to the part of it that was refused, as in `[2].kind`. */
function wayTo(refusal: Refusal, value: Part): string | undefined {
  if (value[0] === refusal[0] && Object.is(value[1], refusal[2])) return "";
  for (const [step, part] of stepsIn(value)) {
    const rest = wayTo(refusal, part);
    if (rest !== undefined) return step + rest;
  }
  return undefined;
}

/** `whole` is the recorded value at `path` that holds it. `itsClass` is given for a reference to a known entity. */
export function describeRefusal(
  refusal: Refusal,
  whole: Part | undefined,
  path: string,
  id: number,
  itsClass?: string,
): string {
  const [from, to, tree] = refusal;
  const way = whole && wayTo(refusal, whole);
  const place = (whole && way === undefined ? from.path : path + (way ?? "")).replace(".", `#${id}.`);
  const expected =
    to.kind === "reference" && itsClass
      ? `${to.classes.join(" or ")}, and not ${itsClass}`
      : describeShape(surfaceOf(to), []);
  const json = tree === undefined ? tree : jsonOf(from, tree);
  return `${place} is ${excerpt(json)}, but must be ${expected}. Mend it with the option \`migrate\`.`;
}
