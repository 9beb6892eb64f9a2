import type { BitWriter } from "../../wire/bits/bit-writer.js";

/** Small enough for the allocator to reuse its memory, where a larger one would get fresh pages each time. */
const SLAB_BYTES = 64 * 1024;
/** Up to this many words, a loop costs less than a view to copy from. */
const MAX_LOOPED_WORDS = 64;

/** Cuts messages from larger buffers, since a buffer for each costs more. None is reused, because a link may keep it. */
export class Slab {
  private buffer: ArrayBuffer = new ArrayBuffer(0);
  private words: Int32Array = new Int32Array(0);
  private room: number = 0;
  /** A multiple of 4. */
  private used: number = 0;

  copy(bytes: Uint8Array): Uint8Array {
    const copy = this.take(bytes.length);
    copy.set(bytes);
    return copy;
  }

  copyWritten(out: BitWriter): Uint8Array {
    const count = (out.bitLength + 31) >>> 5;
    if (count > MAX_LOOPED_WORDS) return this.copy(out.peekBytes());
    const copy = this.take(out.byteLength);
    const { words } = this;
    for (let i = 0, at = (this.used >>> 2) - count; i < count; i++) words[at + i] = out.words[i]!;
    return copy;
  }

  /** Returns zeros. */
  readonly take = (bytes: number): Uint8Array => {
    const padded = (bytes + 3) & ~3;
    if (padded > this.room - this.used) {
      this.buffer = new ArrayBuffer((this.room = Math.max(padded, SLAB_BYTES)));
      this.words = new Int32Array(this.buffer);
      this.used = 0;
    }
    this.used += padded;
    return new Uint8Array(this.buffer, this.used - padded, bytes);
  };
}
