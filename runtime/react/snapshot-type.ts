import type { REPLICATION } from "../world/collection-port.js";
import type { SyncList } from "../world/collections/sync-list.js";
import type { SyncMap } from "../world/collections/sync-map.js";
import type { SyncSet } from "../world/collections/sync-set.js";
import type { Entity } from "../world/entity.js";
import type { Syncable } from "../world/syncable.js";

/** Private to netgen. */
type Whole = string | number | boolean | bigint | null | undefined | Entity | Syncable | ((...args: never) => unknown);

/** Private to netgen. `T` fits this if it has no collection at any depth. */
type WithoutCollections<T> = T extends { readonly [REPLICATION]: unknown }
  ? never
  : unknown extends T
    ? T
    : T extends Whole
      ? T
      : T extends readonly (infer Item)[]
        ? readonly WithoutCollections<Item>[]
        : T extends ReadonlyMap<infer Key, infer Item>
          ? ReadonlyMap<Key, WithoutCollections<Item>>
          : { [Name in keyof T]: WithoutCollections<T[Name]> };

/** Private to netgen. A tuple, and a subclass with methods of its own, keep their types. */
type Unwritable<T> = T extends (infer Item)[] ? (Item[] extends T ? readonly Item[] : T) : T;

/** What a hook gives for a value of type `T`. A `SyncList`, `SyncMap` or `SyncSet` becomes its native twin. */
export type Snapshot<T> =
  T extends SyncList<infer Item>
    ? readonly Item[]
    : T extends SyncMap<infer Key, infer Item>
      ? ReadonlyMap<Key, Item>
      : T extends SyncSet<infer Item>
        ? ReadonlySet<Item>
        : T extends WithoutCollections<T>
          ? Unwritable<T>
          : T extends ReadonlyMap<infer Key, infer Item>
            ? ReadonlyMap<Key, Snapshot<Item>>
            : { [Name in keyof T]: Snapshot<T[Name]> };
