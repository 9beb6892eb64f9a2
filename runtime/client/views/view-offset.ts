import type { ViewCodec } from "../../world/schema/protocol.js";

const TURN = 2 * Math.PI;

/**
 * What is added to an entity's view to keep it where it was drawn. For a quaternion it is a rotation minus the
 * identity, so that every number fades to zero alike, whichever of its two signs the quaternion has.
 */
export class ViewOffset {
  private readonly size: number;
  private readonly numbers: Float64Array;
  private isZero: boolean = true;

  constructor(private readonly codec: ViewCodec) {
    this.size = codec.parts.length;
    this.numbers = new Float64Array(this.size);
  }

  clear(): void {
    this.isZero = true;
  }

  /** Becomes what leads from sample `from` to sample `to`. */
  span(from: Float64Array, to: Float64Array): void {
    const { numbers, codec } = this;
    for (let i = 0; i < this.size; i++) {
      if (codec.parts[i]![0] !== "quaternion") numbers[i] = distance(codec, i, from[i]!, to[i]!);
      else {
        numbers.set([-from[i]!, -from[i + 1]!, -from[i + 2]!, from[i + 3]!], i);
        rotate(numbers, i, to[i]!, to[i + 1]!, to[i + 2]!, to[i + 3]!);
        if (numbers[i + 3]! < 0) for (let n = i; n < i + 4; n++) numbers[n]! *= -1;
        numbers[(i += 3)]!--;
      }
    }
    for (let i = 0; i < this.size; i++) if (!Number.isFinite(numbers[i])) numbers[i] = 0;
    this.isZero = false;
  }

  /** The length of a field's part of it. Angles and rotations count in radians. */
  lengthFor(field: number): number {
    const { numbers, codec } = this;
    let square = 0;
    for (let i = 0; !this.isZero && i < this.size; i++) {
      const [kind, owner] = codec.parts[i]!;
      const sine = kind === "quaternion" && Math.hypot(numbers[i]!, numbers[++i]!, numbers[++i]!);
      const length = sine === false ? numbers[i]! : 2 * Math.atan2(sine, numbers[++i]! + 1);
      if (owner === field) square += length ** 2;
    }
    return Math.sqrt(square);
  }

  scale(factor: number): void {
    const { numbers } = this;
    if (this.isZero) return;
    this.isZero = true;
    for (let i = 0; i < this.size; i++) {
      if (Math.abs((numbers[i]! *= factor)) < 1e-9) numbers[i] = 0;
      else this.isZero = false;
    }
  }

  /** Adds it to the sample that starts at `at`. */
  addTo(samples: Float64Array, at: number): void {
    const { numbers, codec } = this;
    for (let i = 0; !this.isZero && i < this.size; i++) {
      if (codec.parts[i]![0] !== "quaternion") samples[at + i]! += numbers[i]!;
      else rotate(samples, at + i, numbers[i]!, numbers[++i]!, numbers[++i]!, numbers[++i]! + 1);
    }
  }
}

/** Writes to `out` the one sample that lies between the two of `samples`. */
export function blendSamples(codec: ViewCodec, samples: Float64Array, fraction: number, out: Float64Array): void {
  const size = codec.parts.length;
  for (let i = 0, sign = 1, end = 0; i < size; i++) {
    if (i >= end) {
      let dot = 0;
      if (codec.parts[i]![0] === "quaternion")
        for (end = i; end < i + 4; end++) dot += samples[end]! * samples[size + end]!;
      sign = dot < 0 ? -1 : 1;
    }
    out[i] = samples[i]! + distance(codec, i, samples[i]!, sign * samples[size + i]!) * fraction;
  }
}

function distance(codec: ViewCodec, part: number, from: number, to: number): number {
  return to - from - (codec.parts[part]![0] === "angle" ? Math.round((to - from) / TURN) * TURN : 0);
}

/** Turns the quaternion at `at` by another, and gives it a length of one. */
function rotate(numbers: Float64Array, at: number, x: number, y: number, z: number, w: number): void {
  const qx = numbers[at]!;
  const qy = numbers[at + 1]!;
  const qz = numbers[at + 2]!;
  const qw = numbers[at + 3]!;
  const length = Math.sqrt((x * x + y * y + z * z + w * w) * (qx * qx + qy * qy + qz * qz + qw * qw)) || 1;
  numbers[at] = (w * qx + x * qw + y * qz - z * qy) / length;
  numbers[at + 1] = (w * qy - x * qz + y * qw + z * qx) / length;
  numbers[at + 2] = (w * qz + x * qy - y * qx + z * qw) / length;
  numbers[at + 3] = (w * qw - x * qx - y * qy - z * qz) / length;
}
