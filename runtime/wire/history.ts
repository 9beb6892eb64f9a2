/**
 * A history is the versions of one row, each stamped with the tick from which it holds. An idle entity adds none, and
 * the ring grows only while its oldest version is still needed.
 *
 * Its bookkeeping is a head of a few words in `Rows.heads`, so that a loop over many entities needs no object of theirs.
 */
import { HEAD_SIZE, type RowLayout, type Rows } from "./rows.js";

/** The newest version. */
export const LATEST = 0;
/** The row to fill before a commit. It is never one of the versions. */
export const SPARE = 1;
/** The stamp of the newest version. */
export const CHANGED_AT = 2;
/** For the history's user. It starts as -1, and is that again once the history is freed. */
export const TAG = 3;
/** The first row of the ring, the ring's size in words, and the distance between rows. A stamp precedes each row. */
const FIRST = 4;
const SIZE = 5;
const STRIDE = 6;
const COUNT = 7;

function rowBack(heads: Int32Array, head: number, steps: number): number {
  const row = heads[head + LATEST]! - steps * heads[head + STRIDE]!;
  return row < heads[head + FIRST]! ? row + heads[head + SIZE]! : row;
}

/** The version that holds at `tick`, or the oldest that is kept. */
export function rowAt({ heads, words }: Rows, head: number, tick: number): number {
  const age = heads[head + CHANGED_AT]! - tick;
  if (age <= 0) return heads[head + LATEST]!;
  // Right for a row that changes on every tick, which is the one that is asked for most.
  if (age < heads[head + COUNT]!) {
    const row = rowBack(heads, head, age);
    if (words[row - 1] === tick) return row;
  }
  return search(heads, words, head, tick);
}

function search(heads: Int32Array, words: Int32Array, head: number, tick: number): number {
  let low = 0;
  let high = heads[head + COUNT]! - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (words[rowBack(heads, head, middle) - 1]! > tick) low = middle + 1;
    else high = middle;
  }
  return rowBack(heads, head, low);
}

/** Does what `History.commit` does for a new tick, unless the ring has to grow first. */
export function tryCommit({ heads, words }: Rows, head: number, tick: number, horizon: number): boolean {
  const row = heads[head + SPARE]!;
  const stride = heads[head + STRIDE]!;
  const size = heads[head + SIZE]!;
  const end = heads[head + FIRST]! + size;
  const oldest = row + stride === end ? end - size : row + stride;
  words[row - 1] = tick;
  if ((heads[head + COUNT]! + 1) * stride < size) heads[head + COUNT]!++;
  else if (words[(oldest + stride === end ? end - size : oldest + stride) - 1]! > horizon) return false;
  heads[head + LATEST] = row;
  heads[head + SPARE] = oldest;
  heads[head + CHANGED_AT] = tick;
  return true;
}

export class History {
  readonly head: number;

  constructor(
    private readonly rows: Rows,
    private readonly layout: RowLayout,
  ) {
    const stride = layout.size + 1;
    const first = rows.allocate(2 * stride) + 1;
    this.head = rows.allocateHead();
    rows.heads.set([first + stride, first, -1, -1, first, 2 * stride, stride, 0], this.head);
  }

  get latest(): number {
    return this.rows.heads[this.head + LATEST]!;
  }

  get spare(): number {
    return this.rows.heads[this.head + SPARE]!;
  }

  get changedAt(): number {
    return this.rows.heads[this.head + CHANGED_AT]!;
  }

  /** How many versions are kept besides the newest. */
  get olderVersions(): number {
    return this.rows.heads[this.head + COUNT]! - 1;
  }

  /**
   * Makes the spare row the version of `tick`, in place of any that it has. Versions that ended at or before tick
   * `horizon` may be dropped.
   */
  commit(tick: number, horizon: number): void {
    if (tick === this.changedAt) this.rows.copy(this.layout, this.spare, this.latest);
    else while (!tryCommit(this.rows, this.head, tick, horizon)) this.grow();
  }

  rowAt(tick: number): number {
    return rowAt(this.rows, this.head, tick);
  }

  /** The tick from which a version holds. */
  stampOf(row: number): number {
    return this.rows.words[row - 1]!;
  }

  /** The version that is `steps` older than the newest. */
  rowBack(steps: number): number {
    return rowBack(this.rows.heads, this.head, steps);
  }

  /** Forgets every version. */
  clear(): void {
    this.rows.heads[this.head + COUNT] = 0;
    this.rows.heads[this.head + CHANGED_AT] = -1;
  }

  free(): void {
    this.freeRing();
    this.rows.heads[this.head + TAG] = -1;
    this.rows.freeHeads.push(this.head);
  }

  private freeRing(): void {
    const { rows, head, layout } = this;
    const [first = 0, size = 0, stride = 0] = rows.heads.subarray(head + FIRST, head + HEAD_SIZE);
    for (const word of layout.blobs)
      for (let row = first; row < first + size; row += stride) rows.blobs.delete(row + word);
    rows.free(first - 1, size);
  }

  /** The versions and then the spare row fill the first half of the new ring. */
  private grow(): void {
    const { rows, head, layout } = this;
    const stride = layout.size + 1;
    const count = this.olderVersions + 1;
    const size = 2 * (count + 1) * stride;
    const first = rows.allocate(size) + 1;
    const spare = first + count * stride;
    for (let i = 0; i <= count; i++) {
      const from = i < count ? this.rowBack(count - 1 - i) : this.spare;
      rows.words[first + i * stride - 1] = this.stampOf(from);
      rows.copy(layout, from, first + i * stride);
    }
    this.freeRing();
    rows.heads.set([spare - stride, spare], head + LATEST);
    rows.heads.set([first, size], head + FIRST);
  }
}
