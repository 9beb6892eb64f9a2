/** The codes of a value that takes two words, low then high. `low` and `high` are always those of its default. */
import { doubleAt, packDouble, scratch } from "./bit-patterns.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { readNonZero, writeFlag, writeNonZero } from "./word-codes.js";

const WORD = 2 ** 32;

/** The short form of a small integer, or 0 if the value has none. */
function shortForm(words: Int32Array, at: number, isDouble: boolean): number {
  let integer = words[at]!;
  if (isDouble) {
    const value = doubleAt(words, at);
    integer = value | 0;
    if (!Object.is(integer, value)) return 0;
  } else if (words[at + 1] !== integer >> 31) return 0;
  const zigzag = (integer << 1) ^ (integer >> 31);
  return zigzag >>> 29 === 0 ? zigzag + 1 : 0;
}

function writeRaw(out: BitWriter, words: Int32Array, at: number): void {
  out.writeBits(words[at]!, 32);
  out.writeBits(words[at + 1]!, 32);
}

function readRaw(input: BitReader, words: Int32Array, at: number): void {
  words[at] = input.readBits(32);
  words[at + 1] = input.readBits(32);
}

function readShort(input: BitReader, words: Int32Array, at: number, isDouble: boolean): void {
  const zigzag = (readNonZero(input) - 1) | 0;
  const integer = (zigzag >>> 1) ^ ((zigzag << 31) >> 31);
  if (isDouble) packDouble(integer);
  words[at] = isDouble ? scratch[0]! : integer;
  words[at + 1] = isDouble ? scratch[1]! : integer >> 31;
}

function writePair(out: BitWriter, words: Int32Array, at: number, low: number, high: number, isDouble: boolean): void {
  const isDefault = words[at] === low && words[at + 1] === high;
  const short = shortForm(words, at, isDouble);
  if (writeFlag(out, !isDefault && short === 0)) writeRaw(out, words, at);
  else if (writeFlag(out, !isDefault)) writeNonZero(out, short);
}

function readPair(input: BitReader, words: Int32Array, at: number, low: number, high: number, isDouble: boolean): void {
  if (input.readBoolean()) return readRaw(input, words, at);
  if (input.readBoolean()) return readShort(input, words, at, isDouble);
  words[at] = low;
  words[at + 1] = high;
}

export function writeLong(out: BitWriter, words: Int32Array, at: number, low: number, high: number): void {
  writePair(out, words, at, low, high, false);
}

export function readLong(input: BitReader, words: Int32Array, at: number, low: number, high: number): void {
  readPair(input, words, at, low, high, false);
}

export function writeDouble(out: BitWriter, words: Int32Array, at: number, low: number, high: number): void {
  writePair(out, words, at, low, high, true);
}

export function readDouble(input: BitReader, words: Int32Array, at: number, low: number, high: number): void {
  readPair(input, words, at, low, high, true);
}

/** Leaves the guess in `scratch`. IEEE 754 fixes the result of each operation, so every engine makes the same one. */
function packGuess(words: Int32Array, base: number, older: number, slope: number): void {
  const from = doubleAt(words, base);
  const guess = from + (from - doubleAt(words, older)) * (slope / 256);
  packDouble(Number.isFinite(guess) ? guess : 0);
}

/** Writes a double that has changed: as the distance of its bit pattern from the guess's, or whole if that is shorter. */
export function writeDoubleChange(
  out: BitWriter,
  words: Int32Array,
  now: number,
  base: number,
  older: number,
  slope: number,
): void {
  packGuess(words, base, older, slope);
  const distance = (words[now + 1]! - scratch[1]!) * WORD + ((words[now]! >>> 0) - (scratch[0]! >>> 0));
  const size = Math.abs(distance);
  const upper = (size / WORD) | 0;
  const width = upper === 0 ? 32 - Math.clz32(size) : 64 - Math.clz32(upper);
  const short = shortForm(words, now, true);
  // Past 2^53 the distance is no longer exact.
  if (writeFlag(out, short === 0 && size >= 2 ** 53)) return writeRaw(out, words, now);
  if (writeFlag(out, short !== 0 && 7 + width >= 36 - Math.clz32(short))) return writeNonZero(out, short);
  out.writeBits((width << 1) | (distance < 0 ? 1 : 0), 7);
  out.writeBits(size | 0, Math.min(width, 32));
  if (width > 32) out.writeBits(upper, width - 32);
}

export function readDoubleChange(
  input: BitReader,
  words: Int32Array,
  to: number,
  base: number,
  older: number,
  slope: number,
): void {
  if (input.readBoolean()) return readRaw(input, words, to);
  if (input.readBoolean()) return readShort(input, words, to, true);
  packGuess(words, base, older, slope);
  const sign = input.readBoolean() ? -1 : 1;
  const width = input.readBits(6);
  const sum = (scratch[0]! >>> 0) + sign * (input.readBits(Math.min(width, 32)) >>> 0);
  words[to] = sum;
  words[to + 1] = scratch[1]! + sign * input.readBits(Math.max(width - 32, 0)) + Math.floor(sum / WORD);
}

export function copyPair(words: Int32Array, from: number, to: number): void {
  words[to] = words[from]!;
  words[to + 1] = words[from + 1]!;
}
