/** A rotation takes four words: which component is the largest, and the other three in order. */
import { scratch } from "./bit-patterns.js";
import { isObject } from "./fit.js";
import type { Guard } from "./guard.js";

export interface Rotation {
  x: number;
  y: number;
  z: number;
  w: number;
}

const parts = new Float64Array(4);

/** Whether a value can be scaled to unit length. */
function isRotation(value: Rotation | null | undefined): value is Rotation {
  if (!isObject(value)) return false;
  const { x, y, z, w } = value!;
  if (typeof x !== "number" || typeof y !== "number" || typeof z !== "number" || typeof w !== "number") return false;
  const square = x * x + y * y + z * z + w * w;
  return square > 1e-300 && square < Infinity;
}

/** The word of a component of zero. The components run from -1/sqrt(2) at word 0 to 1/sqrt(2) at twice this. */
function middleWord(bits: number): number {
  return (1 << (bits - 1)) - 1;
}

/** Copies the components as they are, or those of `initial` if they make no rotation. */
export function sampleQuaternion(
  value: Rotation | null | undefined,
  initial: Rotation,
  out: Float64Array,
  at: number,
): void {
  const source = isRotation(value) ? value : initial;
  out[at] = source.x;
  out[at + 1] = source.y;
  out[at + 2] = source.z;
  out[at + 3] = source.w;
}

export function setQuaternion(target: Rotation, values: Float64Array, at: number): Rotation {
  target.x = values[at]!;
  target.y = values[at + 1]!;
  target.z = values[at + 2]!;
  target.w = values[at + 3]!;
  return target;
}

/** Leaves the four words in `scratch`. */
export function packQuaternion(guard: Guard, place: string, value: Rotation, bits: number, initial: Rotation): void {
  if (!isRotation(value)) guard.misfit(place, value, "a quaternion of finite length above zero");
  sampleQuaternion(value, initial, parts, 0);
  let largest = 0;
  let square = 0;
  for (let i = 0; i < 4; i++) {
    square += parts[i]! * parts[i]!;
    if (Math.abs(parts[i]!) > Math.abs(parts[largest]!)) largest = i;
  }
  // q and -q are one rotation, so the sign that makes the largest component positive need not be sent.
  const middle = middleWord(bits);
  const scale = ((parts[largest]! < 0 ? -middle : middle) * Math.SQRT2) / Math.sqrt(square);
  scratch[0] = largest;
  for (let i = 0, word = 1; i < 4; i++) if (i !== largest) scratch[word++] = parts[i]! * scale + middle + 0.5;
}

/** Any words within their ranges give a quaternion of unit length. */
export function unpackQuaternion(words: Int32Array, from: number, bits: number, out: Float64Array, at: number): void {
  const largest = words[from]!;
  const middle = middleWord(bits);
  let square = 0;
  for (let i = 0, word = from + 1; i < 4; i++) {
    const part = i === largest ? 0 : ((words[word++]! - middle) / middle) * Math.SQRT1_2;
    out[at + i] = part;
    square += part * part;
  }
  if (square <= 1) out[at + largest] = Math.sqrt(1 - square);
  else for (let i = 0; i < 4; i++) out[at + i]! /= Math.sqrt(square);
}

export function applyQuaternion(target: Rotation, words: Int32Array, from: number, bits: number): Rotation {
  unpackQuaternion(words, from, bits, parts, 0);
  return setQuaternion(target, parts, 0);
}
