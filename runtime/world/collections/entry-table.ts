import type { Held } from "./held.js";
import { Referrers } from "./referrers.js";

/** A key and its item. In a set they are one. */
export interface Pair<K, V> {
  readonly key: Held<K>;
  readonly item: Held<V>;
  /** Names the entry on the wire, where a key cannot. Entries are in the order of their serials. */
  readonly serial: number;
}

/** A pair's place in the order. */
export interface Entry<K, V> {
  pair: Pair<K, V>;
  /** A removed entry keeps this, so that an iterator can go on from it and a rollback can put it back. */
  previous: Entry<K, V>;
  next: Entry<K, V>;
  removed: boolean;
  /** The pair as a client's listeners know it. */
  told: Pair<K, V> | undefined;
}

/**
 * The entries of a map or a set, in a ring: a native `Map` cannot put one back in the middle. A client holds every entry
 * of the server's, but shows none whose key is an unresolved reference, and only the first of those whose keys are equal.
 */
export class EntryTable<K, V> {
  /** Comes before the first entry and after the last, and has no pair. */
  readonly head: Entry<K, V> = { removed: false } as Entry<K, V>;
  readonly bySerial: Map<number, Entry<K, V>> = new Map();
  /** Each array is in order and has at least one entry. */
  readonly byKey: Map<K, Entry<K, V>[]> = new Map();
  readonly referrers: Referrers<Entry<K, V>> = new Referrers();
  /** On a client, the entries that may differ from what was last reported. */
  touched: Set<Entry<K, V>> | undefined;

  constructor() {
    this.head.previous = this.head.next = this.head;
  }

  isShown(entry: Entry<K, V>): boolean {
    return this.byKey.get(entry.pair.key.value)?.[0] === entry;
  }

  /** All entries, shown or not. Like a native iterator, it skips what is removed and reaches what is added meanwhile. */
  *entries(): Generator<Entry<K, V>, undefined> {
    for (let entry = this.head.next; entry !== this.head; entry = entry.next) {
      yield entry;
      while (entry.removed) entry = entry.previous;
    }
  }

  append(pair: Pair<K, V>): Entry<K, V> {
    const entry = { pair, previous: this.head.previous, next: this.head, removed: false, told: undefined };
    this.insert(entry);
    return entry;
  }

  /** Puts an entry after its `previous`, which must be in the ring. */
  insert(entry: Entry<K, V>): void {
    entry.next = entry.previous.next;
    entry.previous.next = entry.next.previous = entry;
    entry.removed = false;
    this.index(entry);
  }

  remove(entry: Entry<K, V>): void {
    entry.previous.next = entry.next;
    entry.next.previous = entry.previous;
    entry.removed = true;
    this.unindex(entry);
  }

  replace(entry: Entry<K, V>, pair: Pair<K, V>): void {
    this.unindex(entry);
    entry.pair = pair;
    this.index(entry);
  }

  private index(entry: Entry<K, V>): void {
    const { key, item, serial } = entry.pair;
    this.bySerial.set(serial, entry);
    this.referrers.add(entry, key);
    this.referrers.add(entry, item);
    this.touched?.add(entry);
    if (key.value === null && key.references?.length) return;
    const equals = this.byKey.get(key.value);
    if (equals) {
      this.touched?.add(equals[0]!);
      equals.splice(equals.findLastIndex((other) => other.pair.serial < serial) + 1, 0, entry);
    } else {
      this.byKey.set(key.value, [entry]);
    }
  }

  private unindex(entry: Entry<K, V>): void {
    const { key, item, serial } = entry.pair;
    this.bySerial.delete(serial);
    this.referrers.delete(entry, key);
    this.referrers.delete(entry, item);
    this.touched?.add(entry);
    const equals = this.byKey.get(key.value);
    const at = equals?.indexOf(entry) ?? -1;
    if (!equals || at < 0) return;
    equals.splice(at, 1);
    if (equals[0]) this.touched?.add(equals[0]);
    else this.byKey.delete(key.value);
  }
}
