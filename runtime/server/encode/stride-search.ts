import { LONG_AGO_MS } from "../settings.js";
import type { QueueGauge } from "./queue-gauge.js";

/** The calm that must come before a shorter stride is tried. */
const CALM_MS = 600;
/** How long a stride that has failed is left alone: at first, and when it fails again within its trial. */
const FIRST_REST_MS = 2000;
const LONG_REST_MS = 8000;
const TRIAL_MS = 5000;
/** Loss is what limits a data channel, so while it lasts the full rate is left alone for this much longer. */
const LOSSY_REST_MS = 30_000;

/** Searches for the shortest stride that a link carries. */
export class StrideSearch {
  /** One state in this many is sent. Players with the same stride get the same states, and so share bases. */
  stride: number = 1;
  changedAtMs: number = LONG_AGO_MS;
  private formerStride: number = 1;
  /** By stride, for those that have failed. */
  private readonly restsUntilMs: number[] = [];
  /** Since when the queue has neither grown nor drained, and what the gauge said then. */
  private calm: { readonly sinceMs: number; readonly queueMs: number; readonly floorMs: number } | null = null;

  constructor(private readonly maxStride: number) {}

  /** `needed` is a stride that is known to be the least that the link can carry. */
  lengthen(needed: number, nowMs: number): void {
    const { stride, formerStride } = this;
    const hasFailedTrial = formerStride > stride && nowMs - this.changedAtMs < TRIAL_MS;
    this.restsUntilMs[stride] = nowMs + (hasFailedTrial ? LONG_REST_MS : FIRST_REST_MS);
    const wanted = Math.max(hasFailedTrial ? formerStride : 1.3 * stride, needed);
    this.change(Math.min(Math.ceil(wanted), this.maxStride), nowMs);
  }

  /** Takes a reading that shows no long queue. */
  tryShortening({ queueMs, floorMs, noiseMs }: QueueGauge, nowMs: number, isLossy: boolean): void {
    const { stride, calm } = this;
    if (stride === 1) return;
    const next = Math.floor(0.8 * stride);
    if (!calm || queueMs > calm.queueMs + noiseMs || floorMs < calm.floorMs - noiseMs) {
      this.calm = { sinceMs: nowMs, queueMs, floorMs };
    } else if (nowMs - calm.sinceMs > CALM_MS && !this.isResting(next, nowMs, isLossy)) this.change(next, nowMs);
  }

  /** Takes a reading that shows the link to be full. */
  endCalm(): void {
    this.calm = null;
  }

  /** What a lossy link carries changes from second to second, so there only the full rate is left alone. */
  private isResting(stride: number, nowMs: number, isLossy: boolean): boolean {
    const untilMs = this.restsUntilMs[stride] ?? -Infinity;
    return isLossy ? stride === 1 && nowMs < untilMs + LOSSY_REST_MS : nowMs < untilMs;
  }

  private change(stride: number, nowMs: number): void {
    this.formerStride = this.stride;
    this.stride = stride;
    this.changedAtMs = nowMs;
    this.calm = null;
  }
}
