/** Floats and bigints as the words of their bit patterns. */
import type { BitReader } from "../bits/bit-reader.js";
import { WireError } from "../wire-error.js";

/** Carries the words of one value from the function that makes them to the next statement, without allocating. */
export const scratch: Int32Array = new Int32Array(4);
const singles = new Float32Array(scratch.buffer);
const doubles = new Float64Array(scratch.buffer);
const longs = new BigInt64Array(scratch.buffer);

// Every NaN gets one pattern: engines are free to vary it, which would look like a change.
const SINGLE_NAN = 0x7fc00000;
const DOUBLE_NAN_HIGH = 0x7ff80000;

export function singleWord(value: number): number {
  singles[0] = value;
  return value === value ? scratch[0]! : SINGLE_NAN;
}

export function singleOf(word: number): number {
  scratch[0] = word;
  return singles[0]!;
}

/** Leaves the low and the high word in `scratch`. */
export function packDouble(value: number): void {
  doubles[0] = value;
  if (value === value) return;
  scratch[0] = 0;
  scratch[1] = DOUBLE_NAN_HIGH;
}

export function doubleAt(words: Int32Array, at: number): number {
  scratch[0] = words[at]!;
  scratch[1] = words[at + 1]!;
  return doubles[0]!;
}

/** Leaves the low and the high word in `scratch`. */
export function packLong(value: bigint): void {
  longs[0] = value;
}

export function longAt(words: Int32Array, at: number): bigint {
  scratch[0] = words[at]!;
  scratch[1] = words[at + 1]!;
  return longs[0]!;
}

function refuseFloat(value: number): never {
  throw new WireError(`a value of ${value} is outside its declared range`);
}

/** Without a range, any pattern passes unless it comes from a client. */
export function checkSingle(input: BitReader, word: number, min?: number, max?: number): number {
  const value = singleOf(word);
  const fits = min === undefined ? !input.untrusted || Number.isFinite(value) : value >= min && value <= max!;
  return fits ? word : refuseFloat(value);
}

export function checkDouble(input: BitReader, words: Int32Array, at: number, min?: number, max?: number): void {
  const value = doubleAt(words, at);
  if (min === undefined ? input.untrusted && !Number.isFinite(value) : !(value >= min && value <= max!)) {
    refuseFloat(value);
  }
}
