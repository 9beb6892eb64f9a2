import type { TickClock } from "../tick-clock.js";

/** A receiver of states, or anything else that a tick visits for one. */
export interface Sleeper {
  /** The first tick after the state of `tick` in which it needs a visit, provided that nothing happens. */
  needsVisitAt(tick: number): number;
}

export interface SilentReceiver extends Sleeper {
  /** Nothing has happened in the states up to `tick`, for which it has had no visit. */
  passTo(tick: number): void;
}

/**
 * Lets the ticks of a world in which nothing happens leave out all work for each player. In a process with many worlds,
 * fetching each player's objects from memory would be most of such a tick. The game's code and the capture still run.
 */
export class Doze {
  /** The first tick that must visit the players, or 0. */
  private until: number = 0;
  private startedAt: number = 0;
  /** The newest state that has passed without a visit. */
  private passedAt: number = 0;
  private receivers: readonly SilentReceiver[] = [];

  constructor(private readonly clock: Pick<TickClock, "slippedAt">) {}

  get isOn(): boolean {
    return this.until > 0;
  }

  /** Follows a state in which nothing has happened, and for which all have had their visit. */
  tryToStart(tick: number, receivers: readonly SilentReceiver[], others: readonly Sleeper[]): void {
    let until = receivers.length > 0 ? Infinity : 0;
    for (const each of receivers) if ((until = Math.min(until, each.needsVisitAt(tick))) <= tick + 1) return;
    for (const each of others) until = Math.min(until, each.needsVisitAt(tick));
    if (until <= tick + 1) return;
    this.until = until;
    this.startedAt = this.passedAt = tick;
    this.receivers = receivers;
  }

  /** Returns whether this tick needs no visits. Otherwise the doze ends. */
  passes(tick: number, isState: boolean, isStill: boolean): boolean {
    if (!isStill || tick >= this.until || this.clock.slippedAt > this.startedAt) this.end();
    else if (isState) this.passedAt = tick;
    return this.isOn;
  }

  /** Comes before anything that reads or changes what a visit would have kept up to date. */
  end(): void {
    if (this.until === 0) return;
    this.until = 0;
    for (const receiver of this.receivers) receiver.passTo(this.passedAt);
    this.receivers = [];
  }
}
