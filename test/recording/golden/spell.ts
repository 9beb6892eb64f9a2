import { Entity, Quaternion, SyncTimer } from "netgen";

/** What netgen's base classes keep on an entity. */
const BUILT_IN = new Set(["id", "world", "currentInput", "pendingInput"]);

/** Text that tells apart all values that a game can. An entity is its id, or null if `isAbsent` says so. */
export function spell(value: unknown, isAbsent = (_entity: Entity) => false): string {
  const list = (parts: Iterable<unknown>) => Array.from(parts, (part) => spell(part, isAbsent)).join();
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Entity) return isAbsent(value) ? "null" : `#${value.id}`;
  if (value instanceof SyncTimer) return `timer(${list([value.duration, value.elapsed.toFixed(2), value.isPaused])})`;
  if (value instanceof Quaternion) {
    return `rotation(${[value.x, value.y, value.z, value.w].map((part) => Math.round(part * 100)).join()})`;
  }
  const { name } = value.constructor;
  if (Symbol.iterator in value) return `${name === "Array" ? "" : name}[${list(value as Iterable<unknown>)}]`;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  const spelt = members.map(([key, member]) => `${key}:${spell(member, isAbsent)}`);
  return `${name === "Object" ? "" : name}{${spelt.sort().join()}}`;
}

/** Each field of an entity by its path, as in `Unit#3.x`. It asks the object, and no generated code. */
export function spellEntity(entity: Entity, instead: object = {}, isAbsent?: (entity: Entity) => boolean) {
  const name = `${entity.constructor.name}#${entity.id}`;
  const own = Object.entries(entity).filter(([key]) => !BUILT_IN.has(key) && !key.startsWith("netgen:"));
  const relations = { ownerId: entity.ownerId, parent: entity.parent, pawn: Reflect.get(entity, "pawn") };
  return Object.entries({ ...Object.fromEntries(own), ...relations, ...instead })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [`${name}.${key}`, spell(value, isAbsent)] as const);
}

/** What the server held while it made a golden recording. */
export interface Expected {
  /** For each state, its tick and the fields that differ from the state before. Null is for one that is gone. */
  states: [tick: number, changes: Record<string, string | null>][];
  calls: string[];
}
