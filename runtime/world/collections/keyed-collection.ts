import { REPLICATION } from "../collection-port.js";
import { Syncable } from "../syncable.js";
import { KeyedStore } from "./keyed-store.js";

/** The methods that `SyncMap` and `SyncSet` share. As in a native `Set`, a member is its own key. */
export abstract class KeyedCollection<K, V> extends Syncable {
  /** Private to netgen. */
  readonly [REPLICATION]: () => KeyedStore<K, V>;

  constructor(isSet: boolean) {
    super();
    const store = new KeyedStore<K, V>(isSet);
    this[REPLICATION] = () => store;
  }

  /** The number of entries. */
  get size(): number {
    return this[REPLICATION]().size;
  }

  /** Whether there is an entry with this key. Objects are compared by identity. */
  has(key: K): boolean {
    return this[REPLICATION]().find(key) !== undefined;
  }

  /**
   * Lets `change` alter a held struct or tuple, sends the result and returns it. Without such a key, it does nothing and
   * returns undefined.
   */
  edit(key: K, change: (item: V) => void): V | undefined {
    return this[REPLICATION]().edit(key, change);
  }

  /** Removes the entry with this key, and returns whether there was one. */
  delete(key: K): boolean {
    return this[REPLICATION]().delete(key);
  }

  /** Removes every entry. */
  clear(): void {
    this[REPLICATION]().clear();
  }

  /** Calls `visit` for each entry, in the order in which they were added. */
  forEach(visit: (item: V, key: K, collection: this) => void, thisArg?: unknown): void {
    for (const [key, item] of this.entries()) visit.call(thisArg, item, key, this);
  }

  /** Iterates over the keys. */
  keys(): IterableIterator<K> {
    return this[REPLICATION]().walk((key) => key);
  }

  /** Iterates over the items. */
  values(): IterableIterator<V> {
    return this[REPLICATION]().walk((_key, item) => item);
  }

  /** Iterates over pairs of a key and its item. */
  entries(): IterableIterator<[K, V]> {
    return this[REPLICATION]().walk((key, item): [K, V] => [key, item]);
  }
}
