/** Mends the references between a world and a character that has left it and come back as new entities. */
import type { ServerReplica } from "../../server/entities/server-replica.js";
import { SyncList } from "../../world/collections/sync-list.js";
import { SyncMap } from "../../world/collections/sync-map.js";
import { SyncSet } from "../../world/collections/sync-set.js";
import { Entity } from "../../world/entity.js";
import { savedClassOf } from "../schema.js";
import { isPlain } from "../tags.js";

type Members = Record<string, unknown>;

/** Looks at each entity's own members, and into those that are saved. The others may hold anything, such as an engine. */
export function replaceReferences(replicas: Iterable<ServerReplica>, successors: ReadonlyMap<unknown, Entity>): void {
  const found = new Set<object>();
  const renew = (value: unknown): unknown => {
    if (isData(value)) found.add(value);
    return successors.get(value) ?? value;
  };
  const renewMembers = (holder: object): void => {
    for (const [key, value] of Object.entries(holder))
      if (successors.has(value)) Reflect.set(holder, key, successors.get(value));
  };
  for (const { entity, kind } of replicas) {
    renewMembers(entity);
    for (const { name } of savedClassOf(kind.type).members) renew((entity as unknown as Members)[name]);
  }
  for (const holder of found) {
    if (holder instanceof SyncList) {
      for (const [index, item] of [...holder.entries()]) if (renew(item) !== item) holder.set(index, renew(item));
    } else if (holder instanceof Map || holder instanceof SyncMap) {
      for (const [key, item] of [...(holder as Map<unknown, unknown>)]) {
        if (renew(key) !== key) holder.delete(key);
        if (renew(item) !== item || renew(key) !== key) holder.set(renew(key), renew(item));
      }
    } else if (holder instanceof Set || holder instanceof SyncSet) {
      for (const item of [...(holder as Set<unknown>)])
        if (renew(item) !== item && holder.delete(item)) holder.add(renew(item));
    } else {
      renewMembers(holder);
      Object.values(holder).forEach(renew);
    }
  }
}

/** A character's save has null for an entity outside it. This fills those in, in members, plain objects and arrays. */
export function restoreReferences(former: Entity, successor: Entity): void {
  const pairs = new Map<object, object>([[former, successor]]);
  for (const [from, to] of pairs) {
    for (const [key, value] of Object.entries(from) as [string, unknown][]) {
      const present = (to as Members)[key];
      if (value instanceof Entity) {
        if (!present && !value.isDestroyed) Reflect.set(to, key, value);
      } else if (isPlainData(value) && isPlainData(present) && !pairs.has(value)) pairs.set(value, present);
    }
  }
}

function isData(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Entity) && !ArrayBuffer.isView(value);
}

function isPlainData(value: unknown): value is object {
  return isData(value) && (Array.isArray(value) || isPlain(value));
}
