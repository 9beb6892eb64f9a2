import { changedAtOf, numberOfHead, previousOf } from "../../store/history.js";
import { type Rows, withRoom } from "../../store/rows.js";
import { BitWriter, bitsAt, splice } from "../../wire/bits/bit-writer.js";

/** The words that are kept for a history. */
const enum Kept {
  /** The stamps of its two newest versions. */
  ChangedAt,
  PreviousAt,
  Length,
  /** The body if it fits in a word, and otherwise its start in `bits`. */
  Body,
  Size,
}

/** Bodies are dropped all at once, when the long ones take this many bits for each history. */
const BITS_A_HISTORY = 256;

/**
 * Strangers' bodies for entities that have changed only once since the older base. Both bases then have the same row,
 * so the body is the same for each such pair of bases, in this state and in later ones.
 */
export class LoneChanges {
  private kept: Int32Array = new Int32Array(0);
  private readonly bits: BitWriter = new BitWriter();

  constructor(private readonly rows: Rows) {}

  /** For an entity that has changed after the base. Returns whether its body was known, and has been written. */
  write(out: BitWriter, head: number, older: number): boolean {
    const { kept } = this;
    const at = numberOfHead(head) * Kept.Size;
    if (at >= kept.length || kept[at + Kept.ChangedAt] !== changedAtOf(this.rows.heads, head)) return false;
    if (kept[at + Kept.PreviousAt]! > older) return false;
    const length = kept[at + Kept.Length]!;
    const body = kept[at + Kept.Body]!;
    if (length <= 32) out.writeBits(body, length);
    else splice(out, this.bits.words, body, body + length);
    return true;
  }

  /** Is offered a body that both bases had `row` for. It stands in `from`, from bit `start` to the end. */
  keep(head: number, row: number, from: BitWriter, start: number): void {
    const { rows, bits } = this;
    if (row !== previousOf(rows.heads, head)) return;
    const kept = (this.kept = withRoom(this.kept, rows.headCount * Kept.Size));
    if (bits.bitLength > rows.headCount * BITS_A_HISTORY) {
      bits.reset();
      kept.fill(0);
    }
    const at = numberOfHead(head) * Kept.Size;
    kept[at + Kept.ChangedAt] = changedAtOf(rows.heads, head);
    kept[at + Kept.PreviousAt] = rows.words[row - 1]!;
    const length = (kept[at + Kept.Length] = from.bitLength - start);
    kept[at + Kept.Body] = length <= 32 ? bitsAt(from.words, start, length) : bits.bitLength;
    if (length > 32) splice(bits, from.words, start, from.bitLength);
  }
}
