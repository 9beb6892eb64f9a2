/** What becomes of a value that does not fit its declared type. Generated code calls these off its fast path. */
import type { Guard } from "./guard.js";
import { limitOf } from "../limits.js";

const SINGLE_MAX = 3.4028234663852886e38;
const ROUNDING_NOISE = 1e-9;
const LONG_MAX = 0x7fffffffffffffffn;

export function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

export function misfit<T>(guard: Guard, place: string, value: unknown, expected: string, replacement: T): T {
  guard.misfit(place, value, expected);
  return replacement;
}

export function clamp(value: unknown, min: number, max: number, initial: number): number {
  if (typeof value !== "number" || value !== value) return initial;
  return value < min ? min : value > max ? max : value;
}

export function numberOr(value: unknown, initial: number): number {
  return typeof value === "number" ? value : initial;
}

export function finiteOr(value: unknown, initial: number): number {
  return Number.isFinite(value) ? (value as number) : initial;
}

/** For a number that may not be from `min` to `max`. */
export function fitRange(
  guard: Guard,
  place: string,
  value: unknown,
  min: number,
  max: number,
  initial: number,
): number {
  const fitted = clamp(value, min, max, initial);
  // Arithmetic that means to land on an end can miss it in the last digits, which is nothing to warn about.
  if (typeof value === "number" && Math.abs(value - fitted) < ROUNDING_NOISE) return fitted;
  return misfit(guard, place, value, `from ${min} to ${max}`, fitted);
}

/** The same for a range whose ends are the words 0 and `last`. `initial` and the result are words. */
export function fitWord(
  guard: Guard,
  place: string,
  value: unknown,
  min: number,
  max: number,
  last: number,
  initial: number,
): number {
  const fitted = fitRange(guard, place, value, min, max, NaN);
  return fitted !== fitted ? initial : (value as number) < min ? 0 : last | 0;
}

/** `fitWord` for the whole range of an `i32`. */
export function fitSigned(guard: Guard, place: string, value: unknown, initial: number): number {
  return fitWord(guard, place, value, -0x80000000, 0x7fffffff, 0xffffffff, initial);
}

/** For anything but a whole number from 0 to `max`. A fraction within the range rounds, and is no misfit. */
export function fitUnsigned(guard: Guard, place: string, value: unknown, max: number, initial: number): number {
  return (fitRange(guard, place, value, 0, max, initial) + 0.5) | 0;
}

/** For an `f32` without a range. A finite number stays finite. */
export function fitSingle(guard: Guard, place: string, value: unknown, initial: number): number {
  if (typeof value === "number" && (Math.abs(value) <= SINGLE_MAX || !Number.isFinite(value))) return value;
  return fitRange(guard, place, value, -SINGLE_MAX, SINGLE_MAX, initial);
}

export function fitLong(guard: Guard, place: string, value: unknown, initial: bigint): bigint {
  if (typeof value !== "bigint") return misfit(guard, place, value, "a bigint", initial);
  if (value <= LONG_MAX && value >= ~LONG_MAX) return value;
  return misfit(guard, place, value, "within 64 bits", value < 0n ? ~LONG_MAX : LONG_MAX);
}

export function fitItems<T>(guard: Guard, place: string, value: readonly T[], declared: number): readonly T[] {
  if (!Array.isArray(value as unknown)) return misfit(guard, place, value, "an array", []);
  const maxItems = limitOf(declared, guard.isToServer);
  if (value.length <= maxItems) return value;
  return misfit(guard, place, value, `at most ${maxItems} items`, value.slice(0, maxItems));
}

export function enumWord(
  guard: Guard,
  place: string,
  value: unknown,
  values: readonly unknown[],
  initial: number,
): number {
  const index = values.indexOf(value);
  if (index >= 0) return index;
  return misfit(guard, place, value, `one of ${values.map((one) => JSON.stringify(one)).join(", ")}`, initial);
}

export function idWord(guard: Guard, place: string, value: { readonly id: number } | null): number {
  const id = value?.id;
  if (typeof id !== "number") return misfit(guard, place, value, "an entity", 0);
  return guard.isForeign?.(place, value!) ? 0 : id | 0;
}
