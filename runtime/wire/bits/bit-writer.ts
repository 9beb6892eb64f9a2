import { withRoom } from "../../store/rows.js";

const encoder = new TextEncoder();

/** Places in what has been written, as numbers of bits. A server finds by them what it must mask for one player. */
export interface Marks {
  /** Where each reference to an entity starts. */
  readonly ids: { readonly id: number; readonly at: number }[];
  /** Where each key and item of a collection ends. */
  readonly values: { readonly end: number; readonly isEntity: boolean }[];
}

/** Packs values into a growing buffer, lowest bit first. `BitReader` is its twin. */
export class BitWriter {
  /** The word that holds `bitLength` is zero from there up. Later words hold rubbish. */
  words: Int32Array;
  bitLength: number = 0;
  marks: Marks | null = null;
  private bytes: Uint8Array;

  constructor(capacityWords: number = 16) {
    this.words = new Int32Array(Math.max(capacityWords, 2));
    this.bytes = new Uint8Array(this.words.buffer);
  }

  get byteLength(): number {
    return (this.bitLength + 7) >>> 3;
  }

  reset(): this {
    this.bitLength = 0;
    this.words[0] = 0;
    return this;
  }

  /** Writes 0 to 32 bits. `value` must have no bit set above them. */
  writeBits(value: number, count: number): void {
    const index = this.bitLength >>> 5;
    const shift = this.bitLength & 31;
    if (index + 2 > this.words.length) this.grow(index + 2);
    const words = this.words;
    words[index]! |= value << shift;
    // Two shifts, because one of 32 would be taken as 0.
    words[index + 1] = (value >>> 1) >>> (31 - shift);
    this.bitLength += count;
  }

  writeBoolean(value: boolean): void {
    this.writeBits(value ? 1 : 0, 1);
  }

  /** Writes an integer below 2^32 - 1 as an Exp-Golomb code: 1 bit for 0, 3 for 1 and 2, 5 up to 6, and so on. */
  writeCount(value: number): void {
    const width = 31 - Math.clz32(value + 1);
    const rest = (value + 1) ^ (1 << width);
    if (width < 16) return this.writeBits(((rest << 1) | 1) << width, 2 * width + 1);
    this.writeBits(1 << width, width + 1);
    this.writeBits(rest, width);
  }

  /** Writes an integer of either sign, within 31 bits, in fewer bits the nearer it is to zero. */
  writeSigned(value: number): void {
    this.writeCount(((value << 1) ^ (value >> 31)) >>> 0);
  }

  writeBytes(value: Uint8Array): void {
    this.writeCount(value.length);
    this.writeEachByte(value);
  }

  writeEachByte(value: Uint8Array): void {
    let i = 0;
    for (; i + 4 <= value.length; i += 4) {
      this.writeBits(value[i]! | (value[i + 1]! << 8) | (value[i + 2]! << 16) | (value[i + 3]! << 24), 32);
    }
    for (; i < value.length; i++) this.writeBits(value[i]!, 8);
  }

  writeString(value: string): void {
    this.writeBytes(encoder.encode(value));
  }

  /** A copy of what has been written, padded with zeros to a whole byte. */
  toBytes(): Uint8Array {
    return this.bytes.slice(0, this.byteLength);
  }

  /** What has been written, without a copy. It is valid until the next write. */
  peekBytes(): Uint8Array {
    return this.bytes.subarray(0, this.byteLength);
  }

  /** A copy of what has been written, to be spliced later. */
  toPayload(): Payload {
    return { words: this.words.slice(0, (this.bitLength + 31) >>> 5), bitLength: this.bitLength };
  }

  grow(needed: number): void {
    this.words = withRoom(this.words, needed);
    this.bytes = new Uint8Array(this.words.buffer);
  }
}

// These three are no methods, since a bundler keeps every method of a class and most clients call none of them.

/** Appends the bits from `start` up to `end` of another writer's words. */
export function splice(out: BitWriter, source: Int32Array, start: number, end: number): void {
  if (end - start <= 32) return out.writeBits(bitsAt(source, start, end - start), end - start);
  // Once `out` is at the start of a word, each word is two shifts and one store.
  const head = -out.bitLength & 31;
  out.writeBits(bitsAt(source, start, head), head);
  const from = (start + head) >>> 5;
  const shift = (start + head) & 31;
  const count = (end - start - head) >>> 5;
  const to = out.bitLength >>> 5;
  if (to + count + 2 > out.words.length) out.grow(to + count + 2);
  const { words } = out;
  if (shift === 0) for (let i = 0; i < count; i++) words[to + i] = source[from + i]!;
  else
    for (let i = 0; i < count; i++) words[to + i] = (source[from + i]! >>> shift) | (source[from + i + 1]! << -shift);
  const tail = (end - start - head) & 31;
  words[to + count] = bitsAt(source, end - tail, tail);
  out.bitLength += count * 32 + tail;
}

/** Writes a payload behind its length, so that a reader can keep it for later or skip it. */
export function writePayload(out: BitWriter, payload: Payload): void {
  out.writeCount(payload.bitLength);
  splice(out, payload.words, 0, payload.bitLength);
}

/** Splices the spans from `first` up to `end`, each a start and an end. `source` has a spare word after the last. */
export function spliceAll(out: BitWriter, source: Int32Array, spans: Int32Array, first: number, end: number): void {
  let total = 0;
  for (let i = first; i < end; i++) total += spans[i * 2 + 1]! - spans[i * 2]!;
  let at = out.bitLength;
  if (((at + total) >>> 5) + 2 > out.words.length) out.grow(((at + total) >>> 5) + 2);
  const { words } = out;
  for (let i = first; i < end; i++) {
    const stop = spans[i * 2 + 1]!;
    for (let start = spans[i * 2]!; start < stop; start += 32) {
      const count = Math.min(stop - start, 32);
      const bits = (source[start >> 5]! >>> start) | ((source[(start >> 5) + 1]! << 1) << ~start);
      const value = bits & (-1 >>> -count);
      words[at >> 5]! |= value << at;
      words[(at >> 5) + 1] = (value >>> 1) >>> ~at;
      at = (at + count) | 0;
    }
  }
  out.bitLength = at;
}

/** Reads 0 to 32 bits, without looking past the last word that holds them. */
export function bitsAt(words: Int32Array, position: number, count: number): number {
  if (count === 0) return 0;
  // No branch, since a processor cannot foresee which bits span two words. If these do not, the mask drops the second part.
  const value = (words[position >>> 5]! >>> position) | (words[(position + count - 1) >>> 5]! << -position);
  return value & (-1 >>> -count);
}

/** Bits that are encoded once and copied into many packets. */
export interface Payload {
  readonly words: Int32Array;
  readonly bitLength: number;
}
