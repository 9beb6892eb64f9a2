import type { ViewCodec } from "../../world/schema/protocol.js";
import { ViewOffset } from "./view-offset.js";

/** Eases one entity's view from the playback clock to the predicted one, or back. */
export class Handover {
  private readonly offset: ViewOffset;
  /** From 0 to 1. */
  private progress: number = 0;

  constructor(
    codec: ViewCodec,
    /** What was drawn on the old clock. Null once the new clock has values to compare with it. */
    public before: Float64Array | null,
    /** The tick of what was drawn when it began. */
    readonly since: number,
    private readonly seconds: number,
  ) {
    this.offset = new ViewOffset(codec);
  }

  settle(now: Float64Array): void {
    this.offset.span(now, this.before!);
    this.before = null;
  }

  /** Returns whether any of it is left. */
  fade(seconds: number): boolean {
    const left = shareLeft(this.progress);
    this.progress += seconds / this.seconds;
    this.offset.scale(shareLeft(this.progress) / left);
    return this.progress < 1;
  }

  /** Moves the two samples of the new clock. */
  applyTo(samples: Float64Array, size: number): void {
    for (let at = 0; at <= size; at += size) {
      if (this.before) samples.set(this.before, at);
      else this.offset.addTo(samples, at);
    }
  }
}

/** Flat at both ends, so that the speed on screen has no jump either. */
function shareLeft(progress: number): number {
  return (1 - progress) ** 2 * (1 + 2 * progress);
}
