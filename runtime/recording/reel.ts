import { type QueuedEvent, isEntityCall } from "../client/playback/state-queue.js";
import type { ReplayParts } from "../client/tool-access.js";
import type { DecodedState } from "../decoding/decoded-state.js";
import { StateFeeder } from "../decoding/state-feeder.js";
import { REPLY } from "../wire/messages/events.js";
import type { Kind } from "../world/schema/kinds.js";
import type { Footage, FootageEvent } from "./footage.js";

/** Feeds the states of a file or a clip to a client's playback. Times are in the server's ticks. */
export class Reel {
  /** All three are set by `startNear`. */
  private parts!: ReplayParts;
  private feeder!: StateFeeder;
  private states!: Iterator<DecodedState, void>;

  constructor(
    private readonly footage: Footage,
    private readonly kinds: readonly Kind[],
    /** False once a callback has closed the client. */
    private readonly isPlaying: () => boolean,
  ) {}

  private get newest(): number {
    return this.parts.reader.newest;
  }

  /** Whether a keyframe is a shorter way to `time` than the states that come next. */
  hasShortcutTo(time: number): boolean {
    return this.footage.startFor(time) > this.newest;
  }

  /** Gives a client that has no states the newest one up to `time` that stands alone. */
  startNear(time: number, parts: ReplayParts): void {
    this.parts = parts;
    this.feeder = new StateFeeder(this.kinds, parts.entities.store.rows, this.footage.settings.tickRate);
    this.states = this.footage.statesFrom(this.footage.startFor(time));
    this.feed();
  }

  /** Runs the client's local singletons up to `time`. */
  tickTo(time: number, seconds: number): void {
    this.parts.prediction.advance(time, this.newest, seconds);
  }

  /** Plays up to `time`, and queues the state after it for views to blend towards. RPCs up to `skipTo` do not run. */
  playTo(time: number, skipTo: number): void {
    const { queue, playback } = this.parts;
    while (this.isPlaying()) {
      queue.keepEvents((event) => isWanted(event, skipTo));
      const isLast = this.newest > time || this.newest === this.footage.lastTick;
      // One state at a time, since tracks keep only so much of the past.
      playback.playTo(isLast ? time : this.newest);
      if (isLast || !this.isPlaying()) return;
      this.feed();
    }
  }

  private feed(): void {
    const { queue, reader } = this.parts;
    const state = this.states.next().value!;
    queue.add(this.feeder.feed(state, queue.applied));
    reader.newest = state.tick;
  }
}

/** A reply never runs, or it might settle a request of this client's that has the same number. */
function isWanted(event: QueuedEvent & Pick<FootageEvent, "carriesState">, skipTo: number): boolean {
  return event.kind !== REPLY && (event.tick > skipTo || !isEntityCall(event) || event.carriesState === true);
}
