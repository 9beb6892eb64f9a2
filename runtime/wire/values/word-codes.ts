/**
 * The codes of a value that takes one word of a row. docs/wire-values.md lays them out bit by bit.
 * A word is unsigned on the wire and signed in a row, so all arithmetic here is modulo 2^32.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

export function checkWord(word: number, last: number): number {
  if (word >>> 0 > last) throw new WireError("a value is outside its declared range");
  return word;
}

export function writeWord(out: BitWriter, word: number, initial: number, bits: number): void {
  if (word === initial) return out.writeBits(0, 1);
  if (bits < 31) return out.writeBits((word << 1) | 1, bits + 1);
  out.writeBits(1, 1);
  out.writeBits(word, bits);
}

export function readWord(input: BitReader, initial: number, bits: number): number {
  return input.readBits(1) === 0 ? initial : input.readBits(bits);
}

/** Writes a word other than zero as the place of its highest bit and the bits below that. */
export function writeNonZero(out: BitWriter, word: number): void {
  const place = 31 - Math.clz32(word);
  out.writeBits(place, 5);
  out.writeBits(word ^ (1 << place), place);
}

export function readNonZero(input: BitReader): number {
  const place = input.readBits(5);
  return (1 << place) | input.readBits(place);
}

export function writeId(out: BitWriter, id: number): void {
  if (id !== 0) out.marks?.ids.push({ id, at: out.bitLength });
  if (writeFlag(out, id !== 0)) writeNonZero(out, id);
}

export function readId(input: BitReader): number {
  return input.readBits(1) === 0 ? 0 : readNonZero(input);
}

export function writeFlag(out: BitWriter, flag: boolean): boolean {
  out.writeBits(flag ? 1 : 0, 1);
  return flag;
}

/**
 * How far past its base a value is guessed to be, given the `step` that took it there. A step above `limit` is a jump,
 * which says nothing of the next. An overflow costs only bits, because both sides make the same guess.
 */
export function lead(step: number, slope: number, limit: number): number {
  return step > limit || step < -limit ? 0 : (Math.imul(step, slope) + 128) >> 8;
}

/** The bits of a miss in a tiny block (`small` is 0) or a small one (`small` is 1). */
export function nearLength(miss: number, small: number): number {
  return small === 0 ? 1 + (miss & 1) : 3;
}

/** The miss at the low end of `code`. In a tiny block, a 0 stands alone and a 1 has a sign after it. */
export function nearMiss(code: number, small: number): number {
  return small === 0 ? ((code << 30) >> 30) & ((code << 31) >> 31) : (code << 29) >> 29;
}

/** The bits that state the width of a distance. A distance too wide for them would cost more than the whole word. */
function widthBits(bits: number): number {
  return bits > 19 ? 5 : bits > 10 ? 4 : 3;
}

/**
 * Writes a number in a general block. Its likeliest case takes the one-bit prefix: a distance if it was moving, and
 * "unchanged" if it was not.
 */
export function writeNumber(
  out: BitWriter,
  word: number,
  base: number,
  ahead: number,
  miss: number,
  bits: number,
): void {
  if (word === base) return ahead === 0 ? out.writeBits(0, 1) : out.writeBits(0b01, 2);
  const distance = (miss << 1) ^ (miss >> 31);
  const width = 32 - Math.clz32(distance);
  const rest = width === 0 ? 0 : width - 1;
  const prefix = ahead === 0 ? 2 : 1;
  const header = prefix + widthBits(bits);
  if (width >> (header - prefix) === 0 && header + rest <= 2 + bits) {
    const start = (width << prefix) | (prefix - 1);
    if (header + rest < 31) return out.writeBits(start | ((distance & ~(1 << rest)) << header), header + rest);
    out.writeBits(start, header);
    out.writeBits(distance & ~(1 << rest), rest);
  } else if (bits < 29) out.writeBits((word << 2) | 0b11, bits + 2);
  else {
    out.writeBits(0b11, 2);
    out.writeBits(word, bits);
  }
}

export function readNumber(input: BitReader, base: number, ahead: number, bits: number): number {
  const code = input.peek();
  const prefix = 1 + (code & 1);
  const isWhole = (code & 0b11) === 0b11;
  if (isWhole || prefix === (ahead === 0 ? 1 : 2)) {
    input.skip(prefix);
    return isWhole ? input.readBits(bits) : base;
  }
  const header = prefix + widthBits(bits);
  const width = (code & ((1 << header) - 1)) >> prefix;
  input.skip(header);
  const distance = width === 0 ? 0 : (1 << (width - 1)) | input.readBits(width - 1);
  return (base + ahead + ((distance >>> 1) ^ ((distance << 31) >> 31))) | 0;
}
