/**
 * An edit of a list is two bits that name it, and then:
 *
 *     CONTENTS   items
 *     SPLICE     start, count of items to remove, items
 *     OVERWRITE  start, items
 *     PATCH      start, items as item-patch.ts lays them out; only after ORIGIN and IN_PLACE
 *
 * ORIGIN and one bit may come first. They say which of a client's objects the items are.
 *
 * Items are each behind a 1 bit and end with a 0 bit, so that even items of no bits cannot outnumber a packet's bits.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

export const CONTENTS = 0;
export const SPLICE = 1;
export const OVERWRITE = 2;
const ORIGIN = 3;
export const PATCH = 3;

/** The items are the objects that they replace, or those that the last edit which removed any took out. */
export const IN_PLACE = 0;
export const RETURNED = 1;

/** `items` take the place of `count` items from `start` on. */
export interface ListEdit<T> {
  readonly operation: number;
  readonly start: number;
  readonly count: number;
  readonly items: readonly T[];
  readonly origin?: number | undefined;
}

export function writeListEdit<T>(out: BitWriter, edit: ListEdit<T>, writeItem: (item: T) => void): void {
  if (edit.origin !== undefined) out.writeBits(ORIGIN | (edit.origin << 2), 3);
  out.writeBits(edit.operation, 2);
  if (edit.operation !== CONTENTS) out.writeCount(edit.start);
  if (edit.operation === SPLICE) out.writeCount(edit.count);
  for (const item of edit.items) {
    out.writeBoolean(true);
    writeItem(item);
  }
  out.writeBoolean(false);
}

/**
 * Refuses an edit that does not fit a list of this length. A PATCH comes as an OVERWRITE, and `readItem` then gets the
 * index of the item that is patched.
 */
export function readListEdit<T>(input: BitReader, length: number, readItem: (patched?: number) => T): ListEdit<T> {
  const first = input.readBits(2);
  const origin = first === ORIGIN ? input.readBits(1) : undefined;
  const named = first === ORIGIN ? input.readBits(2) : first;
  const isPatch = named === PATCH && origin === IN_PLACE;
  const operation = isPatch ? OVERWRITE : named;
  const isValid = origin === undefined || operation === OVERWRITE || (operation === SPLICE && origin === RETURNED);
  if (!isValid) throw new WireError("a list has no such operation");
  const start = operation === CONTENTS ? 0 : input.readCount(length);
  const removed = operation === SPLICE ? input.readCount(length - start) : length;
  const items: T[] = [];
  while (input.readBoolean()) items.push(readItem(isPatch ? start + items.length : undefined));
  const count = operation === OVERWRITE ? items.length : removed;
  if (start + count > length) throw new WireError("a write is past a list's end");
  return { operation, start, count, items, origin };
}
