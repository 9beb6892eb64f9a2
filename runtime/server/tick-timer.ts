import type { Settings } from "./settings.js";

/** Says when ticks are due. Each time is counted from one origin, so rounding never adds up to drift. */
export class TickTimer {
  private readonly periodMs: number;
  private readonly maxBurst: number;
  private originMs: number | null = null;
  /** Ticks that have come due since the origin, run or skipped. */
  private counted: number = 0;
  private lastTickMs: number = 0;
  private dueMs: number | null = null;

  constructor(private readonly settings: Settings) {
    this.periodMs = 1000 / settings.tickRate;
    this.maxBurst = Math.max(1, settings.ticksIn(settings.limits.maxCatchUpMs));
  }

  /** Calls `step` for each tick that is due, and returns how many it had to skip. The first call starts the clock. */
  runDue(step: () => void): number {
    const now = this.settings.clock.now();
    this.originMs ??= now;
    // The allowance keeps a tick that is due exactly now from being put off by a rounding error.
    const total = Math.floor((now - this.originMs) / this.periodMs + 1e-6);
    const skipped = Math.max(0, total - this.counted - this.maxBurst);
    this.counted += skipped;
    while (this.counted < total) {
      this.dueMs = this.originMs + ++this.counted * this.periodMs;
      step();
    }
    return skipped;
  }

  get msUntilNextTick(): number {
    return Math.max(0, this.originMs! + (this.counted + 1) * this.periodMs - this.settings.clock.now());
  }

  startTick(): void {
    this.lastTickMs = this.dueMs ?? this.settings.clock.now();
    this.dueMs = null;
  }

  /** How far the clock is from the last tick towards the next, from 0 to 1. */
  get fraction(): number {
    return Math.min(1, Math.max(0, (this.settings.clock.now() - this.lastTickMs) / this.periodMs));
  }
}
