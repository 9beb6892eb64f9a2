import type { Entity } from "../../world/entity.js";
import type { ViewCodec } from "../../world/schema/protocol.js";

/** A correction has faded to a tenth after about this long. */
const EASE_SECONDS = 0.2;

/** The interpolated fields of an owned entity at its last two predicted ticks, and the correction being eased out. */
export class Motion {
  private readonly size: number;
  private readonly samples: Float64Array;
  private readonly offsets: Float64Array;
  private readonly before: Float64Array;
  /** Where each quaternion starts in a sample. */
  private readonly quaternions: number[];
  private hasSamples: boolean = false;
  private jumped: boolean = false;
  private eases: boolean = false;

  constructor(
    private readonly codec: ViewCodec,
    private readonly entity: Entity,
  ) {
    this.size = codec.parts.length;
    this.samples = new Float64Array(this.size * 2);
    this.offsets = new Float64Array(this.size);
    this.before = new Float64Array(this.size);
    this.quaternions = codec.parts
      .flatMap(([kind], i) => (kind === "quaternion" ? i : []))
      .filter((_, n) => n % 4 === 0);
  }

  /** Says that the move to the next sample is not to be blended, and that the next correction is not to be eased. */
  jump(): void {
    this.jumped = true;
    this.eases = false;
    this.offsets.fill(0);
  }

  /** Forgets the samples, for an entity that a replay spawns again. */
  restart(): void {
    this.hasSamples = false;
  }

  /** Takes the entity's values at the end of a tick. */
  sample(): void {
    const { samples, size } = this;
    samples.copyWithin(0, size);
    this.codec.sampleEntity(this.entity, samples, size);
    if (this.jumped || !this.hasSamples) samples.copyWithin(0, size);
    this.hasSamples = true;
    this.jumped = false;
  }

  startCorrection(fraction: number): void {
    for (let i = 0; i < this.size; i++) this.before[i] = this.valueAt(i, fraction);
  }

  /** Keeps what is on screen where it was, by an offset that then fades. */
  finishCorrection(fraction: number): void {
    for (const start of this.quaternions) this.matchSign(start, fraction);
    for (let i = 0; this.eases && i < this.size; i++) {
      const offset = this.offsets[i]! + this.distance(i, this.valueAt(i, fraction), this.before[i]!);
      this.offsets[i] = Number.isFinite(offset) ? offset : 0;
    }
    this.eases = true;
  }

  fade(seconds: number): void {
    const factor = 0.1 ** (seconds / EASE_SECONDS);
    for (let i = 0; i < this.size; i++)
      this.offsets[i] = Math.abs(this.offsets[i]!) < 1e-9 ? 0 : this.offsets[i]! * factor;
  }

  /** Writes the two samples that a view blends. */
  copyTo(out: Float64Array): void {
    const { size, samples, offsets, quaternions } = this;
    if (!this.hasSamples) this.sample();
    for (let i = 0; i < size * 2; i++) out[i] = samples[i]! + offsets[i % size]!;
    for (let n = 0; n < quaternions.length * 2; n++) {
      const i = quaternions[n >> 1]! + (n & 1) * size;
      const length = Math.sqrt(out[i]! ** 2 + out[i + 1]! ** 2 + out[i + 2]! ** 2 + out[i + 3]! ** 2) || 1;
      for (let part = 0; part < 4; part++) out[i + part]! /= length;
    }
  }

  /** A quaternion and its negative are one rotation. Easing from the farther of the two would spin the view round. */
  private matchSign(start: number, fraction: number): void {
    let dot = 0;
    for (let i = start; i < start + 4; i++) dot += this.before[i]! * this.valueAt(i, fraction);
    for (let i = start; dot < 0 && i < start + 4; i++) {
      this.before[i]! *= -1;
      this.offsets[i]! *= -1;
    }
  }

  private valueAt(index: number, fraction: number): number {
    const from = this.samples[index]!;
    return from + this.distance(index, from, this.samples[this.size + index]!) * fraction;
  }

  private distance(index: number, from: number, to: number): number {
    const turns = this.codec.parts[index]![0] === "angle" ? Math.round((to - from) / (2 * Math.PI)) : 0;
    return to - from - turns * 2 * Math.PI;
  }
}
