/**
 * A history is the versions of one row, each stamped with the tick from which it holds. An idle entity adds none, and
 * the ring grows only while its oldest version is still needed.
 *
 * Its bookkeeping is a head of a few words in `Rows.heads`, so that a loop over many entities needs no object of theirs.
 */
import { HEAD_SIZE, type RowLayout, type Rows } from "./rows.js";

/** The words of a head. Compilers write these as numbers, where an exported constant would be loaded at each use. */
const enum Head {
  /** The newest version. */
  Latest,
  /** The row to fill before a commit. It is never one of the versions. */
  Spare,
  /** The stamp of the newest version. */
  ChangedAt,
  /** For the history's user. It starts as -1, and is that again once the history is freed. */
  Tag,
  /** The first row of the ring, the ring's size in words, and the distance between rows. A stamp precedes each row. */
  First,
  Size,
  Stride,
  Count,
}

/** Heads are `HEAD_SIZE` words apart, and each has a number, from 0 up to `Rows.headCount`. */
export function numberOfHead(head: number): number {
  return head >> 3;
}

export function headWithNumber(number: number): number {
  return number << 3;
}

/** The lowest bit of a head is 0, so a table of heads can keep a flag there and spare its loops a second array. */
export function flaggedHead(head: number, flag: boolean): number {
  return flag ? head | 1 : head;
}

export function hasFlag(flagged: number): boolean {
  return (flagged & 1) !== 0;
}

export function withoutFlag(flagged: number): number {
  return flagged & ~1;
}

export function latestOf(heads: Int32Array, head: number): number {
  return heads[head]!;
}

export function spareOf(heads: Int32Array, head: number): number {
  return heads[head + Head.Spare]!;
}

export function changedAtOf(heads: Int32Array, head: number): number {
  return heads[head + Head.ChangedAt]!;
}

export function tagOf(heads: Int32Array, head: number): number {
  return heads[head + Head.Tag]!;
}

function rowBack(heads: Int32Array, head: number, steps: number): number {
  const row = heads[head]! - steps * heads[head + Head.Stride]!;
  return row < heads[head + Head.First]! ? row + heads[head + Head.Size]! : row;
}

/** The version before the newest, if there is one. */
export function previousOf(heads: Int32Array, head: number): number {
  return rowBack(heads, head, 1);
}

/** The version that holds at `tick`, or the oldest that is kept. */
export function rowAt(heads: Int32Array, words: Int32Array, head: number, tick: number): number {
  const age = heads[head + Head.ChangedAt]! - tick;
  if (age <= 0) return heads[head]!;
  // Right for a row that changes on every tick, which is the one that is asked for most.
  if (age < heads[head + Head.Count]!) {
    const row = rowBack(heads, head, age);
    if (words[row - 1] === tick) return row;
  }
  return search(heads, words, head, tick);
}

/** The three versions that a delta is made from. */
export interface Versions {
  now: number;
  base: number;
  older: number;
}

/** What two calls of `rowAt` would find, with half of the reading. `older` is no later than `base`. */
export function findVersions(
  heads: Int32Array,
  words: Int32Array,
  head: number,
  base: number,
  older: number,
  out: Versions,
): void {
  const now = (out.now = heads[head]!);
  const changedAt = heads[head + Head.ChangedAt]!;
  const age = (changedAt - older) | 0;
  if (changedAt > base && age < heads[head + Head.Count]!) {
    const stride = heads[head + Head.Stride]!;
    const first = heads[head + Head.First]!;
    const size = heads[head + Head.Size]!;
    const baseRow = (now - Math.imul(changedAt - base, stride)) | 0;
    const olderRow = (now - Math.imul(age, stride)) | 0;
    out.base = (baseRow + (((baseRow - first) >> 31) & size)) | 0;
    const row = (out.older = (olderRow + (((olderRow - first) >> 31) & size)) | 0);
    // Each tick has at most one version, so if the older one is where it would be without gaps, there are none.
    if (words[row - 1] === older) return;
  }
  searchVersions(heads, words, head, base, older, out);
}

/** Apart from `findVersions`, which is then small enough to be inlined. */
function searchVersions(
  heads: Int32Array,
  words: Int32Array,
  head: number,
  base: number,
  older: number,
  out: Versions,
): void {
  out.base = heads[head + Head.ChangedAt]! <= base ? out.now : search(heads, words, head, base);
  out.older = words[out.base - 1]! <= older ? out.base : search(heads, words, head, older);
}

