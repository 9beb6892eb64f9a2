/** Mends the references between a world and a character that has left it and come back as new entities. */
import type { ServerReplica } from "../../server/entities/server-replica.js";
import { SyncList } from "../../world/collections/sync-list.js";
import { SyncMap } from "../../world/collections/sync-map.js";
import { SyncSet } from "../../world/collections/sync-set.js";
import { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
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

/**
 * A character's save has null for an entity outside it, and leaves it out of a set or as a key. This puts in what
 * `presentOf` gives for each. Of the members that are not saved, it looks only into plain objects and arrays.
 */
export function restoreReferences(
  former: Entity,
  successor: Entity,
  presentOf: (entity: Entity) => Entity | null = (entity) => (entity.isDestroyed ? null : entity),
): void {
  const saved = new Set(savedClassOf((replicaOf(former) as ServerReplica).kind.type).members.map(({ name }) => name));
  const pairs = new Map<object, [to: object, isSaved: boolean]>([[former, [successor, false]]]);
  const find = (value: unknown): Entity | null => (value instanceof Entity ? presentOf(value) : null);
  /** The entity that belongs in a place. If both sides have data there, that is looked into later. */
  const lacking = (value: unknown, present: unknown, isSaved: boolean): Entity | null => {
    const isAlike = isData(value) && isData(present) && Object.getPrototypeOf(value) === Object.getPrototypeOf(present);
    const isNew = isAlike && value !== present && !pairs.has(value);
    if (isNew && (isSaved || isPlainData(value))) pairs.set(value, [present, isSaved]);
    return present ? null : find(value);
  };
  for (const [from, [to, isSaved]] of pairs) {
    if (to instanceof SyncList) {
      const items = [...(from as SyncList<unknown>)];
      for (const [index, present] of [...to.entries()]) {
        const entity = lacking(items[index], present, isSaved);
        if (entity) to.set(index, entity);
      }
    } else if (to instanceof Map || to instanceof SyncMap) {
      for (const [key, item] of from as Map<unknown, unknown>) {
        const [keyEntity, entity] = [find(key), lacking(item, to.get(key), isSaved)];
        if (keyEntity) to.set(keyEntity, item instanceof Entity ? entity : item);
        else if (entity && to.has(key)) to.set(key, entity);
      }
    } else if (to instanceof Set || to instanceof SyncSet) {
      for (const entity of [...(from as Set<unknown>)].map(find)) if (entity) to.add(entity);
    } else {
      for (const [key, value] of Object.entries(from)) {
        const entity = lacking(value, (to as Members)[key], from === former ? saved.has(key) : isSaved);
        if (entity && (key in to || !Array.isArray(to))) Reflect.set(to, key, entity);
      }
    }
  }
}

function isData(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Entity) && !ArrayBuffer.isView(value);
}

function isPlainData(value: unknown): value is object {
  return isData(value) && (Array.isArray(value) || isPlain(value));
}
