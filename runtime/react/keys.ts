import type { Entity } from "../world/entity.js";

const keys: WeakMap<Entity, number> = new WeakMap();
let lastKey = 0;

/**
 * React's `key` for an entity. `entity.id` is not one: it changes when a predicted spawn is confirmed, and another room
 * has the same ids.
 */
export function keyOf(entity: Entity): number {
  return keys.get(entity) ?? keys.set(entity, ++lastKey).get(entity)!;
}
