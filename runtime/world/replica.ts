import { type Entity, type EntityHandle, type EntityHost, handleOf } from "./entity.js";
import { REPLICA } from "./identity.js";
import type { Kind } from "./schema/kinds.js";
import { ON_ENTITY } from "./schema/protocol.js";
import type { Syncable } from "./syncable.js";

/** What a replica asks of the side that it lives on. */
export interface Host extends EntityHost<Replica> {
  /** For a new entity that has syncables. */
  bindSyncables(replica: Replica): void;
}

const NONE: readonly never[] = Object.freeze([]);

/** Bound, this takes half the memory of a closure. */
function itself(this: Replica): Replica {
  return this;
}

/** What an add-on needs of a world's reporter, to speak about an entity. */
export interface EntityReporter {
  warn(key: string, message: string): void;
  report(place: string, replica: Replica, cause: unknown): void;
}

/** What a world knows about one of its entities. */
export class Replica implements EntityHandle {
  readonly entity: Entity;
  /** Each side's `Lifecycle` writes this. */
  alive: boolean = true;
  /** Written by `Absence`, like the next. The entity is still replicated, but the game takes it for destroyed. */
  isAway: boolean = false;
  /** Set while it or a child may be away. It tells whether the present code is shown all children even so. */
  showsAway: (() => boolean) | null = null;
  /** `Relations` writes this and `controller` on a server. On a client, playback and prediction do. */
  ownerId: number = 0;

  // `Simulation` writes these. Otherwise they only take the values of a record, a row or a save.
  asleep: boolean = false;
  /** The first pass of updates that it takes part in. */
  firstPass: number = 0;
  /** For a controller, the last pass of updates in which it decided. */
  decidedIn: number = 0;
  /** The key of a spawn that could be predicted, or 0. Both sides know it before the id. */
  spawnKey: number = 0;
  /** How many entities its updates have spawned. It rolls back with the exact values. */
  spawnCount: number = 0;

  parent: Replica | null = null;
  /** In the order of the type's syncables. `bindSyncables` writes this. */
  syncables: readonly Syncable[] = NONE;
  /** For a pawn, who possesses it. */
  controller: Replica | null = null;
  /** The reporter of its world, from the time that it enters it. A codec knows a foreign entity by this. */
  reporter: EntityReporter | null = null;
  /** `Registry` writes this, so that no listener hears of an entity twice, or only of its end. */
  awaitsAnnouncement: boolean = false;

  private childSet: Set<Entity> | null = null;
  /** Null from a change until the next read. Never written to, so game code can destroy children while it walks them. */
  private childList: readonly Entity[] | null = NONE;

  constructor(
    readonly host: Host,
    readonly kind: Kind,
    public id: number,
  ) {
    this.entity = new kind.construct();
    this.entity[REPLICA] = itself.bind(this);
    const { input, syncables } = kind.type;
    if (input) Object.assign(this.entity, { currentInput: new input.class(), pendingInput: new input.class() });
    kind.type.shared?.attach(this, input?.class);
    if (syncables.length > 0) host.bindSyncables(this);
  }

  get name(): string {
    return `${this.kind.type.name} ${this.id}`;
  }

  get children(): readonly Entity[] {
    return (this.childList ??= [...this.childSet!].sort((a, b) => a.id - b.id));
  }

  /** Those that the game is shown. A passenger has not gone with a carrier that is away. */
  get presentChildren(): readonly Entity[] {
    if (!this.showsAway || this.showsAway()) return this.children;
    const present = this.children.filter((child) => replicaOf(child).isAway === this.isAway);
    if (!this.isAway && present.length === this.children.length) this.showsAway = null;
    return present;
  }

  /** The entity itself, or one of its syncables. */
  holder(index: number): Record<string, unknown> {
    return (index === ON_ENTITY ? this.entity : this.syncables[index]) as unknown as Record<string, unknown>;
  }

  /** Runs the game's own body of an RPC or a request, which an ordinary call would send instead. */
  invoke(holder: number, name: string, args: readonly unknown[]): unknown {
    const target = this.holder(holder);
    const real = Object.getPrototypeOf(Object.getPrototypeOf(target)) as Record<string, () => unknown>;
    return Reflect.apply(real[name]!, target, args);
  }

  /** Changes `parent` and both parents' `children`, and nothing else. */
  linkTo(parent: Replica | null): void {
    if (parent === this.parent) return;
    this.unlist();
    this.parent = parent;
    if (!parent) return;
    (parent.childSet ??= new Set()).add(this.entity);
    parent.childList = null;
  }

  /** Leaves the parent's `children`, and keeps `parent`. */
  unlist(): void {
    if (this.parent?.childSet!.delete(this.entity)) this.parent.childList = null;
  }

  /** Fills the type's buffer of exact values from the entity. The last holds the spawn count and `asleep`. */
  captureExact(): Float64Array {
    const { values } = this.kind.exactRows;
    this.kind.type.exact?.capture(this.entity, values);
    values[values.length - 1] = this.spawnCount * 2 + Number(this.asleep);
    return values;
  }

  applyExact(values: Float64Array): void {
    this.kind.type.exact?.apply(this.entity, values);
    this.spawnCount = Math.floor(values[values.length - 1]! / 2);
    this.asleep = values[values.length - 1]! % 2 === 1;
  }
}

export function replicaOf(entity: Entity): Replica {
  return handleOf(entity) as Replica;
}
