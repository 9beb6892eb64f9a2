const WINDOW_MS = 1000;

/** How often something happens, over about the last second. */
export class RateMeter {
  /** When it last happened. */
  lastMs: number | null = null;
  private startMs: number = 0;
  private count: number = 0;
  /** That of the last whole window. */
  private rate: number = 0;

  note(nowMs: number): void {
    if (this.lastMs === null) this.startMs = nowMs;
    else this.count++;
    this.lastMs = nowMs;
    if (nowMs - this.startMs < WINDOW_MS) return;
    this.rate = (1000 * this.count) / (nowMs - this.startMs);
    this.startMs = nowMs;
    this.count = 0;
  }

  /** Takes it to have happened at this rate until now. */
  assume(rate: number, nowMs: number): void {
    this.rate = rate;
    this.startMs = this.lastMs = nowMs;
    this.count = 0;
  }

  perSecond(nowMs: number): number {
    if (this.lastMs === null || nowMs - this.lastMs > 2 * WINDOW_MS) return 0;
    return this.rate || (1000 * this.count) / Math.max(1, this.lastMs - this.startMs);
  }
}
