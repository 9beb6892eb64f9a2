import type { Clock } from "../../wire/link.js";
import { PausableClock } from "../../wire/pausable-clock.js";
import { SNAP_SECONDS } from "./steering.js";

/** A longer gap between frames is the client's own freeze, and is not held against the server. */
export const MAX_FRAME_MS = 250;

/** The game's clock, held to its promise: a step back counts as no time at all. */
export class LocalClock {
  /** As of the last `read`. */
  nowMs: number = -Infinity;
  /** When the last frame started. */
  frameMs: number = 0;
  /** It stands still while a local server does. */
  readonly pausable: PausableClock;
  private offsetMs: number = 0;
  private leaptAtMs: number = -Infinity;

  constructor(readonly source: Clock) {
    this.pausable = new PausableClock(source);
  }

  read(): number {
    const sourceMs = this.pausable.now();
    this.offsetMs = Math.max(this.offsetMs, this.nowMs - sourceMs);
    const nowMs = sourceMs + this.offsetMs;
    if (nowMs - this.nowMs > SNAP_SECONDS * 1000) this.leaptAtMs = nowMs;
    return (this.nowMs = nowMs);
  }

  /** Whether two readings of the last second were far apart: the page froze, or the clock jumped. */
  get hasLeapt(): boolean {
    return this.nowMs - this.leaptAtMs < 1000;
  }

  /** As of the last `read`. */
  get isFrameless(): boolean {
    return this.nowMs - this.frameMs > MAX_FRAME_MS;
  }

  /** Returns the milliseconds since the frame before. */
  startFrame(): number {
    const before = this.frameMs;
    this.frameMs = this.read();
    return Math.max(0, this.frameMs - before);
  }

  /** The last reading in ticks. */
  ticksAt(tickRate: number): number {
    return (this.nowMs * tickRate) / 1000;
  }
}
