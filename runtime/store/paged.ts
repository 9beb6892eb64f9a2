/** How the snapshot of a long list or byte array is kept, so that its versions share all but the pages that differ. */

/** A stretch of a list. `ids` are those of its items, if the list has any. */
export interface Page extends ArrayLike<unknown> {
  readonly ids?: readonly number[] | undefined;
}

/** It has two pages or more, and none is empty. A value that fits in one page is kept as that page. */
export class Paged<P extends Page = Page> {
  constructor(
    readonly pages: readonly P[],
    readonly length: number,
  ) {}
}

export function pagesOf<P extends Page>(list: P | Paged<P>): readonly P[] {
  return list instanceof Paged ? list.pages : [list];
}

/** A snapshot with more elements than this is worth not copying. */
const MAX_SMALL_ELEMENTS = 128;

/** How much of `budget` is left after the elements of a snapshot. It stops counting below 0. */
function spend(tree: unknown, budget: number): number {
  if (tree instanceof Paged || tree instanceof Uint8Array) return budget - tree.length;
  if (Array.isArray(tree)) for (let i = 0; i < tree.length && budget >= 0; i++) budget = spend(tree[i], budget - 1);
  return budget;
}

export function isLargeSnapshot(snapshot: unknown): boolean {
  return spend(snapshot, MAX_SMALL_ELEMENTS) < 0;
}
