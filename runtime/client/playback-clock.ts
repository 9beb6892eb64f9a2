import type { ClientCore } from "./client-core.js";

/** For how long after a loss the margins allow for more. */
const LOSS_MEMORY_SECONDS = 10;
const MAX_STRETCH = 0.1;

/** How far a clock that is `error` ticks behind its target moves while `elapsed` ticks pass. */
export function steer(elapsed: number, error: number): number {
  const correction = Math.min(Math.abs(error), elapsed * Math.min(MAX_STRETCH, Math.abs(error) / 4));
  return elapsed + Math.sign(error) * correction;
}

/** Follows a noisy series of times: its mean, and the mean distance from one sample to the next. */
export class Estimate {
  mean: number = 0;
  jitter: number = 0;
  private last: number = 0;
  private count: number = 0;

  constructor(
    /** How many samples the averages span. */
    private readonly span: number,
    /** A larger step is a stall or a new route, not jitter. */
    private readonly maxStep: number,
  ) {}

  add(sample: number): void {
    if (this.count > 0) {
      const step = Math.min(Math.abs(sample - this.last), this.maxStep);
      this.jitter += (step - this.jitter) / Math.min(this.count, 2 * this.span);
    }
    this.mean += (sample - this.mean) / Math.min(++this.count, this.span);
    this.last = sample;
  }
}

/** The time, in ticks, at which remote entities are shown. */
export class PlaybackClock {
  time: number = 0;
  /** Local time minus tick, for the states that arrive. */
  readonly arrivals: Estimate;
  /** The share of states that never came, or came too late to use. */
  loss: number = 0;
  private lossyUntil: number = -Infinity;

  constructor(private readonly core: ClientCore) {
    const { tickRate, sendEvery } = core.welcome;
    this.arrivals = new Estimate(Math.max(8, tickRate / sendEvery), tickRate / 4);
  }

  get lossy(): boolean {
    return this.core.localTime < this.lossyUntil;
  }

  get delay(): number {
    const { tickRate, sendEvery } = this.core.welcome;
    return sendEvery * (this.lossy ? 2 : 1) + 1.5 * this.arrivals.jitter + 0.025 * tickRate;
  }

  noteLoss(): void {
    this.lossyUntil = this.core.localTime + LOSS_MEMORY_SECONDS * this.core.welcome.tickRate;
  }

  noteState(tick: number, missed: number): void {
    this.arrivals.add(this.core.localTime - tick);
    this.loss = (1 - (1 - this.loss) * 0.99 ** missed) * 0.99;
    if (missed > 0) this.noteLoss();
  }

  start(tick: number): void {
    this.time = tick - this.delay;
  }

  advance(elapsed: number, newest: number): void {
    const target = this.core.localTime - this.arrivals.mean - this.delay;
    this.time = Math.min(this.time + steer(elapsed, target - elapsed - this.time), newest);
    this.jumpIfFarBehind(newest);
  }

  /** Returns whether it jumped. */
  jumpIfFarBehind(newest: number): boolean {
    if (newest - this.delay - this.time <= this.core.welcome.tickRate) return false;
    this.time = newest - this.delay;
    this.arrivals.mean = this.core.localTime - newest;
    return true;
  }
}
