import { Controller } from "../world/controllers.js";
import { Entity } from "../world/entity.js";
import { type Replica, replicaOf } from "../world/replica.js";
import { watch } from "../world/simulation/rewind.js";
import { World } from "../world/world.js";
import { type Path, isInitial, isSent } from "./unsynced-values.js";

/** Says whether something has another value now. */
export type Check = () => boolean;

/** Where a value is. */
interface Place {
  readonly replica: Replica;
  readonly path: Path;
}

const MOTION = ["position", "rotation", "velocity", "angularVelocity"];
/** The methods of a world that only look something up. */
const LOOKUPS: readonly PropertyKey[] = ["singleton", "entity", "entities"];

/**
 * Finds what a plan depends on, by running it on a stand-in that notes each read, and warns of what a client does not
 * get. No body is built from that run, because a stand-in is not the entity as a key of a map, and has no `#private`
 * members.
 */
export function inputsOf(entity: Entity, plan: (entity: Entity) => unknown): Check[] {
  const reads = new Reads();
  try {
    const result = plan(reads.standIn(entity));
    // A description may keep an object without reading it, as a segment does its ends.
    if (reads.checks.length > 0) JSON.stringify(result, (key, value: unknown) => (key === "userData" ? null : value));
  } catch {
    // Any field may matter, then.
    reads.noteFields(entity);
  }
  const { kind, reporter } = replicaOf(entity);
  const { name, roles } = kind.type;
  const warn = (what: string): void =>
    reporter?.warn(
      `${name} plan ${what}`,
      `The plan of a ${name} reads ${what}, which is not the same for all players, so they get different bodies. ` +
        `Read only fields that are synced to everyone who sees the ${name}.`,
    );
  reads.ofOneSide.forEach(warn);
  for (const { replica, path } of reads.places) {
    const { type } = replica.kind;
    if (!isSent(type, path, roles) && !isInitial(replica, path)) warn(`${type.name}.${path[0]}`);
  }
  return [...reads.checks];
}

/** What one run of a plan has read. */
class Reads {
  readonly checks: Check[] = [];
  /** Those of the values that the plan got as themselves, and of the entities that it reached. */
  readonly places: Place[] = [];
  /** The members of netgen's own that differ from side to side. */
  readonly ofOneSide: string[] = [];
  private isNotingFields: boolean = false;

  standIn<T extends object>(real: T, place?: Place): T {
    const base = real instanceof Entity ? { replica: replicaOf(real), path: [] } : place;
    return new Proxy(real, {
      get: (_, key, proxy) => {
        // Symbols lead to netgen's own bookkeeping.
        if (typeof key === "symbol") return Reflect.get(real, key);
        const read = (): unknown => Reflect.get(real, key);
        if (isNetgens(real, key)) {
          if (key === "isMine") this.ofOneSide.push(key);
          return this.note(read);
        }
        // The game's own getters and methods run on the stand-in, which thus sees the fields behind them.
        if (key in real && !Object.hasOwn(real, key)) return Reflect.get(real, key, proxy);
        return this.note(read, base && { replica: base.replica, path: [...base.path, key] });
      },
      ownKeys: () => {
        this.note(() => Object.keys(real).join());
        return Reflect.ownKeys(real);
      },
    });
  }

  /** For an entity that the plan gets as itself. It does not go on to the entities in that one's collections. */
  noteFields(entity: Entity): void {
    if (this.isNotingFields) return;
    const { length } = this.places;
    this.isNotingFields = true;
    for (const key of Object.keys(entity)) {
      const value = MOTION.includes(key) ? null : this.note(() => Reflect.get(entity, key));
      Object.values(value ?? {});
    }
    this.isNotingFields = false;
    // The plan may have read none of these.
    this.places.length = length;
  }

  private worldStandIn(world: World): World {
    return new Proxy(world, {
      get: (_, key) => {
        const value: unknown = Reflect.get(world, key);
        if (key === "server") this.ofOneSide.push("world.server");
        if (!LOOKUPS.includes(key)) return value;
        return (...args: unknown[]) => this.note(() => Reflect.apply(value as () => unknown, world, args));
      },
    });
  }

  /** Reads a value, adds a check for it, and returns what the plan gets in its place. */
  private note(read: () => unknown, place?: Place): unknown {
    const value = read();
    this.checks.push(() => !Object.is(read(), value));
    if (value instanceof World) return this.worldStandIn(value);
    const isObject = typeof value === "object" && value !== null;
    const hasStandIn = isObject && (Array.isArray(value) || !(Symbol.iterator in value));
    if (place && (hasStandIn ? value instanceof Entity : typeof value !== "function")) this.places.push(place);
    if (hasStandIn) return this.standIn(value, place);
    if (ArrayBuffer.isView(value)) this.checks.push(checkNumbers(value as Float32Array));
    else if (isObject) this.noteItems(value as Iterable<unknown>);
    return value;
  }

  /** A map, a set or a collection works only as itself, so all that it holds counts as read. */
  private noteItems(items: Iterable<unknown>): void {
    // `watch` tells objects apart by identity, so it gets one holder, and none of the pairs that a map makes anew.
    const parts: unknown[] = [];
    const read = (): unknown[] => {
      parts.length = 0;
      for (const item of items) {
        if (Array.isArray(item)) parts.push(item.length, ...(item as unknown[]));
        else parts.push(item);
      }
      return parts;
    };
    const differs = watch(read());
    this.checks.push(() => differs(read()));
    for (const item of [...parts]) if (item instanceof Entity) this.noteFields(item);
  }
}

function isNetgens(real: object, key: string): boolean {
  return (real instanceof Entity && key in Entity.prototype) || (real instanceof Controller && key === "pawn");
}

function checkNumbers(numbers: Float32Array): Check {
  const before = numbers.slice();
  return () => before.some((number, index) => !Object.is(number, numbers[index]));
}
