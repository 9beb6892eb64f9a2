/** The spells in which one direction of a link loses everything. Their times are drawn as far ahead as is asked. */
export class Outages {
  /** In order. The last is later than any time that has been asked about. */
  private readonly starts: number[];

  constructor(
    /** The share of the time that they take, above 0 and below 1. */
    readonly share: number,
    readonly lengthMs: number,
    private readonly random: () => number,
    nowMs: number,
  ) {
    this.starts = [nowMs + this.gapMs()];
  }

  /** `atMs` is `nowMs` or later. */
  cover(atMs: number, nowMs: number): boolean {
    const { starts, lengthMs } = this;
    while (starts.at(-1)! <= atMs) starts.push(starts.at(-1)! + lengthMs + this.gapMs());
    while (starts[0]! + lengthMs <= nowMs) starts.shift();
    return starts.some((startMs) => startMs <= atMs && atMs < startMs + lengthMs);
  }

  private gapMs(): number {
    return (-Math.log(1 - this.random()) * this.lengthMs * (1 - this.share)) / this.share;
  }
}
