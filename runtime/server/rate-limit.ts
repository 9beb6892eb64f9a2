/** For how many windows a backlog may take to arrive. */
const CREDIT_WINDOWS = 5;

/** Counts something in windows of ticks. */
export class RateLimit {
  private windowEnd: number = 0;
  private used: number = 0;
  private credit: number = 0;
  private creditUntil: number = 0;

  constructor(
    private readonly limit: number,
    private readonly windowTicks: number,
  ) {}

  /** Counts `amount`, and says whether the window is still within the limit. */
  allows(tick: number, amount: number): boolean {
    if (tick >= this.windowEnd) {
      this.windowEnd = tick + this.windowTicks;
      this.used = 0;
    }
    this.used += amount;
    if (this.used <= this.limit) return true;
    this.credit -= Math.min(amount, this.used - this.limit);
    return this.credit >= 0 && tick <= this.creditUntil;
  }

  /** Lets in, for a short while, what would have been allowed in this many windows. */
  allowBacklog(tick: number, windows: number): void {
    this.credit = Math.max(tick <= this.creditUntil ? this.credit : 0, this.limit * windows);
    this.creditUntil = tick + CREDIT_WINDOWS * this.windowTicks;
  }
}
