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
