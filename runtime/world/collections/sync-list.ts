import { REPLICATION } from "../collection-port.js";
import { unwrap } from "../identity.js";
import type { Unsubscribe } from "../listeners.js";
import { ListReads } from "./list-reads.js";
import { ListStore } from "./list-store.js";

function clampInteger(value: number, max: number): number {
  return Math.min(Math.max(Math.trunc(value) || 0, 0), max);
}

/** Reads an index as the methods of an array do: a negative one counts from the end. */
function position(index: number, length: number): number {
  return clampInteger(index <= -1 ? Math.trunc(index) + length : index, length);
}

function checkIndex(method: string, index: number, last: number): void {
  if (Number.isInteger(index) && index >= 0 && index <= last) return;
  const allowed = last < 0 ? "the list is empty" : `it must be an integer from 0 to ${last}`;
  throw new RangeError(`SyncList.${method} was given ${index}, but ${allowed}.`);
}

/**
 * A replicated array. It has the methods of `Array`, with `get` and `set` in place of brackets. Each edit on the server
 * is sent by itself, and an edit on a client is a prediction.
 */
export class SyncList<T> extends ListReads<T> {
  /** Private to netgen. */
  readonly [REPLICATION]: () => ListStore<T>;

  /** Makes a list of these items. */
  constructor(items: Iterable<T> = []) {
    const array = [...items].map(unwrap);
    const store = new ListStore(array);
    super(array, (index) => store.lend(index));
    this[REPLICATION] = () => store;
  }

  /** The number of items. Assigning can shorten the list, but not lengthen it, because a list has no holes. */
  get length(): number {
    return this[REPLICATION]().items.length;
  }

  set length(length: number) {
    checkIndex("length", length, this.length);
    this.splice(length);
  }

  /** What `array[index] = item` is for an array. An index of `length` appends, and one beyond it throws. */
  set(index: number, item: T): this {
    checkIndex("set", index, this.length);
    if (index === this.length) this.push(item);
    else this[REPLICATION]().fill(unwrap(item), index, index + 1);
    return this;
  }

  /** Lets `change` alter a held struct or tuple, sends the result and returns it. */
  edit(index: number, change: (item: T) => void): T {
    checkIndex("edit", index, this.length - 1);
    return this[REPLICATION]().edit(index, change);
  }

  /** Appends items and returns the new length. */
  push(...items: T[]): number {
    this[REPLICATION]().splice(this.length, 0, items);
    return this.length;
  }

  /** Removes and returns the last item. */
  pop(): T | undefined {
    return this.splice(-1, 1)[0];
  }

  /** Inserts items at the front and returns the new length. */
  unshift(...items: T[]): number {
    this[REPLICATION]().splice(0, 0, items);
    return this.length;
  }

  /** Removes and returns the first item. */
  shift(): T | undefined {
    return this.splice(0, 1)[0];
  }

  /** Replaces `count` items from `start` on, or all the rest, with `items`. Returns those that it removed. */
  splice(start: number, count?: number, ...items: T[]): T[];
  splice(...args: [start: number, count?: number | undefined, ...items: T[]]): T[] {
    const [start, count = 0, ...items] = args;
    const from = position(start, this.length);
    return this[REPLICATION]().splice(
      from,
      clampInteger(args.length === 1 ? Infinity : count, this.length - from),
      items,
    );
  }

  /** Removes every item. */
  clear(): void {
    this.splice(0);
  }

  /** Sorts in place, and sends the items from the first that moved to the last. */
  sort(compare?: (a: T, b: T) => number): this {
    this[REPLICATION]().overwrite(0, this.toSorted(compare));
    return this;
  }

  /** Reverses in place, and sends the items from the first that moved to the last. */
  reverse(): this {
    this[REPLICATION]().overwrite(0, this.toReversed());
    return this;
  }

  /** Puts `item` in every place from `start` up to `end`. */
  fill(item: T, start: number = 0, end: number = this.length): this {
    this[REPLICATION]().fill(unwrap(item), position(start, this.length), position(end, this.length));
    return this;
  }

  /** Copies the items from `start` up to `end` over those from `target` on. */
  copyWithin(target: number, start: number, end?: number): this {
    const to = position(target, this.length);
    this[REPLICATION]().overwrite(to, this.slice(start, end).slice(0, this.length - to));
    return this;
  }

  /** On a client, calls `listener` with each item that comes, and the index that it now has. */
  onAdd(listener: (item: T, index: number) => void): Unsubscribe {
    return this[REPLICATION]().added.add(listener);
  }

  /** On a client, calls `listener` with each item that has changed, and a copy of how it was, or that has replaced another. */
  onChange(listener: (item: T, index: number, oldItem: T) => void): Unsubscribe {
    return this[REPLICATION]().changed.add(listener);
  }

  /** On a client, calls `listener` with each item that leaves, and the index that it had. */
  onRemove(listener: (item: T, index: number) => void): Unsubscribe {
    return this[REPLICATION]().removed.add(listener);
  }
}
