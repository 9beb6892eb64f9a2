/**
 * What JSON cannot hold is an object with one key that starts with `$`, as in `{ "$bigint": "12" }`. A key of the
 * game's that starts with `$` gets a second one.
 */
import type { Json, JsonObject } from "./format.js";

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const SPECIAL_NUMBERS: readonly unknown[] = ["NaN", "Infinity", "-Infinity", "-0"];

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

export function isTag(key: string): boolean {
  return key[0] === "$" && key[1] !== "$";
}

export function escapeKey(key: string): string {
  return key[0] === "$" ? `$${key}` : key;
}

export function unescapeKey(key: string): string {
  return key[0] === "$" ? key.slice(1) : key;
}

/** An assignment to `__proto__` would set the prototype. */
export function put(object: object, key: string, value: unknown): void {
  if (key !== "__proto__") (object as Record<string, unknown>)[key] = value;
  else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

export function tagged(json: unknown, tag: string): Json | undefined {
  return isJsonObject(json) ? json[tag] : undefined;
}

/** Whether this stands for an object or a record of the game's. */
export function isUntagged(json: unknown): json is JsonObject {
  return isJsonObject(json) && Object.keys(json).every((key) => !isTag(key) || key === "$class" || key === "$names");
}

/** How many places this leaves empty. It is 0 for a value. */
export function gapOf(json: unknown): number {
  const count = tagged(json, "$gap");
  return Number.isInteger(count) && (count as number) > 0 ? (count as number) : 0;
}

/** Null or `undefined`. */
export function isAbsent(json: unknown): boolean {
  return json === null || tagged(json, "$undefined") === true;
}

export function writeNumber(value: number): Json {
  if (Object.is(value, -0)) return { $number: "-0" };
  return Number.isFinite(value) ? value : { $number: String(value) };
}

export function readNumber(json: unknown): number | undefined {
  if (typeof json === "number") return json;
  const text = tagged(json, "$number");
  return SPECIAL_NUMBERS.includes(text) ? Number(text) : undefined;
}

export function writeBigint(value: bigint): Json {
  return { $bigint: String(value) };
}

export function readBigint(json: unknown): bigint | undefined {
  const text = tagged(json, "$bigint");
  return typeof text === "string" && /^-?\d+$/.test(text) ? BigInt(text) : undefined;
}

/** Browsers run this too, for recordings, so there is no `Buffer`. A call takes only so many arguments. */
export function writeBytes(bytes: Uint8Array): Json {
  let text = "";
  for (let at = 0; at < bytes.length; at += 4096)
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 4096));
  return { $bytes: btoa(text) };
}

export function readBytes(json: unknown): Uint8Array | undefined {
  const text = tagged(json, "$bytes");
  const isSound = typeof text === "string" && text.length % 4 === 0 && BASE64.test(text);
  return isSound ? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)) : undefined;
}

export function isObject(value: unknown): value is Readonly<Record<string | number, unknown>> {
  return typeof value === "object" && value !== null;
}
