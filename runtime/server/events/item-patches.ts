/** Finds the patch for a collection's item. wire/messages/item-patch.ts lays it out, and reads it. */
import { sameBlob } from "../../store/rows.js";
import { writeBitPatch } from "../../wire/bits/bit-patch.js";
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import type { PlainType, Snapshot } from "../../wire/plain/tree.js";
import { writePlainChange } from "../../wire/plain/write-change.js";
import { type Bytes, writeBytesChange } from "../../wire/values/byte-arrays.js";
import { type Part, PartedBits, isLarge, writeItemBits } from "../../wire/values/parts.js";
import { writeFlag } from "../../wire/values/word-codes.js";

/** A change sends a byte array whole if it has another length, and hunks do not. */
function canChange({ kind, snapshot }: Part, old: Part): boolean {
  return kind === old.kind && (kind.type !== null || (snapshot as Bytes).length === (old.snapshot as Bytes).length);
}

function linesUp({ parts }: PartedBits, base: PartedBits): boolean {
  return (
    isLarge(base) && parts.length === base.parts.length && parts.every((part, n) => canChange(part, base.parts[n]!))
  );
}

function writeParts(out: BitWriter, now: PartedBits, base: PartedBits): void {
  writeBitPatch(out, now.rest, base.rest);
  for (const [n, { kind, snapshot }] of now.parts.entries()) {
    const old = base.parts[n]!.snapshot;
    if (!writeFlag(out, !sameBlob(snapshot, old))) continue;
    if (kind.type) writePlainChange(out, kind.type as PlainType, snapshot as Snapshot, old as Snapshot);
    else writeBytesChange(out, snapshot as Bytes, old as Bytes);
  }
}

export function writePatchedItem(out: BitWriter, now: Payload, base: Payload | undefined): void {
  if (now instanceof PartedBits && base instanceof PartedBits && linesUp(now, base)) {
    out.writeBits(0b11, 2);
    return writeParts(out, now, base);
  }
  const patch = new BitWriter();
  patch.writeBoolean(false);
  if (base) writeBitPatch(patch, now, base);
  writeItemBits(out, writeFlag(out, !!base && patch.bitLength < now.bitLength) ? patch : now);
}
