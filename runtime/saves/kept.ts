/** What a load has found no place for. It stays beside the live values, and goes into each save of them. */
import { Entity } from "../world/entity.js";
import type { Shape } from "../world/schema/saved-shapes.js";
import type { SavedNames } from "./format.js";

/** A linked value of a save, in which {@link KeptReference} and {@link LiveValue} stand for what is outside it. */
export type KeptValue = unknown;

/** On a kept object: what its writer knew about the names in it. */
export const KEPT_NAMES: unique symbol = Symbol("netgen.keptNames");
export type KeptObject = Record<string, KeptValue> & { [KEPT_NAMES]?: SavedNames };

/** Leads to an entity, which may itself be kept. With null, it leads out of the save. */
export class KeptReference {
  constructor(readonly target: object | null) {}
}

/** An object that the game holds as well. With no shape, it is part of a player's data. */
export class LiveValue {
  constructor(
    readonly value: object,
    readonly shape: Shape | null,
    readonly types: readonly Shape[],
  ) {}
}

/** An item that the game does not get. In a map it is a pair. */
export interface HiddenItem {
  readonly index: number;
  value: KeptValue;
  /** Whether null holds its place in the list. */
  readonly hasStandIn: boolean;
}

/** What is missing from one container, and from those inside it. */
export interface Patch {
  readonly hidden: HiddenItem[];
  readonly inner: { readonly key: unknown; readonly container: unknown; readonly patch: Patch }[];
}

/** The saved value of a member that has a default in its place. */
export interface Replaced {
  value: KeptValue;
  /** The {@link fingerprint} of that default. While the member still has it, the saved value is written back. */
  standIn: string | undefined;
  /** Whether it is an object or a list. That is kept even if the game writes over its stand-in. */
  readonly isThing: boolean;
}

export interface KeptMember {
  readonly name: string;
  readonly was: readonly string[];
  readonly value: KeptValue;
}

/**
 * All that is kept for one object. Patches belong to the member and not to its container, so they outlast
 * `hero.bag = hero.bag.filter(...)`.
 */
export interface Kept {
  readonly members: readonly KeptMember[];
  readonly replaced: ReadonlyMap<string, Replaced>;
  readonly patches: ReadonlyMap<string, Patch>;
  /** Its `$class` and the former names of that, where this schema does not tell struct classes apart. */
  readonly class: { readonly name: string; readonly was: readonly string[] } | null;
}

/** A property and not a `WeakMap`, so that `{ ...item, count: 2 }` carries it along. */
export const KEPT: unique symbol = Symbol("netgen.kept");
export type Holder = Record<string, unknown> & { [KEPT]?: Kept };

/** Changes when the game writes to a value, or into it. */
export function fingerprint(value: unknown): string | undefined {
  const seen = new Set<unknown>();
  return JSON.stringify(value, (_key, part: unknown) => {
    if (typeof part === "bigint") return String(part);
    if (typeof part !== "object" || part === null) return part;
    if (part instanceof Entity) return part.id;
    if (seen.size === seen.add(part).size) return "again";
    return Symbol.iterator in part ? [...(part as Iterable<unknown>)] : part;
  });
}

/** A name for something kept that does not clash with those that are taken. */
export function freeName(name: string, isTaken: (name: string) => boolean): string {
  return isTaken(name) ? freeName(`${name}~`, isTaken) : name;
}
