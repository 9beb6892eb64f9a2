/** Rows of unrounded numbers, two words for each, which an entity's owner gets beside the quantized row. */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { RowLayout, Rows } from "../../store/rows.js";

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);
const single = new Float32Array(1);
const singleWord = new Int32Array(single.buffer);

export class ExactRows implements RowLayout {
  readonly size: number;
  readonly blobs: readonly number[] = [];
  /** What `store` takes and `load` fills. */
  readonly values: Float64Array;
  private readonly words: Int32Array;

  constructor(count: number) {
    this.size = count * 2;
    this.values = new Float64Array(count);
    this.words = new Int32Array(this.values.buffer);
  }

  store({ words }: Rows, at: number): void {
    for (let i = 0; i < this.size; i++) words[at + i] = this.words[i]!;
  }

  /** Whether row `at` holds what `store` would put there. */
  isStored({ words }: Rows, at: number): boolean {
    for (let i = 0; i < this.size; i++) if (words[at + i] !== this.words[i]) return false;
    return true;
  }

  load(rows: Rows, at: number): Float64Array {
    for (let i = 0; i < this.size; i++) this.words[i] = rows.words[at + i]!;
    return this.values;
  }

  /** Reads what `writeExact` wrote. */
  read(input: BitReader, { words }: Rows, to: number, base: number): void {
    for (let i = 0; i < this.size; i += 2) {
      if (!input.readBoolean()) {
        doubleWords[0] = base < 0 ? 0 : words[base + i]!;
        doubleWords[1] = base < 0 ? 0 : words[base + i + 1]!;
      } else if (input.readBoolean()) {
        singleWord[0] = input.readBits(32);
        double[0] = single[0]!;
      } else {
        doubleWords[0] = input.readBits(32);
        doubleWords[1] = input.readBits(32);
      }
      words[to + i] = doubleWords[0]!;
      words[to + i + 1] = doubleWords[1]!;
    }
  }
}

/** For each number: whether it differs from row `base` (or from zero, for -1), and if so in 32 or 64 bits. */
export function writeExact(out: BitWriter, { size }: RowLayout, { words }: Rows, now: number, base: number): void {
  for (let i = 0; i < size; i += 2) {
    const low = (doubleWords[0] = words[now + i]!);
    const high = (doubleWords[1] = words[now + i + 1]!);
    const changed = base < 0 ? (low | high) !== 0 : low !== words[base + i] || high !== words[base + i + 1];
    out.writeBoolean(changed);
    if (!changed) continue;
    single[0] = double[0]!;
    const fits = single[0] === double[0];
    out.writeBoolean(fits);
    out.writeBits(fits ? singleWord[0]! : low, 32);
    if (!fits) out.writeBits(high, 32);
  }
}
