/**
 * A patch names the items that have changed in a list or a byte array whose length has not. It has a count of runs, and
 * for each run the gap before it, its length and its items. docs/wire-values.md lays out the bits.
 */
import { type Page, Paged, pagesOf } from "../../store/paged.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

/** The low bits of a gap are written as they are: as many as the mean gap has. */
function lowBits(length: number, runs: number): number {
  return 31 - Math.clz32(length / runs);
}

/** `changed` has one index or more, in ascending order. `writeItem` gets a place in that list. */
export function writePatch(
  out: BitWriter,
  length: number,
  changed: readonly number[],
  writeItem: (place: number) => void,
): void {
  const startsRun = (place: number): boolean => place === 0 || changed[place] !== changed[place - 1]! + 1;
  let runs = 0;
  for (let place = 0; place < changed.length; place++) if (startsRun(place)) runs++;
  out.writeCount(runs - 1);
  const bits = lowBits(length, runs);
  for (let place = 0, cursor = 0; place < changed.length;) {
    let end = place + 1;
    while (end < changed.length && !startsRun(end)) end++;
    const gap = changed[place]! - cursor;
    out.writeCount(gap >>> bits);
    out.writeBits(gap - ((gap >>> bits) << bits), bits);
    out.writeCount(end - place - 1);
    cursor = changed[end - 1]! + 1;
    while (place < end) writeItem(place++);
  }
}

/** Calls `readItem` with the index of each changed item, in ascending order. */
export function readPatch(input: BitReader, length: number, readItem: (index: number) => void): void {
  const runs = input.readCount(length - 1) + 1;
  const bits = lowBits(length, runs);
  for (let left = runs, cursor = 0; left > 0; left--) {
    cursor += input.readCount() * 2 ** bits + input.readBits(bits);
    const end = cursor + input.readCount() + 1;
    if (end > length) throw new WireError("a change names an item that is not there");
    while (cursor < end) readItem(cursor++);
  }
}

/** Makes a version of a value in which some items differ. It copies only their pages. */
export class Rewrite<P extends Page> {
  private readonly pages: P[];
  /** The page that the last index was in, the index of its first item, and whether it is a copy. */
  private page: number = 0;
  private start: number = 0;
  private isCopy: boolean = false;

  constructor(
    private readonly base: P | Paged<P>,
    private readonly copy: (page: P) => P,
  ) {
    this.pages = pagesOf(base).slice();
  }

  /** Indexes come in ascending order. */
  change(index: number, itemFor: (old: P[number]) => P[number]): void {
    const { pages } = this;
    while (index >= this.start + pages[this.page]!.length) {
      this.start += pages[this.page++]!.length;
      this.isCopy = false;
    }
    if (!this.isCopy) pages[this.page] = this.copy(pages[this.page]!);
    this.isCopy = true;
    const items = pages[this.page] as Record<number, unknown>;
    items[index - this.start] = itemFor(items[index - this.start]);
  }

  finish(): P | Paged<P> {
    return this.pages.length > 1 ? new Paged(this.pages, this.base.length) : this.pages[0]!;
  }
}
