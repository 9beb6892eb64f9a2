import { type Held, type HeldCodec, isOwnObject } from "./held.js";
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

/** The objects in the stretches, at the last report and now. */
interface Versions {
  readonly before: ReadonlySet<unknown>;
  readonly after: ReadonlySet<unknown>;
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
    const versions = notices && this.objectsOf(cells);
    for (const { start, end, grown } of this.stretches) {
      const old = this.told.slice(start, end - grown);
      const now = cells.slice(start, end);
      if (versions) this.align(old, start - shift, now, start, versions, removals, others);
      else changed ||= grown !== 0 || old.some((cell, i) => !this.codec.same(cell, now[i]!));
      spliceAll(this.told, start, old.length, now);
      shift += grown;
    }
    this.stretches = [];
    if (notices) spliceAll(notices, 0, 0, removals.reverse().concat(others));
    return changed || removals.length + others.length > 0;
  }

  private objectsOf(cells: readonly Cell<T>[]): Versions {
    const versions = { before: new Set(), after: new Set() };
    let shift = 0;
    for (const { start, end, grown } of this.stretches) {
      for (const cell of this.told.slice(start - shift, end - grown - shift)) {
        if (isOwnObject(cell)) versions.before.add(cell.value);
      }
      for (const cell of cells.slice(start, end)) if (isOwnObject(cell)) versions.after.add(cell.value);
      shift += grown;
    }
    return versions;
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
    { before, after }: Versions,
    removals: Notice[],
    others: Notice[],
  ): void {
    const { codec, list } = this;
    const lastSeen = new Map<unknown, number>();
    const namesOf = (cell: Cell<T>, other: ReadonlySet<unknown>): unknown[] =>
      other.has(cell.value) ? [cell.value] : [cell.slot, codec.print(cell)];
    if (old.length > 0) now.forEach((cell, j) => namesOf(cell, before).forEach((name) => lastSeen.set(name, j)));
    const comesLater = (cell: Cell<T>, j: number): boolean =>
      namesOf(cell, after).some((name) => lastSeen.get(name)! > j);

    for (let i = 0, j = 0; i < old.length || j < now.length;) {
      const was = old[i];
      const is = now[j];
      const isOne = was && is && was.value === is.value && after.has(is.value);
      // An object that has moved leaves and comes again. It never stands in for another, however equal.
      const isPair = was && is && (isOne || !(after.has(was.value) || before.has(is.value)));
      if (isPair && codec.passes(was, is, (value) => this.keepObject(start + j, value))) {
        now[j++] = { ...was, slot: is.slot };
        i++;
      } else if (isPair && (isOne || was.slot === is.slot)) {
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
