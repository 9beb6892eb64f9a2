/** A set that is walked in order of id. Additions and removals are cheap, and take effect in `settle`. */
export class SortedSet<T extends { readonly id: number }> {
  /** `settle` replaces this array and never writes to it, so it is safe to walk while members come and go. */
  items: readonly T[] = [];
  private added: T[] = [];
  private stale: boolean = false;

  constructor(private readonly belongs: (item: T) => boolean) {}

  /** Adding a member again does no harm. */
  add(item: T): void {
    this.added.push(item);
    // Bounds the memory of a set that nobody reads.
    if (this.added.length > 16 + this.items.length) this.settle();
  }

  /** Says that some member may no longer belong. */
  invalidate(): void {
    this.stale = true;
  }

  /** Says that a member's id has changed. */
  reorder(): void {
    this.added = this.added.concat(this.items);
    this.items = [];
  }

  settle(): readonly T[] {
    const { items, belongs, stale } = this;
    if (!stale && this.added.length === 0) return items;
    const added = this.added.filter(belongs).sort((a, b) => a.id - b.id);
    const merged: T[] = [];
    let next = 0;
    for (const item of added) {
      for (; next < items.length && items[next]!.id <= item.id; next++) {
        if (!stale || belongs(items[next]!)) merged.push(items[next]!);
      }
      if (merged.at(-1) !== item) merged.push(item);
    }
    for (; next < items.length; next++) if (!stale || belongs(items[next]!)) merged.push(items[next]!);
    this.added = [];
    this.stale = false;
    return (this.items = merged);
  }
}

/** The index of the first item whose id is not below `id`. */
export function rankOf(items: readonly { readonly id: number }[], id: number): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (items[middle]!.id < id) low = middle + 1;
    else high = middle;
  }
  return low;
}
