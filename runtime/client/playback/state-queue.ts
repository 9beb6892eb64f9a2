import type { Payload } from "../../wire/bits/bit-writer.js";
import type { Feedback } from "../../wire/messages/delta.js";
import { EDIT, RPC, type Relations } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import { MAX_FRACTION_BITS, fractionBits } from "../../wire/messages/view-time.js";
import { WireError } from "../../wire/wire-error.js";
import type { Kind } from "../../world/schema/kinds.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { PlaybackPosition, Track, TrackedKind } from "../entities/track.js";

/** An event that waits for playback to reach its tick. Which members it has depends on its kind. */
export interface QueuedEvent<K extends TrackedKind = Kind> {
  readonly tick: number;
  readonly kind: number;
  /** Missing from a reply. */
  readonly track?: Track<K>;
  /** Of a record, or of a new owner and parent. */
  readonly header?: RecordHeader | Relations;
  /** The RPC, the collection, or a reply's outcome. */
  readonly index?: number;
  readonly payload?: Payload;
  /** The request that a reply answers. */
  readonly id?: number;
}

/** A state that has been decoded and waits for playback. */
export interface QueuedState<K extends TrackedKind = Kind> {
  readonly tick: number;
  readonly events: QueuedEvent<K>[];
  readonly changed: Track<K>[];
  readonly feedback: Feedback | null;
  /** Null for a delta. */
  readonly baseline: { readonly eventsLost: boolean } | null;
}

/** A state of a silence, in which nothing has changed. */
export function emptyState(tick: number): QueuedState {
  return { tick, events: [], changed: [], feedback: null, baseline: null };
}

export function isEmpty({ events, changed, baseline }: QueuedState): boolean {
  return events.length + changed.length === 0 && !baseline;
}

/** One tick's share of a state. */
export interface DueTick {
  readonly events: readonly QueuedEvent[];
  /** Null for a tick before the state's own. */
  readonly state: QueuedState | null;
}

/** The syncable that an event changes, or `ON_ENTITY`. */
export function holderOf({ kind, track, index }: QueuedEvent): number {
  if (kind === EDIT) {
    if (!track!.kind.type.syncables[index!]) throw new WireError("an edit names no collection");
    return index!;
  }
  if (kind !== RPC) return ON_ENTITY;
  const rpc = track!.kind.type.rpcs[index!];
  if (!rpc) throw new WireError("an event names an RPC that the class does not have");
  return rpc.holder;
}

/** An entity's RPC, which unlike a syncable's changes nothing that is replicated. */
export function isEntityCall(event: QueuedEvent): boolean {
  return event.kind === RPC && holderOf(event) === ON_ENTITY;
}

/**
 * The states that wait for playback, and which of their ticks are due.
 *
 * Fields come only with a state. So the ticks before it wait for it, and a frame never shows part of a tick.
 */
export class StateQueue implements PlaybackPosition {
  applied: number = 0;
  readonly view = { from: 0, to: 0, fraction: 0 };
  readonly states: QueuedState[] = [];
  /** How many events of the first state have been taken. */
  private taken: number = 0;

  /** The newest state that playback has passed without its having been sent. */
  private passed: number = 0;

  /** `sendsViews` says whether inputs carry the view. */
  constructor(
    private readonly sendsViews: boolean,
    private readonly sendEvery: number,
  ) {}

  get tick(): number {
    return Math.max(this.applied, this.passed);
  }

  get eventCount(): number {
    let count = 0;
    for (let i = 0; i < this.states.length; i++) count += this.states[i]!.events.length;
    return count;
  }

  add(state: QueuedState): void {
    this.states.push(state);
  }

  clear(): void {
    this.states.length = this.taken = 0;
  }

  /** Leaves out the events that have not been taken and are not wanted. */
  keepEvents(isWanted: (event: QueuedEvent) => boolean): void {
    for (const [index, { events }] of this.states.entries()) {
      for (const event of events.splice(index === 0 ? this.taken : 0)) if (isWanted(event)) events.push(event);
    }
  }

  /** The next tick that is due at `time`. Without one, it moves the view to that time. */
  take(time: number): DueTick | null {
    const state = this.states[0];
    if (!state || state.tick > time) return this.moveView(time);
    const tick = state.events[this.taken]?.tick ?? state.tick;
    let end = this.taken;
    while (state.events[end]?.tick === tick) end++;
    const events = state.events.slice(this.taken, end);
    this.taken = tick < state.tick ? end : 0;
    if (tick < state.tick) return { events, state: null };
    this.applied = tick;
    return { events, state: this.states.shift()! };
  }

  /** Moves `tick` on to `time`, if nothing changes until then. Returns whether it has moved. */
  passSilence(time: number): boolean {
    const tick = Math.floor(time / this.sendEvery) * this.sendEvery;
    const next = this.states[0];
    if (tick <= this.tick || (next && !isEmpty(next))) return false;
    this.passed = tick;
    return true;
  }

  /** Makes the first state's fields the applied ones while its earlier ticks play. Returns it, the first time. */
  advanceToState(): QueuedState | null {
    const state = this.states[0];
    if (!state || this.applied === state.tick) return null;
    this.applied = state.tick;
    return state;
  }

  private moveView(time: number): null {
    const { view } = this;
    view.from = this.applied;
    view.to = this.states[0]?.tick ?? this.applied;
    const fraction = view.to > view.from ? Math.max(0, time - view.from) / (view.to - view.from) : 0;
    // Rounded as it will be in an input, so that the server rewinds to the very same values.
    const steps = 1 << (this.sendsViews ? fractionBits(view.to - view.from) : MAX_FRACTION_BITS);
    view.fraction = Math.floor(fraction * steps) / steps;
    return null;
  }
}
