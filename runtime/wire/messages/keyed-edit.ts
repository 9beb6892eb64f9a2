/**
 * An edit of a map or a set is two bits that name it, and then:
 *
 *     CONTENTS  for each entry a 1 bit, the serials skipped, key, item; then a 0 bit and the serials skipped
 *     ADD       key, item; it takes the next serial
 *     REPLACE   age, item
 *     DELETE    age
 *
 * A REPLACE of the serial -1 patches: the real age follows, and the item as item-patch.ts lays it out.
 * A set sends no keys. An entry's age is the number of serials that were given out after its own.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

export const CONTENTS = 0;
export const ADD = 1;
export const REPLACE = 2;
export const DELETE = 3;

/** A busy map outlives what one count can hold, so a distance between serials has a high part and a low part. */
const LOW_SPAN = 0x100000;

/** What an ADD, a REPLACE or a DELETE says before its key and item. */
export interface KeyedEdit {
  readonly operation: number;
  /** The entry that a REPLACE or a DELETE names. Otherwise the next serial. */
  readonly serial: number;
  readonly isPatch?: boolean;
}

export function writeKeyedEdit(out: BitWriter, { operation, serial, isPatch }: KeyedEdit, nextSerial: number): void {
  out.writeBits(operation, 2);
  if (isPatch) writeDistance(out, nextSerial);
  if (operation > ADD) writeDistance(out, nextSerial - 1 - serial);
}

/** After CONTENTS, call `readEntries`. */
export function readKeyedEdit(input: BitReader, nextSerial: number): KeyedEdit {
  const operation = input.readBits(2);
  const serial = operation > ADD ? nextSerial - 1 - readDistance(input) : nextSerial;
  if (operation !== REPLACE || serial !== -1) return { operation, serial };
  return { operation, serial: nextSerial - 1 - readDistance(input), isPatch: true };
}

/** Writes a whole CONTENTS edit. `entries` is in order of serial. */
export function writeEntries<Entry extends { readonly serial: number }>(
  out: BitWriter,
  entries: Iterable<Entry>,
  nextSerial: number,
  writeEntry: (entry: Entry) => void,
): void {
  out.writeBits(CONTENTS, 2);
  let expected = 0;
  for (const entry of entries) {
    out.writeBoolean(true);
    writeDistance(out, entry.serial - expected);
    writeEntry(entry);
    expected = entry.serial + 1;
  }
  out.writeBoolean(false);
  writeDistance(out, nextSerial - expected);
}

/** Returns the next serial. */
export function readEntries(input: BitReader, readEntry: (serial: number) => void): number {
  let expected = 0;
  while (input.readBoolean()) {
    expected += readDistance(input);
    readEntry(expected++);
  }
  expected += readDistance(input);
  if (!Number.isSafeInteger(expected)) throw new WireError("a collection's serials are out of range");
  return expected;
}

function writeDistance(out: BitWriter, distance: number): void {
  out.writeCount(Math.floor(distance / LOW_SPAN));
  out.writeCount(distance % LOW_SPAN);
}

function readDistance(input: BitReader): number {
  return input.readCount() * LOW_SPAN + input.readCount(LOW_SPAN - 1);
}
