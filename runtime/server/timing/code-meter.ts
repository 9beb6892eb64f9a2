import type { Clock } from "../../wire/link.js";
import type { Meter } from "../../world/reporter.js";

/** A part of the game's code, and its share of a slow tick. */
export interface SlowTickCause {
  /** An entity class, such as `Soldier`, or a local's hook, such as `Physics.update()`. */
  readonly name: string;
  readonly durationMs: number;
}

/** Shares out the time of one tick among the game's classes and locals. */
export class CodeMeter implements Meter {
  private readonly spentMs: Map<string, number> = new Map();
  private running: string | null = null;
  private sinceMs: number = 0;

  constructor(private readonly clock: Clock) {}

  charge(name: string | null): string | null {
    const { running, spentMs } = this;
    // Entities of one class often follow each other, and a whole run of them needs only two readings.
    if (name === running) return running;
    const nowMs = this.clock.now();
    if (running !== null && nowMs > this.sinceMs)
      spentMs.set(running, (spentMs.get(running) ?? 0) + nowMs - this.sinceMs);
    this.running = name;
    this.sinceMs = nowMs;
    return running;
  }

  /** Slowest first. */
  causes(): SlowTickCause[] {
    return [...this.spentMs]
      .map(([name, durationMs]) => ({ name, durationMs }))
      .sort((a, b) => b.durationMs - a.durationMs);
  }
}
