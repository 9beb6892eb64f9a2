const WINDOW_MS = 1000;

/** How often something happens, over about the last second. */
export class RateMeter {
  /** When it last happened. */
  lastMs: number = 0;
  private startMs: number | null = null;
  private count: number = 0;
  /** That of the last whole window. */
  private rate: number = 0;

  note(nowMs: number): void {
    this.lastMs = nowMs;
    if (this.startMs === null) return void (this.startMs = nowMs);
    this.count++;
    if (nowMs - this.startMs < WINDOW_MS) return;
    this.rate = (1000 * this.count) / (nowMs - this.startMs);
    this.startMs = nowMs;
    this.count = 0;
  }

  perSecond(nowMs: number): number {
    if (nowMs - this.lastMs > 2 * WINDOW_MS) return 0;
    return this.rate || (1000 * this.count) / (nowMs - (this.startMs ?? 0)) || 0;
  }
}
