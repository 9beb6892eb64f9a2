import { admits } from "../wire/access.js";
import type { AnyClass, Resolver } from "../wire/values/codecs.js";
import { replicationOf } from "../world/collection-port.js";
import { type DespawnReason, Entity, type SpawnReason } from "../world/entity.js";
import { instanceAmong } from "../world/simulation/registry.js";
import type { ClientCore } from "./client-core.js";
import { ClientReplica } from "./client-replica.js";
import type { QueuedEvent, Track } from "./track.js";

/** The client's entities, as the server's states create, change and remove them. */
export class Mirror implements Resolver {
  /** During a tick: those with a new record, those that the game has not met, and those that have left. */
  private recorded: ClientReplica[] = [];
  private readonly newcomers: Map<ClientReplica, "new" | "constructed"> = new Map();
  private readonly departing: Map<number, ClientReplica> = new Map();
  /** The ids that have come or gone in this tick. */
  readonly moved: Set<number> = new Set();
  /** Those that may refer to others, through a parent, a field or a collection. */
  private readonly referrers: Set<ClientReplica> = new Set();

  constructor(private readonly core: ClientCore) {}

  /** For an RPC's arguments, an entity whose despawn comes later in the tick is still there. */
  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.core.registry.resolve(id, classes) ?? instanceAmong(this.departing.get(id), classes);
  }

  require(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.resolve(id, classes);
  }

  /** Whether the entity has arrived in the tick that is being applied, and awaits its turn to be announced. */
  isNewcomer(replica: ClientReplica): boolean {
    return this.newcomers.has(replica) && !replica.announced;
  }

  show(track: Track, header: NonNullable<QueuedEvent["header"]>, tick: number): void {
    const replica = (track.replica ??= this.core.prediction.spawns.confirm(track, header) ?? this.create(track));
    const before = replica.access;
    replica.track = track;
    replica.access = header.access!;
    replica.spawnKey = header.spawnKey!;
    if (track.appearedAt === tick) this.moved.add(track.id);
    this.relate(replica, header);
    // A confirmed spawn, or an owned entity in a resync, keeps its predicted values until it is reconciled.
    if (!replica.forecast || this.newcomers.has(replica)) this.recorded.push(replica);
    for (const [index, { audience, key, item }] of track.kind.type.syncables.entries()) {
      if (key?.hasReferences || item?.hasReferences) this.referrers.add(replica);
      if (!admits(audience, replica.access) && (!before || admits(audience, before))) this.hide(replica, index);
    }
    if (track.kind.type.references.length > 0) this.referrers.add(replica);
  }

  relate(replica: ClientReplica, { ownerId, parentId }: NonNullable<QueuedEvent["header"]>): void {
    if (replica.ownerId !== ownerId || replica.parentId !== parentId) this.core.changes.touch(replica);
    replica.ownerId = ownerId;
    replica.parentId = parentId;
    if (parentId !== 0 || replica.parent) {
      this.referrers.add(replica);
      this.moved.add(replica.id);
    }
    this.core.prediction.enrol(replica);
  }

  remove(replica: ClientReplica): void {
    this.core.registry.remove(replica);
    this.core.prediction.release(replica);
    this.departing.set(replica.id, replica);
    this.moved.add(replica.id);
    this.referrers.delete(replica);
    if (replica.parent) this.core.changes.touch(replica.parent as ClientReplica);
    replica.linkTo(null);
  }

  applyRows(tick: number, changed: readonly Track[]): void {
    const { changes } = this.core;
    for (const replica of this.recorded) {
      this.applyRow(replica, tick);
      changes.touch(replica);
    }
    this.recorded = [];
    for (let i = 0; i < changed.length; i++) {
      const replica = changed[i]!.replica!;
      if (replica.forecast) continue;
      this.applyRow(replica, tick);
      changes.touch(replica);
    }
  }

  /** Gives the entity the server's values for `tick`. */
  applyRow(replica: ClientReplica, tick: number): void {
    const { rows, registry } = this.core;
    const { history, exact, kind } = replica.track!;
    kind.type.codec.apply(replica.entity, rows, history.rowAt(tick), registry);
    if (exact && replica.ownerId === this.core.playerId)
      replica.applyExact(kind.exactRows.load(rows, exact.rowAt(tick)));
  }

  /** Resolves again the references to entities that have come or gone. */
  relink(): void {
    const { moved } = this;
    if (moved.size === 0) return;
    const { rows, registry, changes, playback } = this.core;
    for (const replica of this.referrers) {
      const { history, kind, appearedAt } = replica.track!;
      if (moved.has(replica.parentId) || moved.has(replica.id)) {
        const parent = registry.byId.get(replica.parentId) ?? null;
        for (const each of parent === replica.parent ? [] : [parent, replica.parent]) {
          if (each) changes.touch(each as ClientReplica);
        }
        replica.linkTo(parent);
      }
      const tick = Math.max(playback.applied, appearedAt);
      const row = history.rowAt(tick);
      if (!replica.forecast && kind.type.references.some((word) => moved.has(rows.words[row + word]!))) {
        this.applyRow(replica, tick);
        changes.touch(replica);
      }
      for (const [index, syncable] of replica.syncables.entries()) {
        if (replicationOf(syncable)?.relink(moved)) changes.touchSyncable(replica, index);
      }
    }
    moved.clear();
  }

  /** The replay is about to update these, so they cannot wait for their turn among the callbacks. */
  constructOwned(tick: number): void {
    for (const replica of this.newcomers.keys()) {
      if (replica.ownerId === this.core.playerId) this.construct(replica, tick);
    }
  }

  announce(replica: ClientReplica, reason: SpawnReason, tick: number): void {
    if (!this.isNewcomer(replica)) return;
    this.construct(replica, tick);
    // One that the replay has destroyed is announced if a later state brings it back.
    if (!replica.alive) return;
    this.core.changes.start(replica);
    replica.announced = true;
    this.core.registry.announceSpawn(replica, reason);
  }

  dismiss(replica: ClientReplica, reason: DespawnReason): void {
    const { track, announced } = replica;
    replica.alive = replica.announced = false;
    this.departing.delete(replica.id);
    this.core.changes.touch(replica);
    if (announced) this.core.registry.announceDespawn(replica, reason);
    replica.track = null;
    track?.history.free();
    track?.exact?.free();
  }

  finishTick(tick: number): void {
    if (this.newcomers.size === 0) return;
    for (const replica of this.newcomers.keys()) {
      if (!replica.alive) continue;
      if (replica.forecast) this.core.registry.runHook(replica, "onLateConstructed");
      else this.runHook(replica, "onLateConstructed", tick);
    }
    this.newcomers.clear();
  }

  private create(track: Track): ClientReplica {
    const replica = new ClientReplica(this.core, track.kind, track.id);
    this.core.registry.add(replica);
    this.newcomers.set(replica, "new");
    return replica;
  }

  private construct(replica: ClientReplica, tick: number): void {
    if (this.newcomers.get(replica) !== "new") return;
    this.newcomers.set(replica, "constructed");
    this.runHook(replica, "onConstructed", tick);
  }

  /** The server ran the same hook before it took the record, so what the hook writes to synced members is undone. */
  private runHook(replica: ClientReplica, hook: "onConstructed" | "onLateConstructed", tick: number): void {
    if (replica.entity[hook] === Entity.prototype[hook]) return;
    this.core.registry.runHook(replica, hook);
    for (const syncable of replica.syncables) replicationOf(syncable)?.rollBack();
    this.applyRow(replica, tick);
  }

  private hide(replica: ClientReplica, index: number): void {
    const syncable = replica.syncables[index]!;
    replicationOf(syncable)?.rollBack();
    replicationOf(syncable)?.hide();
    this.core.reporter.attempt("onHidden()", replica, () => syncable.onHidden());
    this.core.changes.touchSyncable(replica, index);
  }
}
