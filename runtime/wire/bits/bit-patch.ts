/**
 * Turns one string of bits into another. Each hunk is a 1 bit, a count of old bits to keep, a count to drop, and a payload
 * to insert. A 0 bit ends them, and keeps the rest.
 */
import type { BitReader } from "./bit-reader.js";
import { BitWriter, type Payload, bitsAt, splice } from "./bit-writer.js";

/** A hunk ends where this many bits agree. A new hunk would cost about as many. */
const AGREED_BITS = 48;
const STEP_BITS = 8;

export function samePayload(a: Payload, b: Payload): boolean {
  if (a.bitLength !== b.bitLength) return false;
  for (let i = 0; i * 32 < a.bitLength; i++) if (a.words[i] !== b.words[i]) return false;
  return true;
}

/** How many bits are equal from these two places on, up to `most`. */
function equalBits(now: Payload, at: number, base: Payload, from: number, most: number): number {
  const limit = Math.min(most, now.bitLength - at, base.bitLength - from);
  for (let done = 0; done < limit; done += 32) {
    const count = Math.min(32, limit - done);
    const differing = bitsAt(now.words, at + done, count) ^ bitsAt(base.words, from + done, count);
    if (differing !== 0) return done + 31 - Math.clz32(differing & -differing);
  }
  return limit;
}

/** The two agree again either after as many bits of each, or at the same distance from their ends. */
function hunkAt(now: Payload, at: number, base: Payload, from: number): [inserted: number, dropped: number] {
  const [left, oldLeft] = [now.bitLength - at, base.bitLength - from];
  for (let inserted = 0; inserted < left; inserted += STEP_BITS) {
    const agreed = (dropped: number): number => equalBits(now, at + inserted, base, from + dropped, AGREED_BITS);
    if (agreed(inserted) === AGREED_BITS) return [inserted, inserted];
    const dropped = inserted + oldLeft - left;
    if (dropped >= 0 && agreed(dropped) === Math.min(AGREED_BITS, left - inserted)) return [inserted, dropped];
  }
  return [left, oldLeft];
}

export function writeBitPatch(out: BitWriter, now: Payload, base: Payload): void {
  for (let at = 0, from = 0; ;) {
    const kept = equalBits(now, at, base, from, Infinity);
    at += kept;
    from += kept;
    if (at === now.bitLength && from === base.bitLength) return out.writeBoolean(false);
    const [inserted, dropped] = hunkAt(now, at, base, from);
    out.writeBoolean(true);
    for (const count of [kept, dropped, inserted]) out.writeCount(count);
    splice(out, now.words, at, at + inserted);
    at += inserted;
    from += dropped;
  }
}

/** Throws `WireError` for a hunk that reaches past the end of `base`. */
export function readBitPatch(input: BitReader, base: Payload): Payload {
  const out = new BitWriter(base.words.length + 2);
  let from = 0;
  while (input.readBoolean()) {
    splice(out, base.words, from, (from += input.readCount(base.bitLength - from)));
    from += input.readCount(base.bitLength - from);
    const inserted = input.readPayload();
    splice(out, inserted.words, 0, inserted.bitLength);
  }
  splice(out, base.words, from, base.bitLength);
  return out;
}
