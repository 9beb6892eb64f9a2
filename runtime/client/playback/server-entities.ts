import { admits } from "../../wire/access.js";
import { DESTROY, HIDE, RELATE, type Relations, SHOW, SPAWN, TELEPORT } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import type { AnyClass, Resolver } from "../../wire/values/codecs.js";
import { replicationOf } from "../../world/collection-port.js";
import type { DespawnReason, Entity } from "../../world/entity.js";
import type { GameRunner } from "../../world/reporter.js";
import { type Registry, instanceAmong } from "../../world/simulation/registry.js";
import type { Changes } from "../entities/changes.js";
import type { ClientReplica, CreateReplica } from "../entities/client-replica.js";
import type { Lifecycle } from "../entities/lifecycle.js";
import type { ServerValues } from "../entities/server-values.js";
import type { Track } from "../entities/track.js";
import type { PredictedEntities } from "../prediction/predicted-entities.js";
import type { PredictedSpawns } from "../prediction/predicted-spawns.js";
import type { QueuedEvent } from "./state-queue.js";

/** Creates, changes and removes the client's entities as the server's events say. */
export class ServerEntities implements Resolver {
  /** During a tick: those with a new record, and those that have left but have not been announced. */
  private recorded: ClientReplica[] = [];
  private readonly departing: Map<number, ClientReplica> = new Map();

  constructor(
    private readonly createReplica: CreateReplica,
    private readonly registry: Registry<ClientReplica>,
    private readonly lifecycle: Lifecycle,
    private readonly values: ServerValues,
    private readonly predicted: PredictedEntities,
    private readonly spawns: PredictedSpawns,
    private readonly changes: Changes,
    private readonly runner: GameRunner,
  ) {}

  /** For an RPC's arguments, an entity whose despawn comes later in the tick is still there. */
  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.registry.resolve(id, classes) ?? instanceAmong(this.departing.get(id), classes);
  }

  require(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.resolve(id, classes);
  }

  /** Applies an event that adds, removes or moves an entity. The game is not told yet. */
  change({ tick, kind, track, header }: QueuedEvent): void {
    const replica = track?.replica as ClientReplica | null | undefined;
    if (kind === SPAWN || kind === SHOW) this.show(track!, header as RecordHeader, tick);
    else if (kind === DESTROY || kind === HIDE) this.remove(track!);
    else if (replica && kind === RELATE) this.relate(replica, header!);
    else if (replica && kind === TELEPORT) this.predicted.of(replica)?.motion?.jump();
  }

  /** Gives their fields to those with a new record, and to the `changed` ones of a state. */
  applyRows(changed: readonly Track[]): void {
    for (const replica of this.recorded) {
      // A confirmed spawn, or an owned entity in a resync, keeps its predicted values until it is reconciled.
      if (replica.predicted && !this.lifecycle.isNewcomer(replica)) continue;
      this.values.apply(replica);
      this.changes.touch(replica);
    }
    this.recorded = [];
    this.values.applyChanged(changed);
  }

  /** Tells the game of an entity that `change` has removed, and frees its rows. */
  dismiss(track: Track, reason: DespawnReason): void {
    const replica = track.replica as ClientReplica | null;
    this.departing.delete(track.id);
    if (replica) {
      this.lifecycle.announceDespawn(replica, reason);
      replica.track = null;
    }
    track.free();
  }

  /** Empties the world, for another player or another place in a recording. */
  dismissAll(): void {
    for (const replica of [...this.registry.byId.values()]) {
      this.predicted.release(replica);
      this.lifecycle.remove(replica);
      this.lifecycle.announceDespawn(replica, "hidden");
      replica.track = null;
    }
  }

  private show(track: Track, header: RecordHeader, tick: number): void {
    const replica = (track.replica ??=
      this.spawns.confirm(track, header.spawnKey) ?? this.create(track)) as ClientReplica | null;
    if (!replica) return;
    const before = replica.access;
    if (!replica.track) this.values.noteCameOrWent(track.id);
    replica.track = track;
    replica.access = header.access;
    replica.spawnKey = header.spawnKey;
    replica.recordTick = tick;
    this.relate(replica, header);
    this.recorded.push(replica);
    const { syncables } = track.kind.type;
    for (let index = 0; index < syncables.length; index++) {
      const { audience } = syncables[index]!;
      if (!admits(audience, header.access) && (!before || admits(audience, before))) this.hideSyncable(replica, index);
    }
  }

  /** If the game's constructor throws, the client goes on without that entity. */
  private create({ kind, id }: Track): ClientReplica | null {
    try {
      const replica = this.createReplica(kind, id);
      this.lifecycle.addNewcomer(replica);
      return replica;
    } catch (error) {
      this.runner.report(`The constructor of ${kind.type.name}`, null, error);
      return null;
    }
  }

  private relate(replica: ClientReplica, { ownerId, parentId }: Relations): void {
    if (replica.ownerId !== ownerId || replica.parentId !== parentId) this.changes.touch(replica);
    replica.ownerId = ownerId;
    replica.parentId = parentId;
    if (parentId !== 0 || replica.parent) this.values.noteParent(replica);
    this.predicted.enrol(replica);
  }

  private remove(track: Track): void {
    const replica = track.replica as ClientReplica | null;
    if (!replica) return;
    this.predicted.release(replica);
    this.lifecycle.remove(replica);
    this.departing.set(replica.id, replica);
  }

  private hideSyncable(replica: ClientReplica, index: number): void {
    const syncable = replica.syncables[index]!;
    replicationOf(syncable)?.rollBack();
    replicationOf(syncable)?.hide();
    this.runner.attempt("onHidden()", replica, () => syncable.onHidden());
    this.changes.touchSyncable(replica, index);
  }
}
