/** Views and rewinds blend with the same functions, so that a server sees what a player saw to the last bit. */
import { setQuaternion, unpackQuaternion, type Rotation } from "./quaternions.js";

const TURN = 2 * Math.PI;
const ends = new Float64Array(8);

/** Both ends are exact, and an end that is not finite does not leak into the other. */
export function blendLinear(from: number, to: number, fraction: number): number {
  if (fraction === 1) return to;
  return fraction === 0 || from === to ? from : from + (to - from) * fraction;
}

/** Turns the short way. The result is at least 0 and less than a full turn. */
export function blendAngle(from: number, to: number, fraction: number): number {
  const turn = to - from;
  const angle = fraction === 1 ? to : from + (turn - TURN * Math.round(turn / TURN)) * fraction;
  const wrapped = angle - TURN * Math.floor(angle / TURN);
  return wrapped >= 0 && wrapped < TURN ? wrapped : 0;
}

/** Blends the quaternions at `from` and `to` spherically, the short way, into one of unit length. */
export function blendQuaternion(
  target: Rotation,
  samples: Float64Array,
  from: number,
  to: number,
  fraction: number,
): void {
  let dot = 0;
  for (let i = 0; i < 4; i++) dot += samples[from + i]! * samples[to + i]!;
  let fromWeight = 1 - fraction;
  let toWeight = fraction;
  // Between nearly equal rotations the sines vanish, and a straight line is as good.
  if (Math.abs(dot) < 0.9999) {
    const angle = Math.acos(Math.abs(dot));
    fromWeight = Math.sin(fromWeight * angle);
    toWeight = Math.sin(toWeight * angle);
  }
  if (dot < 0) toWeight = -toWeight;
  let square = 0;
  for (let i = 0; i < 4; i++) {
    const part = samples[from + i]! * fromWeight + samples[to + i]! * toWeight;
    ends[i] = part;
    square += part * part;
  }
  for (let i = 0; i < 4; i++) ends[i]! /= Math.sqrt(square);
  setQuaternion(target, ends, 0);
}

export function rewindQuaternion(
  target: Rotation,
  words: Int32Array,
  from: number,
  to: number,
  bits: number,
  fraction: number,
): void {
  unpackQuaternion(words, from, bits, ends, 0);
  unpackQuaternion(words, to, bits, ends, 4);
  blendQuaternion(target, ends, 0, 4, fraction);
}
