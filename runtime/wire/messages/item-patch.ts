/** In an edit that patches, an item is a 0 bit and the item, or a 1 bit and a patch of the bits of the one that it replaces. */
import { readBitPatch, writeBitPatch } from "../bits/bit-patch.js";
import { BitReader } from "../bits/bit-reader.js";
import { BitWriter, type Payload, splice } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

/** A smaller item is sent whole. */
export const MIN_PATCHED_BITS = 512;

export function writePatchedItem(out: BitWriter, now: Payload, base: Payload | undefined): void {
  const patch = new BitWriter();
  if (base) writeBitPatch(patch, now, base);
  const shorter = base && patch.bitLength < now.bitLength ? patch : now;
  out.writeBoolean(shorter === patch);
  splice(out, shorter.words, 0, shorter.bitLength);
}

/** Returns the reader that the item is to be read from. */
export function readPatchedItem(input: BitReader, base: Payload | undefined): BitReader {
  if (!input.readBoolean()) return input;
  if (!base) throw new WireError("a patch names an item that is not there");
  return BitReader.fromPayload(readBitPatch(input, base));
}
