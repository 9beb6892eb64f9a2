import { REPLICATION } from "../collection-port.js";
import type { Unsubscribe } from "../listeners.js";
import { KeyedCollection } from "./keyed-collection.js";

/**
 * A replicated `Map`, in the same order on both sides. Each edit on the server is sent by itself, and an edit on a client
 * is a prediction.
 */
export class SyncMap<K, V> extends KeyedCollection<K, V> {
  /** Makes a map of these entries. */
  constructor(entries?: Iterable<readonly [K, V]> | null) {
    super(false);
    for (const [key, item] of entries ?? []) this.set(key, item);
  }

  /** The item under this key. Objects are compared by identity. */
  get(key: K): V | undefined {
    return this[REPLICATION]().get(key);
  }

  /** Stores an item under a key. A key that is there already keeps its place in the order. */
  set(key: K, item: V): this {
    this[REPLICATION]().set(key, item);
    return this;
  }

  /** Iterates over pairs of a key and its item. */
  [Symbol.iterator](): IterableIterator<[K, V]> {
    return this.entries();
  }

  /** On a client, calls `listener` with each entry that comes. */
  onAdd(listener: (item: V, key: K) => void): Unsubscribe {
    return this[REPLICATION]().added.add(listener);
  }

  /** On a client, calls `listener` with each item that has changed or been replaced, and with what it was. */
  onChange(listener: (item: V, key: K, oldItem: V) => void): Unsubscribe {
    return this[REPLICATION]().changed.add(listener);
  }

  /** On a client, calls `listener` with each entry that leaves. */
  onRemove(listener: (item: V, key: K) => void): Unsubscribe {
    return this[REPLICATION]().removed.add(listener);
  }
}
