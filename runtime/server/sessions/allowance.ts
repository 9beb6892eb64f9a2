import { REQUEST, messageType } from "../../wire/messages/message-type.js";
import { RateLimit } from "../rate-limit.js";
import type { ServerLimits, Settings } from "../settings.js";

/** A client that sends once in each window is not stalled. */
const MIN_SILENCE_MS = 1250;

/** What one client may send in a second. It outlives their links, or each reconnection would renew it. */
export class Allowance {
  private readonly messages: RateLimit;
  private readonly bytes: RateLimit;
  private readonly requests: RateLimit;
  private heardMs: number | null = null;
  private expectsBacklog: boolean = false;

  constructor(private readonly settings: Settings) {
    const { limits, tickRate } = settings;
    this.messages = new RateLimit(limits.maxMessagesPerSecond, tickRate);
    this.bytes = new RateLimit(limits.maxBytesPerSecond, tickRate);
    this.requests = new RateLimit(limits.maxRequestsPerSecond, tickRate);
  }

  /** A new link brings the requests that had none, however short the break was. */
  expectBacklog(): void {
    this.expectsBacklog = true;
  }

  /** Inputs cannot wait as requests do, so what their values cost counts as bytes. Returns whether those are allowed. */
  allowsCost(cost: number, message: Uint8Array, tick: number): boolean {
    return cost <= message.length || this.bytes.allows(tick, cost - message.length);
  }

  /** Counts a message, and returns the limit that it passes, if any. */
  charge(message: Uint8Array, tick: number, nowMs: number): keyof ServerLimits | null {
    const { maxMessageBytes, timeoutMs } = this.settings.limits;
    const silentMs = nowMs - (this.heardMs ?? nowMs);
    this.heardMs = nowMs;
    // After a pause of the server's or a stall of the link, all that the client sent meanwhile comes at once.
    if (silentMs > MIN_SILENCE_MS || this.expectsBacklog) {
      this.expectsBacklog = false;
      const seconds = Math.min(silentMs, timeoutMs) / 1000;
      for (const limit of [this.messages, this.bytes, this.requests]) limit.allowBacklog(tick, seconds);
    }
    if (message.length > maxMessageBytes) return "maxMessageBytes";
    if (!this.messages.allows(tick, 1)) return "maxMessagesPerSecond";
    if (!this.bytes.allows(tick, message.length)) return "maxBytesPerSecond";
    return messageType(message) === REQUEST && !this.requests.allows(tick, 1) ? "maxRequestsPerSecond" : null;
  }
}
