import type { Kind } from "../world/kinds.js";
import type { ClientCore } from "./client-core.js";
import { ClientReplica } from "./client-replica.js";
import type { QueuedEvent, Track } from "./track.js";

/** Provisional ids sort after all real ones, as their entities were created after them. */
const FIRST_PROVISIONAL_ID = 2 ** 31;

interface Unconfirmed {
  readonly replica: ClientReplica;
  /** Its values after `onConstructed`, which a replay starts it from. */
  readonly row: number;
  exact: Float64Array;
  /** Whether the present line of prediction has spawned it. */
  spawned: boolean;
}

/** Entities that the client has spawned ahead of the server, by their keys. */
export class PredictedSpawns {
  private readonly byLineage: Map<number, Unconfirmed> = new Map();
  private readonly constructed: ClientReplica[] = [];
  private nextId: number = FIRST_PROVISIONAL_ID;

  constructor(private readonly core: ClientCore) {}

  spawn(kind: Kind, init: (replica: ClientReplica) => void): ClientReplica {
    const { simulation, registry } = this.core;
    const lineage = simulation.takeLineage(kind);
    if (lineage === 0) {
      throw new Error(
        `A client cannot spawn ${kind.type.name} here. It predicts spawns only in the update of an entity that it ` +
          "owns, and never of controllers or singletons. Put this spawn under `if (this.world.server)`.",
      );
    }
    const earlier = this.byLineage.get(lineage);
    const entry = earlier ?? this.create(kind, lineage);
    const { replica } = entry;
    entry.spawned = replica.alive = true;
    replica.firstPass = simulation.pass + 1;
    if (earlier) this.reset(earlier);
    else registry.add(replica);
    simulation.as(replica, () => {
      init(replica);
      if (!earlier) this.construct(entry);
    });
    return replica;
  }

  /** The entity that was predicted for this record, if any. It takes the real id. */
  confirm(track: Track, { lineage }: NonNullable<QueuedEvent["header"]>): ClientReplica | null {
    const entry = this.byLineage.get(lineage!);
    if (entry?.replica.kind !== track.kind) return null;
    this.forget(entry);
    this.core.registry.changeId(entry.replica, track.id);
    this.core.prediction.predicted.reorder();
    return entry.replica;
  }

  /** Takes them all out of the world without a word. The replay brings back those that it spawns again. */
  rollBack(): void {
    for (const entry of this.byLineage.values()) {
      entry.spawned = entry.replica.alive = false;
      this.core.registry.remove(entry.replica);
    }
  }

  rejectMissing(): void {
    for (const entry of this.byLineage.values()) {
      if (entry.spawned) continue;
      this.forget(entry);
      this.core.prediction.release(entry.replica);
      entry.replica.linkTo(null);
      this.core.mirror.dismiss(entry.replica, "rejected");
    }
  }

  finishTick(): void {
    for (const replica of this.constructed) if (replica.alive) this.core.registry.runHook(replica, "onLateConstructed");
    this.constructed.length = 0;
  }

  private create(kind: Kind, lineage: number): Unconfirmed {
    const { core } = this;
    const replica = new ClientReplica(core, kind, this.nextId++);
    replica.lineage = lineage;
    replica.ownerId = core.playerId;
    core.prediction.enrol(replica);
    const row = core.rows.allocate(kind.type.codec.size);
    kind.type.codec.fillDefaults(core.rows, row);
    const entry = { replica, row, exact: replica.captureExact().slice(), spawned: true };
    this.byLineage.set(lineage, entry);
    return entry;
  }

  private construct(entry: Unconfirmed): void {
    const { core } = this;
    const { replica } = entry;
    core.registry.runHook(replica, "onConstructed");
    core.rows.copy(replica.kind.type.codec, core.captureToScratch(replica), entry.row);
    entry.exact = replica.captureExact().slice();
    this.constructed.push(replica);
    core.changes.touch(replica);
    if (!replica.alive) return;
    core.changes.start(replica);
    replica.announced = true;
    core.registry.announceSpawn(replica, "predicted");
  }

  private reset({ replica, row, exact }: Unconfirmed): void {
    const { rows, registry, tick } = this.core;
    replica.kind.type.codec.apply(replica.entity, rows, row, registry);
    replica.applyExact(exact);
    replica.forecast!.restart(tick - 1);
    replica.forecast!.motion?.restart();
    registry.restore(replica);
  }

  private forget({ replica, row }: Unconfirmed): void {
    this.byLineage.delete(replica.lineage);
    this.core.rows.free(row, replica.kind.type.codec.size);
  }
}
