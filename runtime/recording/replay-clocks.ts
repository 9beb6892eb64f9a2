/** A live client's clocks steer by the arrival of states. These follow a replay instead, and give it its two turns. */
import type { ClientCore } from "../client/client-core.js";
import { LeadClock } from "../client/lead-clock.js";
import { PlaybackClock } from "../client/playback-clock.js";

export interface Timekeeper {
  /** In the server's ticks. */
  readonly time: number;
  /** The start of a frame, before local singletons are updated. `elapsed` is real time, in ticks. */
  moveTime(elapsed: number): void;
  /** Later in the frame, when states are applied. */
  playStates(): void;
}

export class ReplayLeadClock extends LeadClock {
  constructor(
    core: ClientCore,
    private readonly keeper: Timekeeper,
  ) {
    super(core);
    this.start();
  }

  override start(): void {
    this.time = this.keeper.time;
  }

  override advance(elapsed: number): void {
    this.keeper.moveTime(elapsed);
    this.time = this.keeper.time;
  }
}

export class ReplayPlaybackClock extends PlaybackClock {
  constructor(
    core: ClientCore,
    private readonly keeper: Timekeeper,
  ) {
    super(core);
    this.start();
  }

  override start(): void {
    this.time = this.keeper.time;
  }

  override advance(): void {
    this.time = this.keeper.time;
    this.keeper.playStates();
  }
}
