/** The entities of a save that the schema has no class for, and their children. They are in no world, only in its saves. */
import type { Entity } from "../world/entity.js";
import type { SavedEntity } from "./format.js";
import type { KeptValue } from "./kept.js";

/** How many earlier schemas a save remembers. */
const MAX_EARLIER = 32;

export interface KeptClass {
  readonly name: string;
  readonly was: readonly string[];
  /** Whether it is a class of the present schema. Its entity is then kept because its parent is. */
  readonly isPresent: boolean;
}

/** An entity, or a kept one. */
export type Target = Entity | KeptEntity;

export interface KeptOffspring {
  readonly class: KeptClass;
  readonly targets: readonly (Target | null)[];
}

/** What an entity has in a save, and cannot have in this schema. Written by `SaveReader`. */
export class KeptRelations {
  /** They go where it goes, and end when it is destroyed. */
  readonly children: KeptEntity[] = [];
  pawn: Target | null = null;
  offspring: KeptOffspring[] = [];
  audiences: string[] | undefined;
  input: KeptValue;
}

/** Its fields are written by `SaveReader`. */
export class KeptEntity extends KeptRelations {
  parent: Target | null = null;
  /** The nearest entity above it that is in the world. */
  anchor: Entity | null = null;
  /** A player's id, or null if it has the owner of its anchor, whoever that is. */
  owner: number | null = 0;
  fields: KeptValue;

  constructor(
    readonly id: number,
    readonly type: KeptClass,
    readonly state: Pick<
      SavedEntity,
      "asleep" | "isNew" | "destroyed" | "inputAge" | "spawnKey" | "spawnCount" | "team"
    > & { readonly mark?: string },
    readonly world: KeptWorld,
  ) {
    super();
  }

  get isDestroyed(): boolean {
    return this.state.destroyed === true || this.anchor?.isDestroyed === true;
  }

  /** Takes it and all below it out of the world's saves, as if they were destroyed. */
  discard(): void {
    const { parent, world } = this;
    const relations = parent instanceof KeptEntity ? parent : parent && world.relations?.get(parent);
    const siblings = relations?.children ?? world.roots;
    if (siblings.includes(this)) siblings.splice(siblings.indexOf(this), 1);
    for (const { state } of withDescendants([this])) state.destroyed = true;
  }
}

/** What one server has learnt from the saves that it has loaded. */
export class KeptWorld {
  /** The kept entities that have no parent. */
  readonly roots: KeptEntity[] = [];
  /** Null until there is one, which spares a save a look-up for each entity. */
  relations: WeakMap<Entity, KeptRelations> | null = null;
  /** The hashes of the schemas that wrote its data before the present one did, oldest first. */
  earlier: readonly string[] = [];

  /** `history` is that of a loaded save, with its writer last. After a rollback, the schemas since are not earlier. */
  learn(history: readonly string[], own: string): void {
    const before = history.includes(own) ? history.slice(0, history.indexOf(own)) : history;
    const news = before.filter((hash) => !this.earlier.includes(hash));
    // A character from long ago must not push out the schema that a rollback would go to.
    this.earlier = [...new Set([...news, ...this.earlier])].slice(-MAX_EARLIER);
  }
}

const WORLDS = new WeakMap<object, KeptWorld>();

export function keptWorldOf(tools: object): KeptWorld {
  return WORLDS.get(tools) ?? WORLDS.set(tools, new KeptWorld()).get(tools)!;
}

/** These and all below them, parents first. */
export function withDescendants(entities: readonly KeptEntity[]): KeptEntity[] {
  const all = [...entities];
  for (const { children } of all) for (const child of children) all.push(child);
  return all;
}
