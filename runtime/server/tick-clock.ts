import type { Settings } from "./settings.js";

/** Ticks are signed 32-bit numbers in histories and on the wire, and a client's inputs run ahead of them. */
export const LAST_TICK = 2 ** 31 - 2 ** 17;

const MAX_WAIT_MS = 250;
const MIN_SLIP_MS = 50;

/** Counts ticks, and says when they are due. Each time is counted from one origin, so rounding never adds up. */
export class TickClock {
  /** The tick that is running, or the last that ran. */
  tick: number = 0;
  /** The tick that a change belongs to: the running one until step 4 has closed it, and then the next. */
  openTick: number = 1;
  /** The last tick that came so long after the one before that the clocks of clients are now ahead. */
  slippedAt: number = 0;
  private readonly periodMs: number;
  private readonly maxBurst: number;
  private originMs: number | null = null;
  /** Ticks that have come due since the origin, run or skipped. */
  private counted: number = 0;
  private readMs: number = -Infinity;
  private lastTickMs: number = 0;
  private dueMs: number | null = null;
  private sliceMs: number = Infinity;

  constructor(private readonly settings: Settings) {
    this.periodMs = 1000 / settings.tickRate;
    this.maxBurst = Math.max(1, settings.ticksIn(settings.limits.maxCatchUpMs));
  }

  /** The newest tick that has been closed with a state. */
  get lastState(): number {
    return this.openTick - 1 - ((this.openTick - 1) % this.settings.sendEvery);
  }

  get msUntilNextTick(): number {
    return Math.max(0, this.originMs! + (this.counted + 1) * this.periodMs - this.settings.clock.now());
  }

  /** The tick, with the fraction of the way to the next that the clock has gone at `nowMs`. */
  timeAt(nowMs: number): number {
    return this.tick + Math.min(1, Math.max(0, (nowMs - this.lastTickMs) / this.periodMs));
  }

  /** Calls `step` for each tick that is due, and returns how many it had to skip. The first call starts the clock. */
  runDue(step: () => void): number {
    const now = this.settings.clock.now();
    this.originMs ??= now;
    // A clock that is set far back takes the origin with it, or no tick would run until it had caught up.
    if (this.readMs - now > MAX_WAIT_MS) this.originMs -= this.readMs - now;
    this.readMs = now;
    // The allowance keeps a tick that is due exactly now from being put off by a rounding error.
    const total = Math.floor((now - this.originMs) / this.periodMs + 1e-6);
    const skipped = Math.max(0, total - this.counted - this.maxBurst);
    this.counted += skipped;
    while (this.counted < total) {
      this.dueMs = this.originMs + ++this.counted * this.periodMs;
      step();
      if (this.counted < total && this.settings.clock.now() - now >= this.sliceMs) break;
    }
    return skipped;
  }

  /** While `target` updates, no further tick starts once `sliceMs` have passed. The rest stay due. */
  updateWithin(sliceMs: number, target: { update(): number }): number {
    this.sliceMs = sliceMs;
    try {
      return target.update();
    } finally {
      this.sliceMs = Infinity;
    }
  }

  /** Goes on from the last tick of a saved world. */
  resume(tick: number): void {
    this.tick = tick;
    this.closeTick();
  }

  startTick(): void {
    this.openTick = ++this.tick;
    const tickMs = this.dueMs ?? this.settings.clock.now();
    if (tickMs - this.lastTickMs > this.periodMs + MIN_SLIP_MS) this.slippedAt = this.tick;
    this.lastTickMs = tickMs;
    this.dueMs = null;
  }

  closeTick(): void {
    this.openTick = this.tick + 1;
  }
}
