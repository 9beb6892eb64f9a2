const MAX_STRETCH = 0.1;
/** A larger error is a stall, a pause or a new route, which steering would take too long to make up. */
export const SNAP_SECONDS = 0.25;

/** How far a clock that is `error` ticks behind its target moves while `elapsed` ticks pass. */
export function steer(elapsed: number, error: number): number {
  const correction = Math.min(Math.abs(error), elapsed * Math.min(MAX_STRETCH, Math.abs(error) / 4));
  return elapsed + Math.sign(error) * correction;
}

/** Follows a noisy series of times: its mean, and the mean distance from one sample to the next. */
export class Estimate {
  mean: number = 0;
  jitter: number = 0;
  last: number = 0;
  private count: number = 0;
  /** How many of the samples the mean rests on. */
  private meanCount: number = 0;

  constructor(
    /** How many samples the averages span. */
    private readonly span: number,
    /** A larger step is a stall or a new route, not jitter. */
    private readonly maxStep: number,
  ) {}

  /** The sample stands for `weight` of the usual ones, so that the mean spans the same time at any rate. */
  add(sample: number, weight: number = 1): void {
    if (this.meanCount > 0) {
      const step = Math.min(Math.abs(sample - this.last), this.maxStep);
      this.jitter += (step - this.jitter) / Math.min(this.count, 2 * this.span);
    }
    this.mean += (sample - this.mean) / Math.min(++this.meanCount, Math.max(1, this.span / weight));
    this.count++;
    this.last = sample;
  }

  /** The next sample starts a new mean, and its step is no jitter. */
  relearn(): void {
    this.meanCount = 0;
  }

  snapTo(mean: number): void {
    this.mean = mean;
  }
}
