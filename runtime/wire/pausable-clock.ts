import type { Clock } from "./link.js";

/** Another clock, without the time for which this one was paused. */
export class PausableClock implements Clock {
  private pausedAtMs: number | null = null;
  private skippedMs: number = 0;

  constructor(private readonly source: Clock) {}

  get isPaused(): boolean {
    return this.pausedAtMs !== null;
  }

  now(): number {
    return this.pausedAtMs ?? this.source.now() - this.skippedMs;
  }

  setPaused(isPaused: boolean): void {
    const nowMs = this.now();
    if (this.isPaused) this.skippedMs = this.source.now() - nowMs;
    this.pausedAtMs = isPaused ? nowMs : null;
  }
}
