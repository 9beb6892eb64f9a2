/** A member of an `enum` is saved by its name, because its number changes when another member is put before it. */
import type { EnumShape, Literal } from "../world/schema/saved-shapes.js";
import type { Json } from "./format.js";
import { tagged } from "./tags.js";

/** The form that each value of the type has in a save. */
export function enumForms({ values, names = [] }: EnumShape): Map<unknown, Json> {
  const formOf = (value: Literal): Json => {
    const [name = value, ...also] = names.flatMap((each) => (each[1] === value ? each[0] : []));
    if (also.length > 0) return { $enum: name, $value: value, $also: also };
    return name === value ? value : { $enum: name, $value: value };
  };
  return new Map(values.map((value) => [value, formOf(value)]));
}

/** Undefined if the type has no such member. A bare value, as older saves and recordings have, stands for itself. */
export function readEnum({ values, names }: EnumShape, json: unknown): Literal | undefined {
  const value = (tagged(json, "$value") ?? json) as Literal;
  const name = tagged(json, "$enum") ?? json;
  const byValue = values.includes(value) ? value : undefined;
  if (!names) return byValue;
  const namesakes = names.filter((each) => each[0] === name).map((each) => each[1]);
  if (name === json) return byValue ?? namesakes[0];
  if (namesakes.length > 0) return namesakes.includes(value) ? value : namesakes[0];
  // Only a member's first name counts here: a second one, such as `Last`, may have moved on to another member.
  const also = [tagged(json, "$also")].flat();
  const renamed = names.find(([each, its]) => also.includes(each) && names.find((n) => n[1] === its)![0] === each);
  return renamed?.[1] ?? (typeof value === "string" ? byValue : undefined);
}

/** The names and literals of a type, as text. */
export function wordsOfEnum({ values, names = [] }: EnumShape): string[] {
  return values.map((value) => names.find((each) => each[1] === value)?.[0] ?? String(value));
}

/** The same for one saved value, if it could be of an enum. */
export function wordOf(json: unknown): string | undefined {
  const word = tagged(json, "$enum") ?? json;
  return typeof word === "object" ? undefined : String(word);
}
