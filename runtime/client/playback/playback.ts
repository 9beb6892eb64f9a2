import { BitReader } from "../../wire/bits/bit-reader.js";
import { DESTROY, HIDE, REPLY, RPC, SHOW, SPAWN } from "../../wire/messages/events.js";
import { WireError } from "../../wire/wire-error.js";
import { replicationOf } from "../../world/collection-port.js";
import type { Emitter } from "../../world/listeners.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { Changes } from "../entities/changes.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { Lifecycle } from "../entities/lifecycle.js";
import type { Rpcs } from "../entities/rpcs.js";
import type { ServerValues } from "../entities/server-values.js";
import type { Track } from "../entities/track.js";
import { withShift } from "../prediction/corrections.js";
import type { PredictedCalls } from "../prediction/predicted-calls.js";
import type { PredictedEntities } from "../prediction/predicted-entities.js";
import type { Prediction } from "../prediction/prediction.js";
import type { Requests } from "../session/requests.js";
import type { ClientEvents } from "../types.js";
import type { ServerEntities } from "./server-entities.js";
import {
  type DueTick,
  type QueuedEvent,
  type QueuedState,
  type StateQueue,
  holderOf,
  isEntityCall,
} from "./state-queue.js";

/** When more states than this are due at once, prediction is replayed only for the last of them. */
const MAX_REPLAYS_A_FRAME = 4;

/** Applies decoded states to the world as their ticks come up. Each tick is applied whole before any callback runs. */
export class Playback {
  /** A reply waits for its state, which has the request's effects. */
  private readonly replies: QueuedEvent[] = [];
  private hasBaseline: boolean = false;
  /** While a tick before its state plays: the entities that have entered, and may lack that state's fields. */
  private entered: Track[] | null = null;
  /** Whether the fields of the state are in place, for an RPC of an earlier tick. */
  private isAhead: boolean = false;
  private isReconciled: boolean = false;

  constructor(
    private readonly queue: StateQueue,
    private readonly entities: ServerEntities,
    private readonly values: ServerValues,
    private readonly lifecycle: Lifecycle,
    private readonly predicted: PredictedEntities,
    private readonly prediction: Prediction,
    private readonly calls: PredictedCalls,
    private readonly rpcs: Rpcs,
    private readonly changes: Changes,
    private readonly requests: Requests,
    private readonly events: Emitter<ClientEvents>,
  ) {}

  playTo(time: number): void {
    const { queue } = this;
    for (let due = queue.take(time); due; due = queue.take(time)) {
      const reconciles = due.state !== null && (queue.states[MAX_REPLAYS_A_FRAME - 1]?.tick ?? Infinity) > time;
      this.playTick(due, reconciles);
      if (due.state) this.finishState(due.state);
    }
  }

  private playTick({ events, state }: DueTick, reconciles: boolean): void {
    const { entities, lifecycle } = this;
    this.entered = state ? null : (this.entered ?? []);
    this.isAhead &&= !state;
    this.isReconciled = false;
    for (let i = 0; i < events.length; i++) this.change(events[i]!);
    entities.applyRows(state?.changed ?? []);
    for (let i = 0; i < events.length; i++) if (holderOf(events[i]!) !== ON_ENTITY) this.applyToSyncable(events[i]!);
    this.values.relink();
    // A replay runs game code that can reach any entity, and none may be met before its `onConstructed`.
    lifecycle.constructEarly(reconciles && this.predicted.all.length > 0);
    if (reconciles) this.reconcile();
    this.isReconciled = reconciles;
    for (let i = 0; i < events.length; i++) this.announce(events[i]!);
    lifecycle.finishTick();
    // Those fields may tell of entities that are still to come.
    if (!this.isAhead) this.changes.report(!reconciles);
  }

  private reconcile(): void {
    const found = this.prediction.reconcile();
    if (!this.events.has("correction")) return;
    for (const correction of found.map(withShift)) this.events.emit("correction", correction);
  }

  private change(event: QueuedEvent): void {
    this.entities.change(event);
    const replica = event.track?.replica as ClientReplica | null | undefined;
    if (replica?.predicted && !isEntityCall(event)) this.prediction.requireReplay();
  }

  private finishState({ baseline }: QueuedState): void {
    for (let reply; (reply = this.replies.shift());) this.requests.settle(reply.id!, reply.index!, reply.payload!);
    if (!baseline) return;
    if (baseline.eventsLost) this.requests.loseReplies();
    if (this.hasBaseline) this.events.emit("resync", baseline);
    this.hasBaseline = true;
  }

  private applyToSyncable(event: QueuedEvent): void {
    const replica = event.track!.replica as ClientReplica | null;
    if (!replica) return;
    const holder = holderOf(event);
    this.changes.touchSyncable(replica, holder);
    if (event.kind === RPC) return this.runRpc(replica, event);
    const syncable = replica.syncables[holder];
    const replication = syncable && replicationOf(syncable);
    if (!replication) throw new WireError("an edit names no collection");
    replication.rollBack();
    replication.receive(BitReader.fromPayload(event.payload!));
  }

  private announce(event: QueuedEvent): void {
    const { kind, track } = event;
    const replica = track?.replica as ClientReplica | null | undefined;
    if (kind === REPLY) this.replies.push(event);
    else if (kind === DESTROY || kind === HIDE)
      this.entities.dismiss(track!, kind === DESTROY ? "destroyed" : "hidden");
    else if (!replica) return;
    else if (isEntityCall(event)) this.runRpc(replica, event);
    else if (kind === SPAWN || kind === SHOW) {
      this.lifecycle.announceNewcomer(replica, kind === SPAWN ? "spawned" : "revealed");
      this.entered?.push(track!);
    }
  }

  private runRpc(replica: ClientReplica, { tick, index = 0, payload, args: converted }: QueuedEvent): void {
    const codec = replica.kind.type.rpcs[index]!.args;
    const args = converted?.(this.entities) ?? codec.read(BitReader.fromPayload(payload!), this.entities);
    if (this.calls.takeEcho({ replica, index, tick, args }, this.entities)) return;
    if (this.entered) this.applyFieldsEarly(this.entered.splice(0));
    const run = (): void => this.rpcs.run(replica, index, args);
    if (this.isReconciled) run();
    else this.prediction.whileCorrected(run);
  }

  /** An RPC never runs before the fields of its tick. If that has no state, the next state's stand for them. */
  private applyFieldsEarly(entered: readonly Track[]): void {
    const state = this.queue.advanceToState();
    const recorded = state?.events.flatMap(({ kind, track }) => (kind === SHOW ? track! : [])) ?? [];
    const tracks = entered.concat(recorded, state?.changed ?? []);
    this.isAhead = true;
    this.values.applyChanged(tracks.filter(({ replica }) => (replica as ClientReplica | null)?.track));
  }
}
