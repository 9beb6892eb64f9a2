import { Entity } from "netgen";

/** A copy of what a member holds. Structs and collections become arrays, and an entity stands for itself. */
export type Value = number | string | null | Entity | readonly Value[];

/** Each value that a game writes is a new number from here up, alone or as text. Smaller numbers are not stamps. */
export const FIRST_STAMP = 1000;

export function toValue(held: unknown): Value {
  if (typeof held !== "object" || held === null || held instanceof Entity) return held as Value;
  const copy: Value[] = [];
  for (const part of Symbol.iterator in held ? (held as Iterable<unknown>) : Object.values(held)) {
    copy.push(toValue(part));
  }
  return copy;
}

/** `resolve` gives what an entity in `expected` should read as in `actual`. */
export function isSame(actual: Value, expected: Value, resolve?: (entity: Entity) => Entity | null): boolean {
  if (typeof expected !== "object" || expected === null) return actual === expected;
  if (expected instanceof Entity) return actual === (resolve ? resolve(expected) : expected);
  if (!Array.isArray(actual) || actual.length !== expected.length) return false;
  return expected.every((part, index) => isSame(actual[index], part, resolve));
}

export function stampsIn(value: Value, found: number[] = []): number[] {
  if (Array.isArray(value)) for (const part of value) stampsIn(part, found);
  else if (typeof value !== "object" && Number(value) >= FIRST_STAMP) found.push(Number(value));
  return found;
}

export function show(value: Value): string {
  if (value instanceof Entity) return `${value.constructor.name} ${value.id}`;
  return Array.isArray(value) ? `[${value.map(show).join(", ")}]` : JSON.stringify(value);
}
