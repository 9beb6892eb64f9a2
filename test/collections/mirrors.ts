/** Consumers that know a collection only through its callbacks. Each keeps a fault for a call that makes no sense. */
import type { SyncList, SyncMap, SyncSet } from "netgen";

export interface Mirror<Copy> {
  readonly copy: Copy;
  readonly calls: unknown[][];
  readonly faults: unknown[][];
  note(sensible: boolean, ...call: unknown[]): void;
}

function mirrorOf<Copy>(copy: Copy): Mirror<Copy> {
  return {
    copy,
    calls: [],
    faults: [],
    note(sensible, ...call) {
      this.calls.push(call);
      if (!sensible) this.faults.push(call);
    },
  };
}

export function mirrorList<T>(list: SyncList<T>): Mirror<T[]> {
  const copy = [...list];
  const mirror = mirrorOf(copy);
  list.onAdd((item, index) => {
    mirror.note(index <= copy.length && list.get(index) === item, "add", item, index);
    copy.splice(index, 0, item);
  });
  list.onChange((item, index, old) => {
    mirror.note(index < copy.length && list.get(index) === item, "change", item, index, old);
    copy[index] = item;
  });
  list.onRemove((item, index) => mirror.note(copy.splice(index, 1)[0] === item, "remove", item, index));
  return mirror;
}

export function mirrorMap<K, V>(map: SyncMap<K, V>): Mirror<Map<K, V>> {
  const copy = new Map(map);
  const mirror = mirrorOf(copy);
  map.onAdd((item, key) => {
    mirror.note(!copy.has(key), "add", item, key);
    copy.set(key, item);
  });
  map.onChange((item, key, old) => {
    mirror.note(copy.has(key), "change", item, key, old);
    copy.set(key, item);
  });
  map.onRemove((item, key) => mirror.note(copy.get(key) === item && copy.delete(key), "remove", item, key));
  return mirror;
}

export function mirrorSet<T>(set: SyncSet<T>): Mirror<Set<T>> {
  const copy = new Set(set);
  const mirror = mirrorOf(copy);
  set.onAdd((item) => {
    mirror.note(!copy.has(item), "add", item);
    copy.add(item);
  });
  set.onChange((item, old) => {
    mirror.note(copy.has(item) || copy.delete(old), "change", item, old);
    copy.add(item);
  });
  set.onRemove((item) => mirror.note(copy.delete(item), "remove", item));
  return mirror;
}
