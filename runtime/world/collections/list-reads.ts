// For `FlatArray`, which a game that compiles for an older target would lack.
/// <reference lib="es2019.array" preserve="true" />
import { unwrap } from "../identity.js";
import { Syncable } from "../syncable.js";

const ITEMS: unique symbol = Symbol("netgen.items");
const NO_ITEM = Infinity;

/** Private to netgen. */
type Visitor<T, Result = unknown> = (item: T, index: number, items: readonly T[]) => Result;
/** Private to netgen. */
type Narrower<T, S extends T> = (item: T, index: number, items: readonly T[]) => item is S;
/** Private to netgen. */
type Folder<T, U> = (total: U, item: T, index: number, items: readonly T[]) => U;

/** The methods of an array that leave it as it is. */
export abstract class ListReads<T> extends Syncable {
  /** Private to netgen. */
  private readonly [ITEMS]: (index?: number) => readonly T[];

  /** `items` is a property as well, so that a debugger shows it. */
  /** `lend` hears of each read that gives items away: of the one at an index, or of any. */
  constructor(items: readonly T[], lend: (index?: number) => void) {
    super();
    this[ITEMS] = (index) => (lend(index), items);
  }

  /** The item at an index, which counts from the end if it is negative. */
  at(index: number): T | undefined {
    return this[ITEMS](index).at(index);
  }

  /** What `array[index]` is for an array. */
  get(index: number): T | undefined {
    return this[ITEMS](index)[index];
  }

  /** Whether the list holds this very item. */
  includes(item: T, from?: number): boolean {
    return this[ITEMS](NO_ITEM).includes(unwrap(item), from);
  }

  /** The first index of this very item, or -1. */
  indexOf(item: T, from?: number): number {
    return this[ITEMS](NO_ITEM).indexOf(unwrap(item), from);
  }

  /** The last index of this very item, or -1. */
  lastIndexOf(item: T, from: number = -1): number {
    return this[ITEMS](NO_ITEM).lastIndexOf(unwrap(item), from);
  }

  /** The first item that passes the test. */
  find<S extends T>(test: Narrower<T, S>, thisArg?: unknown): S | undefined;
  /** The first item that passes the test. */
  find(test: Visitor<T>, thisArg?: unknown): T | undefined;
  find(test: Visitor<T>, thisArg?: unknown): T | undefined {
    return this[ITEMS]().find(test, thisArg);
  }

  /** The last item that passes the test. */
  findLast<S extends T>(test: Narrower<T, S>, thisArg?: unknown): S | undefined;
  /** The last item that passes the test. */
  findLast(test: Visitor<T>, thisArg?: unknown): T | undefined;
  findLast(test: Visitor<T>, thisArg?: unknown): T | undefined {
    return this[ITEMS]().findLast(test, thisArg);
  }

  /** The index of the first item that passes the test, or -1. */
  findIndex(test: Visitor<T>, thisArg?: unknown): number {
    return this[ITEMS]().findIndex(test, thisArg);
  }

  /** The index of the last item that passes the test, or -1. */
  findLastIndex(test: Visitor<T>, thisArg?: unknown): number {
    return this[ITEMS]().findLastIndex(test, thisArg);
  }

  /** Whether any item passes the test. */
  some(test: Visitor<T>, thisArg?: unknown): boolean {
    return this[ITEMS]().some(test, thisArg);
  }

  /** Whether all items pass the test. */
  every(test: Visitor<T>, thisArg?: unknown): boolean {
    return this[ITEMS]().every(test, thisArg);
  }

  /** An array of the items that pass the test. */
  filter<S extends T>(test: Narrower<T, S>, thisArg?: unknown): S[];
  /** An array of the items that pass the test. */
  filter(test: Visitor<T>, thisArg?: unknown): T[];
  filter(test: Visitor<T>, thisArg?: unknown): T[] {
    return this[ITEMS]().filter(test, thisArg);
  }

