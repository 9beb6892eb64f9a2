/** A client changes its data in place, and React compares by identity. So React is given copies that never change. */
import { Entity } from "../world/entity.js";
import { prototypesOf } from "../world/identity.js";
import { Quaternion } from "../world/schema/field-types.js";
import { ownMarks } from "../world/schema/markers.js";
import { Syncable, bindingOf } from "../world/syncable.js";
import { Holder } from "./holders.js";

type Members = Record<string, unknown>;

/** Takes the snapshots of one changing value. Each shares its unchanged parts with the one before. */
export class Snapshots {
  private last: unknown;
  /** The latest copy of each object, so that an item keeps its copy when it moves in a list. */
  private readonly copies: WeakMap<object, unknown> = new WeakMap();
  /** The objects that are being copied. One that leads back to itself is left as it is there. */
  private readonly open: Set<object> = new Set();

  take(value: unknown): unknown {
    return (this.last = this.copy(value, this.last));
  }

  /** `inPlace` is what the last snapshot had in this place. It serves for an object that has replaced an equal one. */
  private copy(value: unknown, inPlace: unknown): unknown {
    if (!isObject(value) || value instanceof Entity || this.open.has(value)) return value;
    if (value instanceof Syncable) return snapshotOfSyncable(value);
    const known = this.copies.get(value) ?? inPlace;
    const isAlike = isObject(known) && Object.getPrototypeOf(known) === Object.getPrototypeOf(value);
    this.open.add(value);
    try {
      const copy = this.copyObject(value, isAlike ? known : undefined);
      this.copies.set(value, copy);
      return copy;
    } finally {
      this.open.delete(value);
    }
  }

  /** `old` has the class of `value`. */
  private copyObject(value: object, old: object | undefined): object {
    if (Array.isArray(value) || value instanceof Set) return this.copyItems(value, old as typeof value | undefined);
    if (value instanceof Map) return this.copyMap(value, old as typeof value | undefined);
    if (ArrayBuffer.isView(value) && !(value instanceof DataView)) {
      const numbers = value as Uint8Array;
      return old && sameItems(numbers, old as Uint8Array) ? old : numbers.slice();
    }
    const names = dataMembersOf(value);
    return names ? this.copyMembers(value as Members, names, old as Members | undefined) : value;
  }

  private copyItems<T extends unknown[] | Set<unknown>>(value: T, old: T | undefined): T {
    const before = [...(old ?? [])];
    const items = Array.from(value, (item, index) => this.copy(item, before[index]));
    if (old && sameItems(items, before)) return old;
    const copy = blankLike(value);
    for (const item of items) {
      if (Array.isArray(copy)) copy[copy.length] = item;
      else Set.prototype.add.call(copy, item);
    }
    return copy;
  }

  private copyMap(value: Map<unknown, unknown>, old: Map<unknown, unknown> | undefined): object {
    const before = new Map(old);
    const entries = new Map(Array.from(value, ([key, item]) => [key, this.copy(item, before.get(key))]));
    if (old && sameItems([...entries].flat(), [...before].flat())) return old;
    const copy = blankLike(value);
    for (const [key, item] of entries) Map.prototype.set.call(copy, key, item);
    return copy;
  }

  private copyMembers(value: Members, names: readonly string[], old: Members | undefined): object {
    const items = names.map((name) => this.copy(value[name], old?.[name]));
    const isSame = (name: string, index: number): boolean => Object.is(old![name], items[index]);
    if (old && names.every(isSame) && sameItems(names, dataMembersOf(old)!)) return old;
    const copy = blankLike(value);
    // Defined and not assigned, so that a key such as `__proto__` stays a key.
    for (const [name, item] of [...Object.entries(value), ...names.map((name, i) => [name, items[i]] as const)]) {
      Object.defineProperty(copy, name, { value: item, writable: true, enumerable: true, configurable: true });
    }
    return copy;
  }
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function sameItems(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

const syncedMembers: WeakMap<object, readonly string[] | null> = new WeakMap();

/** The members to copy in depth, or null for an object that is not data. A struct's others may hold a whole scene. */
function dataMembersOf(value: object): readonly string[] | null {
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (!prototype || prototype === Object.prototype || value instanceof Quaternion) return Object.keys(value);
  if (!syncedMembers.has(prototype)) {
    const marks = prototypesOf(value).flatMap((each) => ownMarks(each.constructor) ?? []);
    const names = marks.flatMap(({ members }) =>
      [...members.keys()].filter((name) => members.get(name)![0] === "sync"),
    );
    syncedMembers.set(prototype, marks.length > 0 ? names : null);
  }
  return syncedMembers.get(prototype)!;
}

/** An empty object of the same class. Only a constructor gives it `#private` members, or makes it an array. */
function blankLike<T extends object>(value: T): T {
  const prototype = Object.getPrototypeOf(value) as T | null;
  const type = prototype?.constructor as (new () => T) | undefined;
  if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
    const container = new type!() as unknown[] | Set<unknown> | Map<unknown, unknown>;
    if (Array.isArray(container)) container.length = 0;
    else container.clear();
    return container as T;
  }
  try {
    if (type?.length === 0) return new type();
  } catch {
    // It passes its arguments on to a base class, which needs them.
  }
  return Object.create(prototype) as T;
}

const ofSyncables: WeakMap<object, { version: number; value: unknown; snapshots: Snapshots }> = new WeakMap();

/** All components share it, and it is taken only after a change, since a collection may have thousands of items. */
function snapshotOfSyncable(given: Syncable): unknown {
  if (!bindingOf(given)) return given;
  const { object, kind, version } = Holder.of(given);
  const last = ofSyncables.get(object);
  if (last?.version === version) return last.value;
  const snapshots = last?.snapshots ?? new Snapshots();
  const twin = nativeTwinOf(object, kind);
  const value = twin ? snapshots.take(twin) : aliasOf(object);
  ofSyncables.set(object, { version, value, snapshots });
  return value;
}

/** It goes by the kind and not by the class, so that a page bundles only the collections that its game uses. */
function nativeTwinOf(syncable: object, kind: Holder["kind"]): object | null {
  if (kind === "list") return [...(syncable as Iterable<unknown>)];
  if (kind === "map") return new Map(syncable as Iterable<[unknown, unknown]>);
  return kind === "set" ? new Set(syncable as Iterable<unknown>) : null;
}

/** The same syncable under a new identity. It cannot be copied: its RPCs may have built anything. */
function aliasOf(syncable: object): object {
  return new Proxy(syncable, {
    get(target, name): unknown {
      const member: unknown = Reflect.get(target, name);
      const isMethod = typeof member === "function" && name !== "constructor" && !Object.hasOwn(target, name);
      return isMethod ? member.bind(target) : member;
    },
    set: (target, name, value) => Reflect.set(target, name, value),
  });
}
