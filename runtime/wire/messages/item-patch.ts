/**
 * In an edit that patches, an item starts with one of these:
 *
 *     0   the item
 *     10  a patch of the bits of the item that it replaces
 *     11  a patch of those bits without the item's parts, and for each part a 0 bit, or a 1 bit and its change
 */
import { readBitPatch } from "../bits/bit-patch.js";
import { BitReader } from "../bits/bit-reader.js";
import type { Payload } from "../bits/bit-writer.js";
import { PartReader, PartedBits, isLarge } from "../values/parts.js";
import { WireError } from "../wire-error.js";

/** A smaller item is sent whole, unless it has a large part. */
export const MIN_PATCHED_BITS = 512;

export function mayBePatched(bits: Payload): boolean {
  return isLarge(bits) || bits.bitLength >= MIN_PATCHED_BITS;
}

/** Returns the reader that the item is to be read from, under a `PartLog`. */
export function readPatchedItem(input: BitReader, base: Payload | undefined): BitReader {
  if (!input.readBoolean()) return input;
  if (!base) throw new WireError("a patch names an item that is not there");
  if (!input.readBoolean()) return BitReader.fromPayload(readBitPatch(input, base));
  if (!(base instanceof PartedBits)) throw new WireError("a patch names a part that is not there");
  const rest = readBitPatch(input, base.rest);
  const parts = base.parts.map(({ kind, snapshot }) => ({
    kind,
    snapshot: input.readBoolean() ? kind.readChange(input, snapshot) : snapshot,
  }));
  return new PartReader(rest, parts, true);
}
