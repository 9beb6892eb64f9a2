import { SyncList } from "../../world/collections/sync-list.js";
import { SyncMap } from "../../world/collections/sync-map.js";
import { SyncSet } from "../../world/collections/sync-set.js";
import { Entity } from "../../world/entity.js";
import { isObject } from "../tags.js";

type Entry = readonly [key: unknown, value: unknown];

/** A value inside a member, with the way to it. */
interface Spot {
  readonly holder: Spot | null;
  readonly entry: Entry;
}

/**
 * A character's save has null for an entity outside it, and leaves it out of a set or as a key. This notes where these
 * members have one. The result puts them back, once the members have been read from such a save.
 */
export function rememberReferences(
  entity: Entity,
  names: Iterable<string>,
  isOutside: (entity: Entity) => boolean,
): () => void {
  const spots = [...names].map((name): Spot => ({ holder: null, entry: [name, Reflect.get(entity, name)] }));
  const seen = new Set<object>();
  for (const spot of spots) {
    const [, value] = spot.entry;
    if (!isData(value) || seen.has(value)) continue;
    seen.add(value);
    for (const entry of entriesOf(value)) if (entry.some(isObject)) spots.push({ holder: spot, entry });
  }
  const isLost = (value: unknown): boolean => value instanceof Entity && isOutside(value);
  return () => {
    const now = new Map<Spot | null, unknown>([[null, entity]]);
    for (const spot of spots) {
      const [holder, [key, value]] = [now.get(spot.holder), spot.entry];
      if (!isObject(holder)) continue;
      const present = valueAt(holder, key);
      const isEmptied = present === null || (present === undefined && isRecord(holder));
      if (isLost(key) || (isLost(value) && isEmptied)) put(holder, key, value);
      else if (isData(present)) now.set(spot, present);
    }
  };
}

function entriesOf(data: object): Iterable<Entry> {
  if (isSet(data)) return [...data].map((item) => [item, true]);
  return isMap(data) || data instanceof SyncList ? data.entries() : Object.entries(data);
}

function valueAt(holder: object, key: unknown): unknown {
  if (holder instanceof SyncList) return holder.at(key as number);
  return isMap(holder) ? holder.get(key) : isObject(key) ? undefined : Reflect.get(holder, key as string);
}

function put(holder: object, key: unknown, value: unknown): void {
  if (isSet(holder)) holder.add(key);
  else if (isMap(holder)) holder.set(key, value);
  else if (holder instanceof SyncList) holder.set(key as number, value);
  else if (!isObject(key)) Reflect.set(holder, key as string, value);
}

function isSet(value: object): value is Set<unknown> {
  return value instanceof Set || value instanceof SyncSet;
}

function isMap(value: object): value is Map<unknown, unknown> {
  return value instanceof Map || value instanceof SyncMap;
}

/** An optional member of one is left out where a list or a map would have null. */
function isRecord(value: object): boolean {
  return !(Symbol.iterator in value);
}

function isData(value: unknown): value is object {
  return isObject(value) && !(value instanceof Entity) && !ArrayBuffer.isView(value);
}
