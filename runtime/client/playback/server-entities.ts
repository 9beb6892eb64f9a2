import { DESTROY, HIDE, RELATE, type Relations, SHOW, SPAWN, TELEPORT } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import type { AnyClass, Resolver } from "../../wire/values/codecs.js";
import type { DespawnReason, Entity } from "../../world/entity.js";
import type { Host } from "../../world/replica.js";
import { instanceAmong } from "../../world/simulation/registry.js";
import { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import { setAccess } from "../entities/hidden-members.js";
import type { Track } from "../entities/track.js";
import type { Prediction } from "../prediction/prediction.js";
import type { QueuedEvent } from "./state-queue.js";

/** Creates, changes and removes the client's entities as the server's events say. */
export class ServerEntities implements Resolver {
  /** During a tick: those with a new record, and those that have left but have not been announced. */
  private recorded: ClientReplica[] = [];
  private readonly departing: Map<number, ClientReplica> = new Map();

  constructor(
    private readonly host: Host,
    private readonly entities: EntityParts,
    private readonly prediction: Prediction,
  ) {}

  /** For an RPC's arguments, an entity whose despawn comes later in the tick is still there. */
  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.entities.registry.resolve(id, classes) ?? instanceAmong(this.departing.get(id), classes);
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
    else if (replica && kind === TELEPORT) this.prediction.teleport(replica);
  }

  /** Gives their fields to those with a new record, and to the `changed` ones of a state. */
  applyRows(changed: readonly Track[]): void {
    const { lifecycle, values, changes } = this.entities;
    for (const replica of this.recorded) {
      // A confirmed spawn, or an owned entity in a resync, keeps its predicted values until it is reconciled.
      if (!replica.predicted || lifecycle.isNewcomer(replica)) values.apply(replica);
      changes.touch(replica);
    }
    this.recorded = [];
    values.applyChanged(changed);
  }

  /** Tells the game of an entity that `change` has removed, and frees its rows. */
  dismiss(track: Track, reason: DespawnReason): void {
    const replica = track.replica as ClientReplica | null;
    this.departing.delete(track.id);
    if (replica) {
      this.entities.lifecycle.announceDespawn(replica, reason);
      replica.track = null;
    }
    track.free();
  }

  /** Empties the world, for another player or another place in a recording. */
  dismissAll(): void {
    for (const replica of [...this.entities.registry.byId.values()]) {
      this.prediction.release(replica);
      this.entities.lifecycle.remove(replica);
      this.entities.lifecycle.announceDespawn(replica, "hidden");
      replica.track = null;
    }
  }

  private show(track: Track, header: RecordHeader, tick: number): void {
    const replica = (track.replica ??=
      this.prediction.confirmSpawn(track, header.spawnKey) ?? this.create(track)) as ClientReplica | null;
    if (!replica) return;
    const before = replica.access;
    if (!replica.track) this.entities.values.noteCameOrWent(track.id);
    replica.track = track;
    setAccess(replica, header.access, this.entities.changes);
    replica.spawnKey = header.spawnKey;
    replica.recordTick = tick;
    this.relate(replica, header);
    this.recorded.push(replica);
    this.entities.syncables?.hideWithheld(replica, before);
  }

  /** If the game's constructor throws, the client goes on without that entity. */
  private create({ kind, id }: Track): ClientReplica | null {
    try {
      const replica = new ClientReplica(this.host, kind, id);
      this.entities.lifecycle.addNewcomer(replica);
      return replica;
    } catch (error) {
      this.entities.reporter.report(`The constructor of ${kind.type.name}`, null, error);
      return null;
    }
  }

  private relate(replica: ClientReplica, { ownerId, parentId }: Relations): void {
    if (replica.ownerId !== ownerId || replica.parentId !== parentId) this.entities.changes.touch(replica);
    replica.ownerId = ownerId;
    replica.parentId = parentId;
    if (parentId !== 0 || replica.parent) this.entities.values.noteParent(replica);
    this.prediction.enrol(replica);
  }

  private remove(track: Track): void {
    const replica = track.replica as ClientReplica | null;
    if (!replica) return;
    this.prediction.release(replica);
    this.entities.lifecycle.remove(replica);
    this.departing.set(replica.id, replica);
  }
}
