import type { Settings } from "./settings.js";

/** Counts something in windows of ticks. Time that the server does not run opens no new window. */
export class RateLimit {
  private windowStart: number = -Infinity;
  private used: number = 0;

  constructor(
    private readonly limit: number,
    private readonly windowTicks: number,
  ) {}

  /** Counts `amount`, and says whether the window is still within the limit. */
  allows(tick: number, amount: number): boolean {
    if (tick - this.windowStart >= this.windowTicks) {
      this.windowStart = tick;
      this.used = 0;
    }
    this.used += amount;
    return this.used <= this.limit;
  }
}

/** What one client may send in a second. */
export class Allowance {
  readonly messages: RateLimit;
  readonly bytes: RateLimit;
  readonly requests: RateLimit;

  constructor({ limits, tickRate }: Settings) {
    this.messages = new RateLimit(limits.maxMessagesPerSecond, tickRate);
    this.bytes = new RateLimit(limits.maxBytesPerSecond, tickRate);
    this.requests = new RateLimit(limits.maxRequestsPerSecond, tickRate);
  }
}
