/**
 * An edit of a list is two bits that name it, and then:
 *
 *     CONTENTS   items
 *     SPLICE     start, count of items to remove, items
 *     OVERWRITE  start, items
 *
 * Items are each behind a 1 bit and end with a 0 bit, so that even items of no bits cannot outnumber a packet's bits.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

export const CONTENTS = 0;
export const SPLICE = 1;
export const OVERWRITE = 2;

/** `items` take the place of `count` items from `start` on. */
export interface ListEdit<T> {
  readonly operation: number;
  readonly start: number;
  readonly count: number;
  readonly items: readonly T[];
}

export function writeListEdit<T>(out: BitWriter, edit: ListEdit<T>, writeItem: (item: T) => void): void {
  out.writeBits(edit.operation, 2);
  if (edit.operation !== CONTENTS) out.writeCount(edit.start);
  if (edit.operation === SPLICE) out.writeCount(edit.count);
  for (const item of edit.items) {
    out.writeBoolean(true);
    writeItem(item);
  }
  out.writeBoolean(false);
}

/** Refuses an edit that does not fit a list of this length. */
export function readListEdit<T>(input: BitReader, length: number, readItem: () => T): ListEdit<T> {
  const operation = input.readBits(2);
  if (operation > OVERWRITE) throw new WireError("a list has no such operation");
  const start = operation === CONTENTS ? 0 : input.readCount(length);
  const removed = operation === SPLICE ? input.readCount(length - start) : length;
  const items: T[] = [];
  while (input.readBoolean()) items.push(readItem());
  const count = operation === OVERWRITE ? items.length : removed;
  if (start + count > length) throw new WireError("a write is past a list's end");
  return { operation, start, count, items };
}