/** For a tick before that of the newest version. */
function search(heads: Int32Array, words: Int32Array, head: number, tick: number): number {
  let high = heads[head + Head.Count]! - 1;
  if (high <= 0) return heads[head]!;
  // Right for a row that was idle until its newest version.
  const previous = rowBack(heads, head, 1);
  if (high === 1 || words[previous - 1]! <= tick) return previous;
  let low = 2;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (words[rowBack(heads, head, middle) - 1]! > tick) low = middle + 1;
    else high = middle;
  }
  return rowBack(heads, head, low);
}

/** Does what `History.commit` does for a new tick, unless the ring has to grow first. */
export function tryCommit(heads: Int32Array, words: Int32Array, head: number, tick: number, horizon: number): boolean {
  const row = heads[head + Head.Spare]!;
  const stride = heads[head + Head.Stride]!;
  const size = heads[head + Head.Size]!;
  const count = heads[head + Head.Count]!;
  const end = (heads[head + Head.First]! + size) | 0;
  const oldest = ((row + stride) | 0) === end ? (end - size) | 0 : (row + stride) | 0;
  const second = ((oldest + stride) | 0) === end ? (end - size) | 0 : (oldest + stride) | 0;
  if (Math.imul(count + 1, stride) < size) heads[head + Head.Count] = count + 1;
  else if (words[second - 1]! > horizon) return false;
  words[row - 1] = tick;
  heads[head] = row;
  heads[head + Head.Spare] = oldest;
  heads[head + Head.ChangedAt] = tick;
  return true;
}

export class History {
  readonly head: number;

  constructor(
    private readonly rows: Rows,
    private readonly layout: RowLayout,
  ) {
    const stride = layout.size + 1;
    // Enough for a stream, so that rings stay in the order of their entities and memory is read in sequence.
    const size = 4 * stride;
    const first = rows.allocate(size) + 1;
    this.head = rows.allocateHead();
    rows.heads.set([first, first + stride, -1, -1, first, size, stride, 0], this.head);
  }

  get latest(): number {
    return this.rows.heads[this.head]!;
  }

  get spare(): number {
    return this.rows.heads[this.head + Head.Spare]!;
  }

  get changedAt(): number {
    return this.rows.heads[this.head + Head.ChangedAt]!;
  }

  set tag(tag: number) {
    this.rows.heads[this.head + Head.Tag] = tag;
  }

  /** How many versions are kept besides the newest. */
  get olderVersions(): number {
    return this.rows.heads[this.head + Head.Count]! - 1;
  }

  /**
   * Makes the spare row the version of `tick`, in place of any that it has. Versions that ended at or before tick
   * `horizon` may be dropped.
   */
  commit(tick: number, horizon: number): void {
    if (tick === this.changedAt) this.rows.copy(this.layout, this.spare, this.latest);
    else while (!tryCommit(this.rows.heads, this.rows.words, this.head, tick, horizon)) this.grow();
  }

  rowAt(tick: number): number {
    return rowAt(this.rows.heads, this.rows.words, this.head, tick);
  }

  /** The tick from which a version holds. */
  stampOf(row: number): number {
    return this.rows.words[row - 1]!;
  }

  /** The version that is `steps` older than the newest. */
  rowBack(steps: number): number {
    return rowBack(this.rows.heads, this.head, steps);
  }

  /** Forgets the versions that are later than `tick`, except the oldest. */
  dropAfter(tick: number): void {
    while (this.changedAt > tick && this.olderVersions > 0) {
      const previous = this.rowBack(1);
      this.rows.heads.set([previous, this.latest, this.stampOf(previous)], this.head);
      this.rows.heads[this.head + Head.Count]!--;
    }
  }

  /** Forgets every version. */
  clear(): void {
    this.rows.heads[this.head + Head.Count] = 0;
    this.rows.heads[this.head + Head.ChangedAt] = -1;
  }

  free(): void {
    this.freeRing();
    this.tag = -1;
    this.rows.freeHeads.push(this.head);
  }

  private freeRing(): void {
    const { rows, head, layout } = this;
    const [first = 0, size = 0, stride = 0] = rows.heads.subarray(head + Head.First, head + HEAD_SIZE);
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
    rows.heads.set([spare - stride, spare], head + Head.Latest);
    rows.heads.set([first, size], head + Head.First);
  }
}
