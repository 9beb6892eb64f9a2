import type { ClientCore } from "../client/client-core.js";
import type { QueuedEvent, QueuedState } from "../client/track.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { REPLY, RPC } from "../wire/messages/events.js";
import { TYPE_BITS } from "../wire/messages/message-type.js";
import { WireError } from "../wire/wire-error.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { Contents, Keyframe, Opening } from "./contents.js";

/** Feeds a recording's states to a client's reader and playback. Times are in the server's ticks. */
export class Reel {
  bytesRead: number = 0;
  /** The index of the next delta. */
  private next: number = 0;
  private readonly answers: WeakSet<QueuedEvent> = new WeakSet();

  constructor(
    private readonly core: ClientCore,
    private readonly contents: Contents,
    private readonly opening: Opening,
  ) {}

  get firstTick(): number {
    return this.opening.tick;
  }

  get lastTick(): number {
    return this.tickAfter(this.contents.deltas.length);
  }

  /** Whether a keyframe is a shorter way to `time` than the deltas that come next. */
  hasShortcutTo(time: number): boolean {
    return (this.keyframeFor(time)?.after ?? 0) > this.next;
  }

  /** Gives a client that has no states the newest baseline up to `time`. */
  startNear(time: number): void {
    const keyframe = this.keyframeFor(time);
    this.next = keyframe?.after ?? 0;
    const { message } = keyframe ?? this.opening;
    const state = this.core.reader.readBaseline(message);
    this.enqueue(state, message, state.events.slice(0, state.events.length - (keyframe ? 0 : this.opening.calls)));
  }

  /** Plays up to `time`, and reads the state after it for views to blend towards. RPCs up to `skipTo` do not run. */
  playTo(time: number, skipTo: number): void {
    const { reader, playback, session } = this.core;
    while (session.status === "connected") {
      for (const state of playback.queue) this.dropCalls(state, skipTo);
      if (reader.newest > time || this.next === this.contents.deltas.length) return playback.playTo(time);
      // One state at a time, since the reader keeps only so much of the past.
      playback.playTo(reader.newest);
      if (session.status === "connected") this.readDelta();
    }
  }

  private readDelta(): void {
    const { answers, message } = this.contents.deltas[this.next++]!;
    const input = BitReader.fromBytes(message);
    input.readBits(TYPE_BITS);
    const state = this.core.reader.readDelta(input);
    this.enqueue(state, message, state?.events.slice(state.events.length - answers) ?? []);
  }

  private enqueue(state: QueuedState | null, message: Uint8Array, answers: readonly QueuedEvent[]): void {
    if (state?.tick !== this.tickAfter(this.next)) throw new WireError("a state of the recording is out of order");
    for (const event of answers) this.answers.add(event);
    this.bytesRead += message.length;
    this.core.playback.queue.push(state);
  }

  /**
   * The RPCs of syncables and of `onSyncRequested` carry state, so they always run. Replies never do, or one might
   * settle a request of this client's that has the same number.
   */
  private dropCalls({ events, played }: QueuedState, skipTo: number): void {
    let count = played;
    for (let i = played; i < events.length; i++) {
      const event = events[i]!;
      const isCall = event.kind === RPC && event.track!.kind.type.rpcs[event.index!]?.holder === ON_ENTITY;
      const isSkipped = isCall && event.tick <= skipTo && !this.answers.has(event);
      if (!isSkipped && event.kind !== REPLY) events[count++] = event;
    }
    events.length = count;
  }

  private keyframeFor(time: number): Keyframe | undefined {
    return this.contents.keyframes.findLast(({ after }) => this.tickAfter(after) <= time);
  }

  private tickAfter(deltas: number): number {
    return this.opening.tick + deltas * this.contents.header.sendEvery;
  }
}
