import { REPLICATION } from "../collection-port.js";
import type { Unsubscribe } from "../listeners.js";
import { KeyedCollection } from "./keyed-collection.js";

/**
 * A replicated `Set`, in the same order on both sides. Each edit on the server is sent by itself, and an edit on a client
 * is a prediction.
 */
export class SyncSet<T> extends KeyedCollection<T, T> {
  /** Makes a set of these members. */
  constructor(items?: Iterable<T> | null) {
    super(true);
    for (const item of items ?? []) this.add(item);
  }

  /** Adds a member, unless it is one already. Objects are compared by identity. */
  add(item: T): this {
    this[REPLICATION]().set(item, item);
    return this;
  }

  /** Iterates over the members. */
  [Symbol.iterator](): IterableIterator<T> {
    return this.values();
  }

  /** On a client, calls `listener` with each member that comes. */
  onAdd(listener: (item: T) => void): Unsubscribe {
    return this[REPLICATION]().added.add((item) => listener(item));
  }

  /** On a client, calls `listener` with each struct or tuple that is edited, and a copy of how it was. */
  onChange(listener: (item: T, oldItem: T) => void): Unsubscribe {
    return this[REPLICATION]().changed.add((item, _key, oldItem) => listener(item, oldItem));
  }

  /** On a client, calls `listener` with each member that leaves. */
  onRemove(listener: (item: T) => void): Unsubscribe {
    return this[REPLICATION]().removed.add((item) => listener(item));
  }
}
