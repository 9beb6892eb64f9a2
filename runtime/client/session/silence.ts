/** Outside a silence that it has announced, a server sends at least one message a second. It answers as soon if asked. */
export const UNUSUAL_MS = 1500;
/** What comes sooner than this after waking may have arrived before the link died. */
const STALE_MS = 1000;

/** How long the server has said nothing, not counting the time for which the client itself stood still. */
export class Silence {
  private silentMs: number = 0;
  private countedToMs: number = 0;
  /** Set from the page's waking until the link has shown that it is alive. */
  private wokeMs: number | null = null;

  /** A link has ended, or a new one is being opened. */
  restart(nowMs: number): void {
    this.silentMs = 0;
    this.countedToMs = nowMs;
    this.wokeMs = null;
  }

  /** A message has come. */
  end(nowMs: number): void {
    this.silentMs = 0;
    if (this.wokeMs !== null && nowMs - this.wokeMs > STALE_MS) this.wokeMs = null;
  }

  count(nowMs: number, maxStepMs: number): void {
    this.silentMs += Math.min(nowMs - this.countedToMs, maxStepMs);
    this.countedToMs = nowMs;
  }

  /** A socket often dies unannounced while its page sleeps, so it now gets little time to show that it has not. */
  wake(nowMs: number): void {
    if (this.wokeMs === null) this.silentMs = 0;
    this.wokeMs = nowMs;
  }

  exceeds(limitMs: number): boolean {
    return this.silentMs > limitMs;
  }

  get hasWoken(): boolean {
    return this.wokeMs !== null;
  }

  get isDeadAfterWaking(): boolean {
    return this.hasWoken && this.exceeds(UNUSUAL_MS);
  }
}
