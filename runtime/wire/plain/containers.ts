/** Arrays, typed arrays, sets, maps and records, each seen as a list of items. */
import { isObject } from "../values/fit.js";
import type { Composite } from "./tree.js";

type List = Composite<"list">;
type Pair = readonly [key: unknown, value: unknown];
type TypedArrayClass = new (length: number) => { length: number; set(items: readonly unknown[], at: number): void };
/** The items of a container, in stretches. */
type Pages<T = unknown> = readonly (readonly T[])[];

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

/** A set, a map or a record. */
interface Keyed {
  keys(): Iterable<unknown>;
  has(key: unknown): boolean;
  delete(key: unknown): unknown;
  /** Takes a set's member, or a pair. */
  put(item: unknown): unknown;
  keyOf(item: unknown): unknown;
  /** Whether a new key finds its place by itself, and does not go to the end. */
  isSorted?(key: unknown): boolean;
}

const ARRAY_INDEX = /^(0|[1-9]\d{0,8})$/;

function keyedOf({ form }: List, container: object): Keyed {
  if (form === "record") return keyedRecord(container as Record<string, unknown>);
  const map = container as Map<unknown, unknown>;
  return {
    keys: () => map.keys(),
    has: (key) => map.has(key),
    delete: (key) => map.delete(key),
    put: (item) => (form === "set" ? (container as Set<unknown>).add(item) : map.set(...(item as Pair))),
    keyOf: (item) => (form === "set" ? item : (item as Pair)[0]),
  };
}

function keyedRecord(record: Record<string, unknown>): Keyed {
  return {
    keys: () => Object.keys(record),
    has: (key) => Object.hasOwn(record, key as string),
    delete: (key) => delete record[key as string],
    put(item) {
      const [key, value] = item as Pair;
      // An assignment to `__proto__` would set the prototype.
      if (key !== "__proto__") record[key as string] = value;
      else Object.defineProperty(record, key, { value, writable: true, enumerable: true, configurable: true });
    },
    keyOf: (item) => String((item as Pair)[0]),
    isSorted: (key) => ARRAY_INDEX.test(key as string),
  };
}

/** Keeps the keys that are in the right order, and adds the others again. Of the keys that round to one value, the first counts. */
function fillKeyed(container: Keyed, pages: Pages): void {
  const present = [...container.keys()];
  let at = 0;
  for (const page of pages) {
    for (const item of page) {
      const key = container.keyOf(item);
      if (Object.is(key, present[at]) || !container.isSorted?.(key) || container.has(key)) {
        while (at < present.length && !Object.is(key, present[at])) container.delete(present[at++]);
        if (at < present.length) at++;
        else if (container.has(key)) continue;
      }
      container.put(item);
    }
  }
  while (at < present.length) container.delete(present[at++]);
}

/** Gives `container` these items in this order, and returns it. It makes a new one if there is none, or none that fits. */
export function fillContainer(type: List, container: unknown, pages: Pages): object {
  if (type.form === "set" || type.form === "map" || type.form === "record") {
    const keyed = container ?? (type.form === "set" ? new Set() : type.form === "map" ? new Map() : {});
    fillKeyed(keyedOf(type, keyed), pages);
    return keyed;
  }
  let at = 0;
  if (type.form === "array") {
    const array = (container ?? []) as unknown[];
    for (const page of pages) for (let i = 0; i < page.length; i++) array[at++] = page[i];
    array.length = at;
    return array;
  }
  const length = pages.reduce((sum, page) => sum + page.length, 0);
  const present = container as InstanceType<TypedArrayClass> | undefined;
  const array = present?.length === length ? present : new (typedArrayClass(type))(length);
  for (const page of pages) array.set(page, (at += page.length) - page.length);
  return array;
}

/** Takes a container from the items `olds` to `pages`, and writes only the pages that differ. False if items have moved. */
export function patchContainer(type: List, container: object, olds: Pages, pages: Pages): boolean {
  const keyed = type.form === "set" || type.form === "map" || type.form === "record" ? keyedOf(type, container) : null;
  const fits = (page: readonly unknown[], old: readonly unknown[]): boolean =>
    page.length === old.length && (!keyed || page.every((item, i) => keyed.keyOf(item) === keyed.keyOf(old[i])));
  if (pages.length !== olds.length || !pages.every((page, n) => page === olds[n] || fits(page, olds[n]!))) return false;
  for (let n = 0, start = 0; n < pages.length; start += pages[n++]!.length) {
    const page = pages[n]!;
    for (let i = 0; page !== olds[n] && i < page.length; i++) {
      if (keyed) keyed.put(page[i]);
      else (container as unknown[])[start + i] = page[i];
    }
  }
  return true;
}
