/** Between trees and the JSON form of a save, in which `migrate` gets values and gives them back. */
import { NUMBER, TEXT } from "../../releases/fitter.js";
import type { Part, Shape, Type, TypeOf } from "../../releases/types.js";
import { enumForms } from "../../saves/enums.js";
import { escapeKey, gapOf, isTag, put, readBigint, readBytes, readNumber, tagged } from "../../saves/tags.js";
import { unescapeKey, writeBigint, writeBytes, writeNumber } from "../../saves/tags.js";
import { NO_LIMIT } from "../../wire/limits.js";
import { flatten } from "../../wire/plain/pages.js";
import { scalarValue, setRotation } from "../../wire/plain/scalars.js";
import { type Branch, type Tree, absentOf } from "../../wire/plain/tree.js";
import { captureBytes } from "../../wire/values/byte-arrays.js";
import type { Named } from "../../world/schema/description.js";

function objectJson(members: Iterable<readonly [name: string, json: unknown]>): object {
  const object = {};
  for (const [name, json] of members) if (!Object.hasOwn(object, escapeKey(name))) put(object, escapeKey(name), json);
  return object;
}

/** The text that a record has for a key. */
function keyText(type: Type, tree: Tree): string {
  return String(scalarValue(type as TypeOf<"string">, tree, undefined));
}

export function jsonOf(type: Type, tree: Tree, isVariant: boolean = false): unknown {
  const parts = tree as Branch;
  switch (type.kind) {
    case "nullable":
    case "optional":
      if (tree !== absentOf(type)) return jsonOf(type.inner, tree);
      return tree === null ? null : { $undefined: true };
    case "union":
      return jsonOf(type.variants[parts[0] as number]!, parts[1], true);
    case "object": {
      const { struct, members } = type;
      const json = objectJson(
        members.flatMap(({ name, type }, n) =>
          parts[n] !== undefined || struct ? [[name, jsonOf(type, parts[n])]] : [],
        ),
      );
      return isVariant && struct ? { $class: struct.name, ...json } : json;
    }
    case "tuple":
      return type.items.map((item, index) => jsonOf(item, parts[index]));
    case "list": {
      if (type.form !== "record") return flatten(parts).map((item) => jsonOf(type.item, item));
      const [key, item] = (type.item as TypeOf<"tuple">).items as [Type, Type];
      return objectJson((flatten(parts) as Branch[]).map((entry) => [keyText(key, entry[0]), jsonOf(item, entry[1])]));
    }
    case "reference":
      return tree === 0 && type.optional ? null : { $entity: (tree as number) >>> 0 };
    case "quaternion":
      return setRotation({ x: 0, y: 0, z: 0, w: 1 }, tree, type.bits);
    case "enum":
      return enumForms(type).get(tree);
    default: {
      const value = scalarValue(type, tree, undefined);
      if (typeof value === "number") return writeNumber(value);
      if (typeof value === "bigint") return writeBigint(value);
      return value instanceof Uint8Array ? writeBytes(value) : value;
    }
  }
}

/** Undefined for an array or an object. */
function scalarIn(json: unknown): readonly [Shape, Tree] | undefined {
  if (json === undefined || tagged(json, "$undefined") || gapOf(json) > 0)
    return [{ kind: "optional", inner: { ...TEXT, path: "" } }, undefined];
  if (json === null) return [{ kind: "nullable", inner: { ...TEXT, path: "" } }, null];
  if (typeof json === "string") return [TEXT, json];
  if (typeof json === "boolean") return [{ kind: "boolean", initial: false }, json];
  const [number, long, bytes] = [readNumber(json), typeof json === "bigint" ? json : readBigint(json), readBytes(json)];
  if (number !== undefined) return [NUMBER, number];
  if (long !== undefined) return [{ kind: "bigint", initial: "0" }, long];
  if (bytes) return [{ kind: "bytes", maxLength: NO_LIMIT }, captureBytes(bytes, undefined)];
  const [id, name] = [tagged(json, "$entity"), tagged(json, "$enum")];
  if (id !== undefined) return [{ kind: "reference", classes: [], optional: false }, id];
  if (name === undefined) return undefined;
  const value = (tagged(json, "$value") ?? name) as string | number;
  const names = [name, tagged(json, "$also") ?? []].flat().map((each) => [each as string, value] as const);
  return [{ kind: "enum", values: [value], names }, value];
}

/** The recorded type at the same place, if there is one. */
function typeInside(type: Type | undefined, key: string | number): Type | undefined {
  if (type && "inner" in type) return typeInside(type.inner, key);
  if (type?.kind === "object") return type.members.find(({ name }) => name === key)?.type;
  if (type?.kind === "tuple") return type.items[key as number];
  if (type?.kind !== "list") return undefined;
  return type.form === "record" ? typeInside(type.item, 1) : type.item;
}

/**
 * Gives a value the type that it seems to have. Its parts have the paths of those of `recorded`. `structsWith` gives the
 * structs of the schema that has a name.
 */
export function partFrom(
  json: unknown,
  recorded: Type | undefined,
  otherPath: string,
  structsWith: (name: string) => readonly Named[],
): Part {
  const path = recorded?.path ?? otherPath;
  const scalar = scalarIn(json);
  if (scalar) return [{ ...scalar[0], path }, scalar[1]];
  const inside = (part: unknown, key: string | number): Part =>
    partFrom(part, typeInside(recorded, key), typeof key === "string" ? `${path}.${key}` : `${path}[]`, structsWith);
  const place = { path, blank: () => [] };
  if (Array.isArray(json)) {
    const parts = Array.from(json, inside);
    return [{ kind: "tuple", ...place, items: parts.map(([type]) => type) }, parts.map(([, tree]) => tree)];
  }
  const parts = Object.entries(json as object).flatMap(([key, part]) =>
    isTag(key) ? [] : { name: unescapeKey(key), part: inside(part, unescapeKey(key)) },
  );
  const name = tagged(json, "$class") as string | undefined;
  const struct = name === undefined ? undefined : { name, among: structsWith(name) };
  const members = parts.map(({ name, part }) => ({ name, type: part[0] }));
  return [{ kind: "object", ...place, struct, members }, parts.map(({ part }) => part[1])];
}
