/** What a codec cannot tell about itself: the parts of a game's real value that do not survive it. */
import type { Guard } from "../wire/values/guard.js";
import { Entity } from "../world/entity.js";
import { REPLICA } from "../world/identity.js";
import type { Protocol } from "../world/schema/protocol.js";
import type { World } from "../world/world.js";

/** The member names in a path, innermost first. */
function namesIn(path: string): string[] {
  return (path.replaceAll("[key]", "").match(/[\p{ID_Start}_$][\p{ID_Continue}$]*/gu) ?? []).reverse();
}

/** Notes the values that a codec clamps, cuts or replaces, with what it expected of each. */
export class Misfits implements Guard {
  /** By value, and then by place: one value, such as `undefined`, may stand in places of different types. */
  private readonly noted: Map<unknown, Map<string, string>> = new Map();

  misfit(place: string, value: unknown, expected: string): void {
    this.noted.set(value, (this.noted.get(value) ?? new Map<string, string>()).set(place, expected));
  }

  /** A codec's places start elsewhere than `path` and have no indices, so the one that ends most like it answers. */
  expectedOf(path: string, value: unknown): string | undefined {
    const places = this.noted.get(value);
    if (!places) return undefined;
    const names = namesIn(path);
    const likeness = (place: string): number => [...namesIn(place), ""].findIndex((name, n) => name !== names[n]);
    return [...places].sort(([a], [b]) => likeness(b) - likeness(a))[0]![1];
  }
}

/** Walks a server's value beside the copy that came through the codec, and yields a sentence for each loss. */
export function* findLosses(
  path: string,
  real: unknown,
  sent: unknown,
  world: World,
  misfits: Misfits,
): Generator<string> {
  const expected = misfits.expectedOf(path, real);
  if (real instanceof Entity) {
    if (!real[REPLICA] || real.world !== world) yield `${path} refers to an entity that is not of this server's world`;
  } else if (expected && describe(real) !== describe(sent)) {
    yield `${path} is ${describe(real)} on the server, but must be ${expected}, and is sent as ${describe(sent)}`;
  } else if (isKeyed(real) && isKeyed(sent)) {
    // An entity that does not resolve is left out, and then the items no longer pair up.
    if (real.size === sent.size) yield* findLosses(path, [...real], [...sent], world, misfits);
  } else if (hasMembers(real) && hasMembers(sent)) {
    // A foreign object comes as a plain one, with only the members that its marker lists.
    const sentClass = (Object.getPrototypeOf(sent) as object).constructor;
    if (sentClass !== Object && real.constructor !== sentClass && real instanceof sentClass) {
      yield `${path} is a ${real.constructor.name} on the server, but is sent as a ${sentClass.name}`;
    }
    for (const [name, member] of Object.entries(sent)) {
      yield* findLosses(`${path}.${name}`, Reflect.get(real, name), member, world, misfits);
    }
  }
}

/** The entities in a value. `shape` is its decoded copy, which says what members are synced. */
export function entitiesIn(value: unknown, shape: unknown): Entity[] {
  if (value instanceof Entity) return [value];
  if (isKeyed(value) && isKeyed(shape)) return entitiesIn([...value], [...shape]);
  if (!hasMembers(value) || !hasMembers(shape)) return [];
  return Object.entries(shape).flatMap(([name, member]) => entitiesIn(Reflect.get(value, name), member));
}

export function hasMembers(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Entity) && !(value instanceof Uint8Array);
}

export function isKeyed(value: unknown): value is Map<unknown, unknown> | Set<unknown> {
  return value instanceof Map || value instanceof Set;
}

/**
 * Of the `structs`, only synced members are described: the rest are whatever each copy's initializers gave. `holders` is
 * the objects that hold this one, so that a cycle has an end.
 */
export function describe(value: unknown, structs: Protocol["structs"] = [], holders: readonly unknown[] = []): string {
  if (value instanceof Entity) return `entity ${value.id}`;
  if (typeof value !== "object" || !value) return typeof value === "string" ? JSON.stringify(value) : String(value);
  if (holders.includes(value)) return "(a cycle)";
  const inner = (part: unknown): string => describe(part, structs, [...holders, value]);
  if (Array.isArray(value) || ArrayBuffer.isView(value) || isKeyed(value)) {
    return `[${Array.from(value as Iterable<unknown>, inner).join(", ")}]`;
  }
  const marked = structs.find((struct) => struct.class === value.constructor)?.declared.members;
  const isSynced = (name: string): boolean =>
    marked?.some(([each, marker]) => each === name && marker === "sync") ?? true;
  const members = Object.entries(value)
    .filter(([name]) => isSynced(name))
    .map(([name, member]) => `${name}: ${inner(member)}`);
  return `{ ${members.join(", ")} }`;
}
