import { Entity, type World } from "netgen";
import { type Kind, type RpcName, kindOf, readValues } from "./schema.js";
import type { Value } from "./values.js";

/** An entity at the end of a tick, or at its destruction in that tick. */
export interface Snapshot {
  readonly entity: Entity;
  readonly kind: Kind;
  readonly ownerId: number;
  readonly parent: Entity | null;
  readonly values: readonly Value[];
}

export interface Life {
  readonly born: number;
  /** Infinity while it lives. */
  died: number;
}

export interface Call {
  readonly stamp: number;
  readonly tick: number;
  readonly entity: Entity;
  readonly name: RpcName;
  readonly about: Entity | null;
  /** The players whom the RPC's `to` names at the call. */
  readonly audience: ReadonlySet<number>;
  readonly sentTo: ReadonlySet<number> | null;
}

/** What happened on the server, tick by tick. */
export class History {
  /** The tick that a change belongs to if it is made now. */
  openTick = 1;
  readonly lives = new Map<number, Life>();
  /** In the order of the calls. */
  readonly calls: Call[] = [];
  /** The tick in which each stamp was written. */
  readonly stampTicks = new Map<number, number>();
  /** By entity id, the stamps of the writes that netgen has to find by itself. */
  readonly silentWrites = new Map<number, number[]>();
  private readonly ticks = [new Map<number, Snapshot>(), new Map<number, Snapshot>()];

  constructor(
    private readonly server: World,
    private readonly sendEvery: number,
  ) {
    server.onSpawn(Entity, ({ id }) => this.lives.set(id, { born: this.openTick, died: Infinity }));
    server.onDespawn(Entity, (entity) => {
      this.lives.get(entity.id)!.died = this.openTick;
      this.takeSnapshot(entity);
    });
  }

  /** The snapshots of a tick, by id. */
  at(tick: number): ReadonlyMap<number, Snapshot> {
    return this.ticks[tick] ?? this.ticks[0]!;
  }

  /** Whether a tick has ended with a state, and the entity has lived to be in it. */
  isInState(id: number, tick: number): boolean {
    return tick < this.openTick && tick % this.sendEvery === 0 && this.lives.get(id)!.died > tick;
  }

  closeTick(): void {
    for (const entity of this.server.entities(Entity)) this.takeSnapshot(entity);
    this.ticks[++this.openTick] = new Map();
  }

  private takeSnapshot(entity: Entity): void {
    this.ticks[this.openTick]!.set(entity.id, snapshotOf(entity));
  }
}

export function snapshotOf(entity: Entity): Snapshot {
  const kind = kindOf(entity);
  return { entity, kind, ownerId: entity.ownerId, parent: entity.parent, values: readValues(entity, kind) };
}
