import { type QueuedEvent, type QueuedState, isEntityCall } from "../client/playback/state-queue.js";
import type { ReplayParts } from "../client/tool-access.js";
import { REPLY } from "../wire/messages/events.js";
import { WireError } from "../wire/wire-error.js";
import type { Contents, Keyframe, Opening } from "./contents.js";

export interface DecodedState {
  readonly state: QueuedState | null;
  /** How many of its last events stand for the recorded ones that `tail` counted. */
  readonly tail: number;
}

/** Takes recorded messages through a client's reader. `tail` counts some of a message's last events. */
export interface StateDecoder {
  readBaseline(message: Uint8Array, tail: number): DecodedState;
  readDelta(message: Uint8Array, tail: number): DecodedState;
}

/** Feeds a recording's states to a client's reader and playback. Times are in the server's ticks. */
export class Reel {
  bytesRead: number = 0;
  /** The index of the next delta. */
  private next: number = 0;
  private readonly answers: WeakSet<QueuedEvent> = new WeakSet();
  /** Set by `startNear`. */
  private parts!: ReplayParts;
  private decoder!: StateDecoder;

  constructor(
    private readonly contents: Contents,
    private readonly opening: Opening,
    private readonly decoderFor: (reader: ReplayParts["reader"]) => StateDecoder,
    /** False once a callback has closed the client. */
    private readonly isPlaying: () => boolean,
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
  startNear(time: number, parts: ReplayParts): void {
    const keyframe = this.keyframeFor(time);
    this.parts = parts;
    this.decoder = this.decoderFor(parts.reader);
    this.next = keyframe?.after ?? 0;
    const { message } = keyframe ?? this.opening;
    const { state, tail } = this.decoder.readBaseline(message, keyframe ? 0 : this.opening.calls);
    this.enqueue(state, message, state?.events.slice(0, state.events.length - tail) ?? []);
  }

  /** Runs the client's local singletons up to `time`. */
  tickTo(time: number, seconds: number): void {
    this.parts.prediction.advance(time, this.parts.reader.newest, seconds);
  }

  /** Plays up to `time`, and reads the state after it for views to blend towards. RPCs up to `skipTo` do not run. */
  playTo(time: number, skipTo: number): void {
    const { reader, queue, playback } = this.parts;
    while (this.isPlaying()) {
      queue.keepEvents((event) => this.isWanted(event, skipTo));
      if (reader.newest > time || this.next === this.contents.deltas.length) return playback.playTo(time);
      // One state at a time, since the reader keeps only so much of the past.
      playback.playTo(reader.newest);
      if (this.isPlaying()) this.readDelta();
    }
  }

  private readDelta(): void {
    const { answers, message } = this.contents.deltas[this.next++]!;
    const { state, tail } = this.decoder.readDelta(message, answers);
    this.enqueue(state, message, state?.events.slice(state.events.length - tail) ?? []);
  }

  private enqueue(state: QueuedState | null, message: Uint8Array, answers: readonly QueuedEvent[]): void {
    if (state?.tick !== this.tickAfter(this.next)) throw new WireError("a state of the recording is out of order");
    for (const event of answers) this.answers.add(event);
    this.bytesRead += message.length;
    this.parts.queue.add(state);
  }

  /**
   * The RPCs of syncables and of `onSyncRequested` carry state, so they always run. Replies never do, or one might
   * settle a request of this client's that has the same number.
   */
  private isWanted(event: QueuedEvent, skipTo: number): boolean {
    return event.kind !== REPLY && !(event.tick <= skipTo && isEntityCall(event) && !this.answers.has(event));
  }

  private keyframeFor(time: number): Keyframe | undefined {
    return this.contents.keyframes.findLast(({ after }) => this.tickAfter(after) <= time);
  }

  private tickAfter(deltas: number): number {
    return this.opening.tick + deltas * this.contents.header.sendEvery;
  }
}
