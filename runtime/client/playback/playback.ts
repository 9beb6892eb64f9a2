import { DESTROY, HIDE, REPLY, RPC, SHOW, SPAWN } from "../../wire/messages/events.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { Prediction } from "../prediction/prediction.js";
import type { Requests } from "../session/requests.js";
import type { RpcPlayback } from "./rpc-playback.js";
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

  constructor(
    private readonly queue: StateQueue,
    private readonly entities: EntityParts,
    private readonly serverEntities: ServerEntities,
    private readonly prediction: Prediction,
    private readonly rpcs: RpcPlayback | undefined,
    private readonly requests: Requests | undefined,
  ) {}

  playTo(time: number): void {
    const { queue } = this;
    for (let due = queue.take(time); due; due = queue.take(time)) {
      const reconciles = due.state !== null && (queue.states[MAX_REPLAYS_A_FRAME - 1]?.tick ?? Infinity) > time;
      this.playTick(due, reconciles);
      if (due.state) this.finishState(due.state);
    }
    if (queue.passSilence(time)) this.prediction.passSilence();
  }

  private playTick({ events, state }: DueTick, reconciles: boolean): void {
    const { prediction, rpcs } = this;
    const { values, lifecycle, changes } = this.entities;
    rpcs?.startTick(state !== null);
    for (let i = 0; i < events.length; i++) this.change(events[i]!);
    this.serverEntities.applyRows(state?.changed ?? []);
    for (let i = 0; i < events.length; i++) this.applyToSyncable(events[i]!);
    values.relink();
    // A replay runs game code that can reach any entity, and none may be met before its `onConstructed`.
    lifecycle.constructEarly(reconciles && prediction.all.length > 0);
    if (reconciles) prediction.reconcile();
    for (let i = 0; i < events.length; i++) this.announce(events[i]!, reconciles);
    lifecycle.finishTick();
    // Fields that were applied early may tell of entities that are still to come.
    if (!rpcs?.isAhead) changes.report(!reconciles);
  }

  private change(event: QueuedEvent): void {
    this.serverEntities.change(event);
    if (replicaIn(event)?.predicted && !isEntityCall(event)) this.prediction.requireReplay();
  }

  private applyToSyncable(event: QueuedEvent): void {
    const holder = holderOf(event);
    const replica = holder !== ON_ENTITY && replicaIn(event);
    if (!replica) return;
    this.entities.changes.touchSyncable(replica, holder);
    if (event.kind === RPC) this.rpcs!.play(replica, event, false);
    else this.entities.syncables!.applyEdit(replica, holder, event.payload!);
  }

  private announce(event: QueuedEvent, isReconciled: boolean): void {
    const { kind, track } = event;
    const replica = replicaIn(event);
    if (kind === REPLY) this.replies.push(event);
    else if (kind === DESTROY) this.serverEntities.dismiss(track!, "destroyed");
    else if (kind === HIDE) this.serverEntities.dismiss(track!, "hidden");
    else if (!replica) return;
    else if (isEntityCall(event)) this.rpcs!.play(replica, event, isReconciled);
    else if (kind === SPAWN || kind === SHOW) {
      this.entities.lifecycle.announceNewcomer(replica, kind === SPAWN ? "spawned" : "revealed");
      this.rpcs?.noteEntered(track!);
    }
  }

  private finishState({ baseline }: QueuedState): void {
    for (let reply; (reply = this.replies.shift());) this.requests?.settle(reply.id!, reply.index!, reply.payload!);
    if (!baseline) return;
    if (baseline.eventsLost) this.requests?.loseReplies();
    if (this.hasBaseline) this.entities.reporter.events.emit("resync", baseline);
    this.hasBaseline = true;
  }
}

/** There is none for a reply, or if the entity's constructor has thrown. */
function replicaIn({ track }: QueuedEvent): ClientReplica | null | undefined {
  return track?.replica as ClientReplica | null | undefined;
}
