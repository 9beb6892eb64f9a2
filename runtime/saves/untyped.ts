/** `player.data` and teams, whose types the schema does not give. */
import { Entity } from "../world/entity.js";
import type { Findings, Place } from "./findings.js";
import type { Json } from "./format.js";
import { CYCLIC, MAX_SAVED_DEPTH, TOO_DEEP } from "./nesting.js";
import { escapeKey, isUntagged, readBigint, readBytes, readNumber, tagged, unescapeKey } from "./tags.js";
import { writeBigint, writeBytes, writeNumber } from "./tags.js";
import type { ReaderPorts } from "./value-reader.js";
import type { WriterPorts } from "./value-writer.js";

/** An instance of a class becomes a plain object. A function, a cycle and what lies too deep become undefined. */
export function writeUntyped(
  value: unknown,
  place: string,
  ports: WriterPorts,
  enclosing: readonly unknown[] = [],
): Json {
  const write = (part: unknown): Json => writeUntyped(part, place, ports, [...enclosing, value]);
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return writeNumber(value);
  if (typeof value === "bigint") return writeBigint(value);
  const problem = enclosing.includes(value) ? CYCLIC : enclosing.length >= MAX_SAVED_DEPTH ? TOO_DEEP : undefined;
  if (typeof value !== "object" || problem) {
    if (value !== undefined) ports.misfit(place, value, problem);
    return { $undefined: true };
  }
  if (value instanceof Entity) {
    const id = ports.refer(value);
    return id > 0 ? { $entity: id } : null;
  }
  if (value instanceof Uint8Array) return writeBytes(value);
  if (value instanceof Date) return { $date: writeNumber(value.getTime()) };
  if (value instanceof Map) return { $map: [...value].map(write) };
  if (value instanceof Set) return { $set: [...value].map(write) };
  if (Array.isArray(value)) return Array.from(value, write);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [escapeKey(key), write(part)]));
}

export function readUntyped(json: unknown, place: Place, ports: ReaderPorts, findings: Findings): unknown {
  const read = (part: unknown, key: unknown): unknown => readUntyped(part, place.item(key), ports, findings);
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map(read);
  if (isUntagged(json))
    return Object.fromEntries(Object.entries(json).map(([key, part]) => [unescapeKey(key), read(part, key)]));
  if (tagged(json, "$undefined") === true) return undefined;
  const [entity, time, pairs, items] = [
    ports.entity(tagged(json, "$entity"), ["Entity"]),
    readNumber(tagged(json, "$date")),
    tagged(json, "$map"),
    tagged(json, "$set"),
  ];
  if (entity !== undefined) return entity?.object ?? null;
  if (time !== undefined) return new Date(time);
  if (Array.isArray(pairs) && pairs.every(Array.isArray)) return new Map(pairs.map(read) as [unknown, unknown][]);
  if (Array.isArray(items)) return new Set(items.map(read));
  const scalar = readNumber(json) ?? readBigint(json) ?? readBytes(json);
  if (scalar === undefined) findings.refuse(place, json, "a value that netgen has saved");
  return scalar;
}
