import { replicationOf } from "../../world/collection-port.js";
import { type DespawnReason, Entity, type SpawnReason } from "../../world/entity.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { Changes } from "./changes.js";
import type { ClientReplica } from "./client-replica.js";
import type { EntityRows } from "./entity-rows.js";
import type { ReferenceIndex } from "./reference-index.js";
import type { ServerValues } from "./server-values.js";
import { FieldCopy } from "./field-copy.js";
import { setAccess } from "./hidden-members.js";

/** Puts entities into the world and takes them out, and tells the game of each coming and going once. */
export class Lifecycle {
  /** Those that the server has brought in the tick that is being applied. */
  private newcomers: ClientReplica[] = [];

  constructor(
    private readonly registry: Registry<ClientReplica>,
    private readonly store: EntityRows,
    private readonly values: ServerValues,
    private readonly references: ReferenceIndex,
    private readonly changes: Changes,
  ) {}

  addNewcomer(replica: ClientReplica): void {
    this.registry.add(replica);
    this.newcomers.push(replica);
    replica.arrival = "new";
  }

  /** Whether the entity has arrived in the tick that is being applied, and awaits its turn to be announced. */
  isNewcomer(replica: ClientReplica): boolean {
    return replica.arrival !== null && !replica.announced;
  }

  /** For prediction, which may undo it. The game hears of it in `announcePresence`. */
  setAlive(replica: ClientReplica, alive: boolean): void {
    replica.alive = alive;
    if (alive) this.registry.restore(replica);
    else this.registry.remove(replica);
  }

  /** Takes an entity out for good. The game hears of it in `announceDespawn`. */
  remove(replica: ClientReplica): void {
    replica.removed = true;
    this.registry.remove(replica);
    this.references.forget(replica);
    this.values.noteCameOrWent(replica.id);
    if (replica.parent) this.changes.touch(replica.parent as ClientReplica);
    replica.linkTo(null);
  }

  /** Runs `onConstructed` ahead of the other callbacks, for the player's own newcomers or for all. */
  constructEarly(all: boolean): void {
    for (const replica of this.newcomers) if (all || replica.entity.isMine) this.construct(replica);
  }

  announceNewcomer(replica: ClientReplica, reason: SpawnReason): void {
    if (!this.isNewcomer(replica)) return;
    this.construct(replica);
    // One that the replay has destroyed is announced if a later state brings it back.
    if (replica.alive) this.announceSpawn(replica, reason);
  }

  announceSpawn(replica: ClientReplica, reason: SpawnReason): void {
    this.changes.start(replica);
    replica.announced = true;
    this.registry.announceSpawn(replica, reason);
  }

  announceDespawn(replica: ClientReplica, reason: DespawnReason): void {
    const { announced } = replica;
    // Its fields keep their last values, and no role admits to the present ones.
    if (reason === "hidden" && replica.access) setAccess(replica, { ...replica.access, role: 0 }, this.changes);
    replica.alive = replica.announced = false;
    this.changes.touch(replica);
    if (announced) this.registry.announceDespawn(replica, reason);
  }

  /** Tells the game if a predicted destruction has happened or been undone. */
  announcePresence(replica: ClientReplica): void {
    if (replica.alive === replica.announced || this.isNewcomer(replica)) return;
    if (!replica.alive) return this.announceDespawn(replica, "destroyed");
    this.changes.touch(replica);
    // A reference to it that arrived while it was away reads null.
    this.values.noteCameOrWent(replica.id);
    // The fields hold what this hook wrote at the birth, and all that has happened since.
    const present = new FieldCopy(this.store, replica);
    this.registry.runHook(replica, "onConstructed");
    present.restore();
    present.free();
    this.announceSpawn(replica, "revealed");
  }

  finishTick(): void {
    const { newcomers } = this;
    if (newcomers.length === 0) return;
    for (const replica of newcomers) {
      if (!replica.alive) continue;
      if (replica.predicted) this.registry.runHook(replica, "onLateConstructed");
      else this.runHook(replica, "onLateConstructed");
    }
    for (const replica of newcomers) replica.arrival = null;
    this.newcomers = [];
  }

  private construct(replica: ClientReplica): void {
    if (replica.arrival !== "new") return;
    replica.arrival = "constructed";
    this.runHook(replica, "onConstructed");
  }

  /** The server ran the same hook before it took the record, so what the hook writes to synced members is undone. */
  private runHook(replica: ClientReplica, hook: "onConstructed" | "onLateConstructed"): void {
    if (replica.entity[hook] === Entity.prototype[hook]) return;
    this.registry.runHook(replica, hook);
    for (const syncable of replica.syncables) replicationOf(syncable)?.rollBack();
    this.values.apply(replica);
  }
}
