/** The words for a recorded value that does not fit. */
import { type Part, type Refusal, unwrapped } from "../../releases/fitter.js";
import type { Type, TypeOf } from "../../releases/types.js";
import { wordsOfEnum } from "../../saves/enums.js";
import { excerpt } from "../../saves/save-error.js";
import { flatten } from "../../wire/plain/pages.js";
import type { Branch } from "../../wire/plain/tree.js";
import { jsonOf } from "./json-form.js";

const FORMS: Readonly<Record<string, string>> = { array: "an array", set: "a set", map: "a map", record: "a record" };

function describeType(type: Type): string {
  switch (type.kind) {
    case "nullable":
    case "optional":
      return describeType(type.inner);
    case "union":
      return [...new Set(type.variants.map(describeType))].join(" or ");
    case "enum":
      return (type.names ? wordsOfEnum(type) : type.values.map((value) => JSON.stringify(value))).join(" or ");
    case "reference":
      return `an entity of class ${type.classes.join(" or ")}`;
    case "object": {
      const tag = type.members.find((member) => member.type.kind === "enum" && member.type.values.length === 1);
      return type.struct?.name ?? (tag ? `an object whose ${tag.name} is ${describeType(tag.type)}` : "an object");
    }
    case "list":
      return FORMS[type.form] ?? `the contents of this ${type.form}`;
    case "bytes":
      return "bytes";
    case "integer":
    case "quantized":
    case "float":
    case "angle":
      return "a number";
    default:
      return `a ${type.kind}`;
  }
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
    to.kind === "reference" && itsClass ? `${to.classes.join(" or ")}, and not ${itsClass}` : describeType(to);
  const json = tree === undefined ? tree : jsonOf(from, tree);
  return `${place} is ${excerpt(json)}, but must be ${expected}. Mend it with the option \`migrate\`.`;
}
