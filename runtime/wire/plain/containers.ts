/** Arrays, typed arrays, sets, maps and records, each seen as a list of items. */
import { isObject } from "../values/fit.js";
import type { Composite } from "./tree.js";

type List = Composite<"list">;
type Pair = readonly [key: unknown, value: unknown];
type TypedArrayClass = new (length: number) => { length: number; set(items: readonly unknown[]): void };

function typedArrayClass({ form }: List): TypedArrayClass {
  return Reflect.get(globalThis, form) as TypedArrayClass;
}

/** An object that is no other kind of container. */
export function isRecord(value: unknown): boolean {
  if (!isObject(value) || Array.isArray(value)) return false;
  return !(value instanceof Map || value instanceof Set || ArrayBuffer.isView(value));
}

export function isContainer(type: List, value: unknown): boolean {
  if (type.form === "array") return Array.isArray(value);
  if (type.form === "record") return isRecord(value);
  return value instanceof (type.form === "map" ? Map : type.form === "set" ? Set : typedArrayClass(type));
}

/** A map's or a record's items are pairs, and a record's keys are strings. */
export function itemsOf(type: List, container: unknown): ArrayLike<unknown> {
  if (type.form === "record") return Object.entries(container as object);
  return type.form === "map" || type.form === "set" ? [...(container as Iterable<unknown>)] : (container as unknown[]);
}

/** Removes the keys that are not wanted, and those that must be added again to come in the right order. */
function removeMisplaced(present: Iterable<unknown>, wanted: readonly unknown[], remove: (key: unknown) => void): void {
  const keys = new Set(wanted);
  const order = keys.values();
  let next: unknown = order.next().value;
  for (const key of [...present]) {
    if (keys.has(key) && Object.is(key, next)) next = order.next().value;
    else remove(key);
  }
}

/** Of the keys that round to one value, the first counts. */
function firstOfEach(pairs: readonly Pair[]): Map<unknown, unknown> {
  const entries = new Map<unknown, unknown>();
  for (const [key, value] of pairs) if (!entries.has(key)) entries.set(key, value);
  return entries;
}

function fillRecord(record: Record<string, unknown>, pairs: readonly Pair[]): object {
  const entries = firstOfEach(pairs.map(([key, value]) => [String(key), value]));
  removeMisplaced(Object.keys(record), [...entries.keys()], (key) => delete record[key as string]);
  for (const [key, value] of entries) {
    // An assignment to `__proto__` would set the prototype.
    if (key !== "__proto__") record[key as string] = value;
    else Object.defineProperty(record, key, { value, writable: true, enumerable: true, configurable: true });
  }
  return record;
}

/** Gives `container` these items in this order, and returns it. It makes a new one if there is none, or none that fits. */
export function fillContainer(type: List, container: unknown, items: readonly unknown[]): object {
  switch (type.form) {
    case "array": {
      const array = (container ?? []) as unknown[];
      for (let i = 0; i < items.length; i++) array[i] = items[i];
      array.length = items.length;
      return array;
    }
    case "set": {
      const set = (container ?? new Set()) as Set<unknown>;
      removeMisplaced(set, items, (item) => set.delete(item));
      for (const item of items) set.add(item);
      return set;
    }
    case "map": {
      const map = (container ?? new Map()) as Map<unknown, unknown>;
      const entries = firstOfEach(items as Pair[]);
      removeMisplaced(map.keys(), [...entries.keys()], (key) => map.delete(key));
      for (const [key, value] of entries) map.set(key, value);
      return map;
    }
    case "record":
      return fillRecord((container ?? {}) as Record<string, unknown>, items as Pair[]);
    default: {
      const present = container as InstanceType<TypedArrayClass> | undefined;
      const array = present?.length === items.length ? present : new (typedArrayClass(type))(items.length);
      array.set(items);
      return array;
    }
  }
}
