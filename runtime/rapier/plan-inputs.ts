import { Entity } from "../world/entity.js";
import { watch } from "../world/simulation/rewind.js";
import { World } from "../world/world.js";

/** Says whether something has another value now. */
export type Check = () => boolean;

const MOTION = ["position", "rotation", "velocity", "angularVelocity"];
/** The methods of a world that only look something up. */
const LOOKUPS: readonly PropertyKey[] = ["singleton", "entity", "entities"];

/**
 * Finds what a plan depends on, by running it on a stand-in that notes each read. No body is built from that run,
 * because a stand-in is not the entity as a key of a map, and has no `#private` members.
 */
export function inputsOf(entity: Entity, plan: (entity: Entity) => unknown): Check[] {
  const checks: Check[] = [];
  try {
    const result = plan(standIn(entity, checks));
    // A description may keep an object without reading it, as a segment does its ends.
    if (checks.length > 0) JSON.stringify(result, (key, value: unknown) => (key === "userData" ? null : value));
  } catch {
    // Any field may matter, then.
    for (const key of Object.keys(entity)) {
      if (!MOTION.includes(key)) Object.values(note(() => Reflect.get(entity, key), checks) ?? {});
    }
  }
  return [...checks];
}

function standIn<T extends object>(real: T, checks: Check[]): T {
  return new Proxy(real, {
    get(_, key, proxy) {
      // Symbols lead to netgen's own bookkeeping.
      if (typeof key === "symbol") return Reflect.get(real, key);
      const isNetgens = real instanceof Entity && key in Entity.prototype;
      // The game's own getters and methods run on the stand-in, which thus sees the fields behind them.
      if (key in real && !Object.hasOwn(real, key) && !isNetgens) return Reflect.get(real, key, proxy);
      return note(() => Reflect.get(real, key), checks);
    },
    ownKeys() {
      note(() => Object.keys(real).join(), checks);
      return Reflect.ownKeys(real);
    },
  });
}

function worldStandIn(world: World, checks: Check[]): World {
  return new Proxy(world, {
    get(_, key) {
      const value: unknown = Reflect.get(world, key);
      if (!LOOKUPS.includes(key)) return value;
      return (...args: unknown[]) => note(() => Reflect.apply(value as () => unknown, world, args), checks);
    },
  });
}

/** Reads a value, adds a check for it, and returns what the plan gets in its place. */
function note(read: () => unknown, checks: Check[]): unknown {
  const value = read();
  checks.push(() => !Object.is(read(), value));
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof World) return worldStandIn(value, checks);
  if (Array.isArray(value) || !(Symbol.iterator in value)) return standIn(value, checks);
  checks.push(ArrayBuffer.isView(value) ? checkNumbers(value as Float32Array) : checkItems(value as Iterable<unknown>));
  return value;
}

function checkNumbers(numbers: Float32Array): Check {
  const before = numbers.slice();
  return () => before.some((number, index) => !Object.is(number, numbers[index]));
}

/** A map, a set or a collection works only as itself, so all that it holds counts as read. */
function checkItems(items: Iterable<unknown>): Check {
  const differs = watch([...items]);
  return () => differs([...items]);
}
