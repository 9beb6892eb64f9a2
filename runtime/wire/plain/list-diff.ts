/** Finds what differs between two versions of a list. It does not look into the pages that they share. */
import { type Paged, pagesOf } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import { NEW, align } from "./align.js";
import type { Piece } from "./item-ids.js";
import { flatten, join, lengthOf } from "./pages.js";
import type { Branch, ListTree, Tree } from "./tree.js";

/** Pages that both versions have, or else what each has between such. `from` is the index of `old` in the old list. */
export interface Stretch {
  readonly from: number;
  readonly old: readonly Branch[];
  readonly now: readonly Branch[];
}

/** The items that differ between two lists of one length, and how many items were compared. */
export interface Changed {
  readonly indexes: number[];
  readonly olds: Tree[];
  readonly news: Tree[];
  compared: number;
}

/** The stretches in which two versions have different pages. With `isWhole` there is one, however they are paged. */
export function gapsBetween(base: ListTree, list: ListTree, isWhole: boolean): Stretch[] {
  if (isWhole) return [{ from: 0, old: [flatten(base)], now: [flatten(list)] }];
  const [old, now] = [pagesOf(base), pagesOf(list)];
  const gaps: Stretch[] = [];
  let places: Map<Branch, number> | undefined;
  for (let i = 0, j = 0, from = 0; i < old.length || j < now.length;) {
    if (old[i] === now[j]) {
      from += old[i++]!.length;
      j++;
      continue;
    }
    let [oldEnd, nowEnd] = [old.length, j];
    for (; nowEnd < now.length; nowEnd++) {
      // Most often a page has been replaced by one other.
      if (nowEnd === j && old[i + 1] === now[j + 1] && i < old.length) nowEnd++;
      const guess = i + nowEnd - j;
      const at = old[guess] === now[nowEnd] ? guess : (places ??= placesOf(old)).get(now[nowEnd]!);
      if (at === undefined || at < i) continue;
      oldEnd = at;
      break;
    }
    const gap = { from, old: old.slice(i, oldEnd), now: now.slice(j, nowEnd) };
    gaps.push(gap);
    from += lengthOf(gap.old);
    [i, j] = [oldEnd, nowEnd];
  }
  return gaps;
}

function placesOf(pages: readonly Branch[]): Map<Branch, number> {
  return new Map(pages.map((page, place) => [page, place]));
}

/** Null if an item has moved, as far as lengths and ids tell, or if more than `most` differ. */
export function changedItems(gaps: readonly Stretch[], most: number): Changed | null {
  const changed: Changed = { indexes: [], olds: [], news: [], compared: 0 };
  for (const gap of gaps) {
    if (lengthOf(gap.old) !== lengthOf(gap.now)) return null;
    const [old, now] = [join(gap.old), join(gap.now)];
    if (!sameBlob(old.ids, now.ids)) return null;
    for (let i = 0; i < now.length; i++) {
      if (Object.is(now[i], old[i]) || sameBlob(now[i], old[i])) continue;
      if (changed.indexes.push(gap.from + i) > most) return null;
      changed.olds.push(old[i]);
      changed.news.push(now[i]);
    }
    changed.compared += now.length;
  }
  return changed;
}

/** Hears how a new list is made of an old one, from its first item to its last. */
export interface Steps {
  /** Takes `count` items as they are. */
  keep(from: number, count: number): void;
  change(from: number, now: Tree, old: Tree): void;
  insert(item: Tree): void;
}

/** The items that are equal in their places, if most are. Unlike the pages that two lists share, that shows no secret. */
function equalItems(a: Paged, b: Paged): number {
  let [count, n, j] = [0, 0, 0];
  for (const page of a.pages) {
    if (j === 0 && page === b.pages[n]) [count, n] = [count + page.length, n + 1];
    else {
      for (let i = 0; i < page.length && n < b.pages.length; i++) {
        if (sameBlob(page[i], b.pages[n]![j])) count++;
        if (++j === b.pages[n]!.length) [n, j] = [n + 1, 0];
      }
    }
  }
  return 2 * count > a.length ? count : 0;
}

/** What `trace` must know of a list's type. */
export interface Tracing {
  readonly isKeyed: boolean;
  /** A change between two hidden entities makes a new page, which must not affect any bit. */
  readonly mayBeMasked: boolean;
}

/** Tells `steps` where each item has come from, and returns the new list as the ids need it. */
export function trace(
  base: ListTree,
  gaps: readonly Stretch[],
  { isKeyed, mayBeMasked }: Tracing,
  steps: Steps,
): Piece[] {
  // All gaps are aligned as one, since an item may have moved from one to another.
  const old = join(gaps.flatMap((gap) => gap.old));
  const now = join(gaps.flatMap((gap) => gap.now));
  const indexes: number[] = [];
  for (const gap of gaps) for (let i = 0, length = lengthOf(gap.old); i < length; i++) indexes.push(gap.from + i);
  const sources = align(old, now, isKeyed, mayBeMasked ? equalItems : undefined);
  const pieces: Piece[] = [];
  let [cursor, at] = [0, 0];
  const keepUpTo = (end: number): void => {
    if (end === cursor) return;
    steps.keep(cursor, end - cursor);
    pieces.push({ length: end - cursor, changes: null });
  };
  for (const gap of gaps) {
    keepUpTo(gap.from);
    const [start, length] = [at, lengthOf(gap.now)];
    for (; at < start + length; at++) {
      const from = sources[at]!;
      if (from === NEW) steps.insert(now[at]);
      else if (sameBlob(now[at], old[from])) steps.keep(indexes[from]!, 1);
      else steps.change(indexes[from]!, now[at], old[from]);
    }
    const olds = old.ids ? sources.slice(start, at).map((from) => old.ids![from]) : [];
    pieces.push({ length, changes: { ids: now.ids?.slice(start, at) ?? [], olds } });
    cursor = gap.from + lengthOf(gap.old);
  }
  keepUpTo(base.length);
  return pieces;
}
