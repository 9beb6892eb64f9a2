import { BitReader } from "../wire/bits/bit-reader.js";
import { DESTROY, EDIT, HIDE, RELATE, REPLY, RPC, SHOW, SPAWN, TELEPORT } from "../wire/messages/events.js";
import { FRACTION_STEPS } from "../wire/messages/input.js";
import { WireError } from "../wire/wire-error.js";
import { replicationOf } from "../world/collection-port.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { ClientCore } from "./client-core.js";
import type { QueuedEvent, QueuedState } from "./track.js";

/** When more states than this are due at once, prediction is replayed only for the last of them. */
const MAX_REPLAYS_A_FRAME = 4;

/** Applies decoded states to the world as their ticks come up. Each tick is applied whole before any callback runs. */
export class Playback {
  /** The tick of the last state that was applied. */
  applied: number = 0;
  /** What is on screen. */
  readonly view = { from: 0, to: 0, fraction: 0 };
  readonly queue: QueuedState[] = [];
  /** Events from between two states that must wait for the second. */
  private waiting: QueuedEvent[] = [];

  constructor(private readonly core: ClientCore) {}

  playTo(time: number): void {
    const { queue, view } = this;
    for (let state = queue[0]; state; state = queue[0]) {
      const tick = state.events[state.played]?.tick ?? state.tick;
      if (tick > time) break;
      const first = state.played;
      while (state.events[state.played]?.tick === tick) state.played++;
      const events = state.events.slice(first, state.played);
      const reconciles = (queue[MAX_REPLAYS_A_FRAME]?.tick ?? Infinity) > time;
      if (tick < state.tick) this.playTick(tick, events, null, false);
      else this.playTick(tick, events, queue.shift()!, reconciles);
    }
    view.from = this.applied;
    view.to = queue[0]?.tick ?? this.applied;
    const fraction = view.to > view.from ? Math.max(0, time - view.from) / (view.to - view.from) : 0;
    // Rounded as it will be in an input, so that the server rewinds to the very same values.
    view.fraction = Math.floor(fraction * FRACTION_STEPS) / FRACTION_STEPS;
  }

  private playTick(tick: number, fresh: QueuedEvent[], state: QueuedState | null, reconciles: boolean): void {
    const { mirror, prediction, changes, requests, reporter } = this.core;
    const events = state ? this.takeWaiting().concat(fresh) : fresh.filter((event) => !this.putOff(event));
    const isResync = state?.baseline && this.applied > 0;
    if (state) this.applied = tick;
    for (const event of events) this.changeMembership(event);
    mirror.applyRows(tick, state?.changed ?? []);
    for (const event of events) if (holderOf(event) !== ON_ENTITY) this.applyToSyncable(event);
    mirror.relink();
    mirror.constructOwned(tick);
    if (reconciles) prediction.reconcile(tick);
    for (const event of events) this.announce(event);
    mirror.finishTick(tick);
    changes.report();
    for (const { kind, id, index, payload } of events) if (kind === REPLY) requests.settle(id!, index!, payload!);
    if (state?.baseline?.eventsLost) requests.rejectAll("lost", "its reply may have been lost in a resync");
    if (isResync) reporter.events.emit("resync", state.baseline);
  }

  /** A reply waits for its effects. An edit waits if prediction has edited too, since only a state brings a replay. */
  private putOff(event: QueuedEvent): boolean {
    const replica = event.track?.replica;
    const contested = event.kind === EDIT && replica && this.core.changes.edited.has(replica);
    if (event.kind === REPLY || contested) this.waiting.push(event);
    return event.kind === REPLY || Boolean(contested);
  }

  private takeWaiting(): QueuedEvent[] {
    const { waiting } = this;
    this.waiting = [];
    return waiting;
  }

  private changeMembership({ tick, kind, track, header }: QueuedEvent): void {
    const { mirror } = this.core;
    if (kind === SPAWN || kind === SHOW) mirror.show(track!, header!, tick);
    else if (kind === DESTROY || kind === HIDE) mirror.remove(track!.replica!);
    else if (kind === RELATE) mirror.relate(track!.replica!, header!);
    else if (kind === TELEPORT) track!.replica!.forecast?.motion?.skipEasing();
  }

  private applyToSyncable(event: QueuedEvent): void {
    const { changes, rpcs } = this.core;
    const replica = event.track!.replica!;
    const holder = holderOf(event);
    changes.touchSyncable(replica, holder);
    if (event.kind === RPC) return rpcs.receive(replica, event);
    const syncable = replica.syncables[holder];
    const replication = syncable && replicationOf(syncable);
    if (!replication) throw new WireError("an edit names no collection");
    replication.rollBack();
    replication.receive(BitReader.fromPayload(event.payload!));
  }

  private announce(event: QueuedEvent): void {
    const { mirror, rpcs } = this.core;
    const { kind, tick } = event;
    const replica = event.track?.replica;
    if (!replica) return;
    if (kind === SPAWN || kind === SHOW) mirror.announce(replica, kind === SPAWN ? "spawned" : "revealed", tick);
    else if (kind === DESTROY || kind === HIDE) mirror.dismiss(replica, kind === DESTROY ? "destroyed" : "hidden");
    else if (kind === RPC && holderOf(event) === ON_ENTITY) rpcs.receive(replica, event);
  }
}

function holderOf({ kind, track, index }: QueuedEvent): number {
  if (kind === EDIT) return index!;
  if (kind !== RPC) return ON_ENTITY;
  const rpc = track!.kind.type.rpcs[index!];
  if (!rpc) throw new WireError("an event names an RPC that the class does not have");
  return rpc.holder;
}
