import type { Entity } from "../../world/entity.js";
import type { ViewCodec } from "../../world/schema/protocol.js";
import { ViewOffset, blendSamples } from "./view-offset.js";

/** A correction has faded to a tenth after about this long. */
const EASE_SECONDS = 0.2;

/** The interpolated fields of a predicted entity at its last two ticks, and the correction being eased out. */
export class Motion {
  /** How far the last replay moved the view. */
  readonly shift: ViewOffset;
  private readonly offset: ViewOffset;
  private readonly size: number;
  private readonly samples: Float64Array;
  private readonly before: Float64Array;
  private readonly now: Float64Array;
  /** The parts that were not drawn from here when the replay began. */
  private playedBack: number[] = [];
  private hasSamples: boolean = false;
  private jumped: boolean = false;
  private eases: boolean = false;

  constructor(
    private readonly codec: ViewCodec,
    private readonly entity: Entity,
    /** For an entity that is otherwise played back, whether prediction has written to a field. */
    private readonly isWritten: ((field: number) => boolean) | null,
  ) {
    this.size = codec.parts.length;
    this.samples = new Float64Array(this.size * 2);
    this.before = new Float64Array(this.size);
    this.now = new Float64Array(this.size);
    this.offset = new ViewOffset(codec);
    this.shift = new ViewOffset(codec);
  }

  /** Says that the move to the next sample is not to be blended, and that the next correction is not to be eased. */
  jump(): void {
    this.jumped = true;
    this.eases = false;
    this.offset.clear();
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
    const { codec, isWritten } = this;
    blendSamples(codec, this.samples, fraction, this.before);
    if (isWritten) this.playedBack = codec.parts.flatMap(([, field], part) => (isWritten(field) ? [] : part));
  }

  /** Keeps what is on screen where it was, by an offset that then fades. */
  finishCorrection(fraction: number): void {
    const { before, now, offset } = this;
    blendSamples(this.codec, this.samples, fraction, now);
    for (const part of this.playedBack) before[part] = now[part]!;
    this.shift.span(now, before);
    offset.addTo(before, 0);
    if (this.eases) offset.span(now, before);
    this.eases = true;
  }

  fade(seconds: number): void {
    this.offset.scale(0.1 ** (seconds / EASE_SECONDS));
  }

  /** Writes the two samples that a view blends. With `isWritten`, `out` holds those of playback, and keeps the rest. */
  copyTo(out: Float64Array, time: { readonly fraction: number }): void {
    const { size, samples, codec, isWritten, now } = this;
    if (!this.hasSamples) this.sample();
    if (isWritten) {
      blendSamples(codec, samples, time.fraction, now);
      for (let i = 0; i < size; i++) if (isWritten(codec.parts[i]![1])) out[i] = out[size + i] = now[i]!;
    } else out.set(samples);
    this.offset.addTo(out, 0);
    this.offset.addTo(out, size);
  }
}
