/** release: its digits as a string, which is empty for none */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

function isRelease(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** For the option `name`. */
export function checkRelease(name: string, value: number | undefined): number | null {
  if (value === undefined || isRelease(value)) return value ?? null;
  throw new RangeError(`${name} must be a whole number of at least 0, but is the ${typeof value} ${value}.`);
}

export function writeRelease(out: BitWriter, release: number | null | undefined): void {
  out.writeString(`${release ?? ""}`);
}

export function readRelease(input: BitReader): number | null {
  const digits = input.readString(16);
  if (digits && !isRelease(+digits)) throw new WireError("a release is not a whole number");
  return digits ? +digits : null;
}