  /** Calls `visit` for each item. */
  forEach(visit: Visitor<T>, thisArg?: unknown): void {
    this[ITEMS]().forEach(visit, thisArg);
  }

  /** An array of what `convert` returns for each item. */
  map<U>(convert: Visitor<T, U>, thisArg?: unknown): U[] {
    return this[ITEMS]().map(convert, thisArg);
  }

  /** Like `map`, with returned arrays flattened by one level. */
  flatMap<U>(convert: Visitor<T, U | readonly U[]>, thisArg?: unknown): U[] {
    return this[ITEMS]().flatMap(convert, thisArg);
  }

  /** An array of the items, with tuples flattened to this depth. */
  flat<Depth extends number = 1>(depth?: Depth): FlatArray<T[], Depth>[] {
    return (this[ITEMS]() as T[]).flat(depth);
  }

  /** Folds the items into one value, from the first to the last. */
  reduce(fold: Folder<T, T>): T;
  /** Folds the items into one value, from the first to the last. */
  reduce<U>(fold: Folder<T, U>, initial: U): U;
  reduce<U>(...args: [fold: Folder<T, U>, initial?: U]): U {
    return this[ITEMS]().reduce(...(args as [Folder<T, U>, U]));
  }

  /** Folds the items into one value, from the last to the first. */
  reduceRight(fold: Folder<T, T>): T;
  /** Folds the items into one value, from the last to the first. */
  reduceRight<U>(fold: Folder<T, U>, initial: U): U;
  reduceRight<U>(...args: [fold: Folder<T, U>, initial?: U]): U {
    return this[ITEMS]().reduceRight(...(args as [Folder<T, U>, U]));
  }

  /** An array of the items from `start` up to `end`. */
  slice(start?: number, end?: number): T[] {
    return this[ITEMS]().slice(start, end);
  }

  /** An array of the items, followed by these items and the contents of these arrays and lists. */
  concat(...more: (T | readonly T[] | ListReads<T>)[]): T[] {
    return this[ITEMS]().concat(...more.map((each) => (each instanceof ListReads ? each[ITEMS]() : each)));
  }

  /** An array of the items in reverse. */
  toReversed(): T[] {
    return this[ITEMS]().toReversed();
  }

  /** An array of the items in sorted order. */
  toSorted(compare?: (a: T, b: T) => number): T[] {
    return this[ITEMS]().toSorted(compare);
  }

  /** An array of the items as `splice` would leave them. */
  toSpliced(...args: [start: number, count?: number, ...items: T[]]): T[] {
    return this[ITEMS]().toSpliced(...(args as [number, number, ...T[]]));
  }

  /** An array of the items with one replaced. */
  with(index: number, item: T): T[] {
    return this[ITEMS]().with(index, item);
  }

  /** The items as text, with a separator between them. */
  join(separator?: string): string {
    return this[ITEMS](NO_ITEM).join(separator);
  }

  /** The items as text, with commas between them. */
  override toString(): string {
    return this[ITEMS](NO_ITEM).toString();
  }

  /** The items as text for a locale. */
  override toLocaleString(locales: string | string[] = [], options?: Intl.NumberFormatOptions): string {
    return this[ITEMS](NO_ITEM).toLocaleString(locales, options);
  }

  /** Makes `JSON.stringify` write the list as an array. */
  toJSON(): T[] {
    return this.slice();
  }

  /** Iterates over the indices. */
  keys(): IterableIterator<number> {
    return this[ITEMS](NO_ITEM).keys();
  }

  /** Iterates over the items. */
  values(): IterableIterator<T> {
    return this[ITEMS]().values();
  }

  /** Iterates over pairs of an index and its item. */
  entries(): IterableIterator<[number, T]> {
    return this[ITEMS]().entries();
  }

  /** Iterates over the items. */
  [Symbol.iterator](): IterableIterator<T> {
    return this[ITEMS]().values();
  }
}
