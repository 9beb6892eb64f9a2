import type { Held, HeldCodec } from "./held.js";
import { spliceAll } from "./splice.js";
import type { Notice, Store } from "./store.js";

/** An item of a list on a client. */
export interface Cell<T> extends Held<T> {
  /** Passed on when the item is overwritten, which tells a change from a removal and an addition. */
  readonly slot: number;
  /** Where the cell was last seen. It is checked before it is used. */
  index: number;
}

/** A stretch of the list that has been touched, and how many more items it has than at the last report. */
interface Stretch {
  start: number;
  end: number;
  grown: number;
}

/** Works out what has become of a client's list since the last report, looking only where it was touched. */
export class ListChanges<T> {
  /** The list as its listeners know it. */
  private readonly told: Cell<T>[] = [];
  /** In order, with an untouched item between any two. */
  private stretches: Stretch[] = [];

  constructor(
    private readonly list: Store<T, number>,
    private readonly codec: HeldCodec<T>,
    private readonly keepObject: (index: number, value: T) => void,
  ) {}

  /** Notes that `removed` items from `start` on have made way for `added` others. */
  touch(start: number, removed: number, added: number): void {
    const { stretches } = this;
    const first = this.firstReaching(start);
    const grown = added - removed;
    const merged = { start, end: start + added, grown };
    let next = first;
    for (; next < stretches.length && stretches[next]!.start <= start + removed; next++) {
      const stretch = stretches[next]!;
      merged.start = Math.min(merged.start, stretch.start);
      merged.end = Math.max(merged.end, stretch.end + grown);
      merged.grown += stretch.grown;
    }
    for (let i = next; grown !== 0 && i < stretches.length; i++) {
      stretches[i]!.start += grown;
      stretches[i]!.end += grown;
    }
    stretches.splice(first, next - first, merged);
  }

  /** Removals come first and from the back, so that each has the index at which its listeners last saw the item. */
  settle(cells: readonly Cell<T>[], notices: Notice[] | undefined): boolean {
    const removals: Notice[] = [];
    const others: Notice[] = [];
    let changed = false;
    let shift = 0;
    for (const { start, end, grown } of this.stretches) {
      const old = this.told.slice(start, end - grown);
      const now = cells.slice(start, end);
      if (notices) this.align(old, start - shift, now, start, removals, others);
      else changed ||= grown !== 0 || old.some((cell, i) => !this.codec.same(cell, now[i]!));
      spliceAll(this.told, start, old.length, now);
      shift += grown;
    }
    this.stretches = [];
    if (notices) spliceAll(notices, 0, 0, removals.reverse().concat(others));
    return changed || removals.length + others.length > 0;
  }

  private firstReaching(index: number): number {
    let low = 0;
    for (let high = this.stretches.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.stretches[middle]!.end < index) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Walks both versions of a stretch. An item that needs no notice takes the value that listeners have. */
  private align(
    old: Cell<T>[],
    oldStart: number,
    now: Cell<T>[],
    start: number,
    removals: Notice[],
    others: Notice[],
  ): void {
    const { codec, list } = this;
    const lastSeen = new Map<number | string, number>();
    if (old.length > 0) now.forEach((cell, j) => lastSeen.set(cell.slot, j).set(codec.print(cell), j));
    const comesLater = (cell: Cell<T>, j: number): boolean =>
      Math.max(lastSeen.get(cell.slot) ?? -1, lastSeen.get(codec.print(cell)) ?? -1) > j;
    // An object that has only moved must not stand in for an equal one, or the list would hold it twice.
    const stays = old.length > 0 && now.length > 1 ? new Set(now.map((cell) => cell.value)) : null;

    for (let i = 0, j = 0; i < old.length || j < now.length;) {
      const was = old[i];
      const is = now[j];
      const isSame = was && is && codec.same(was, is);
      const isKept = isSame && codec.keeps(was, is);
      if (isSame && !(isKept && stays?.has(was.value))) {
        if (isKept) this.keepObject(start + j, was.value);
        now[j++] = { ...was, slot: is.slot };
        i++;
      } else if (was && is && was.slot === is.slot) {
        others.push([list.changed, is.value, start + j++, codec.before(was, is)]);
        i++;
      } else if (was && !(is && comesLater(was, j))) {
        removals.push([list.removed, was.value, oldStart + i++]);
      } else {
        others.push([list.added, is!.value, start + j++]);
      }
    }
  }
}
