/** Builds a list from the steps of a change. It shares with the old list each page that is kept whole. */
import { pagesOf } from "../../store/paged.js";
import { countBelow } from "../../store/count-below.js";
import { WireError } from "../wire-error.js";
import type { ReadPiece } from "./item-ids.js";
import { type Branch, type ListTree, type Tree, blankBranch } from "./tree.js";

export class ListBuilder {
  readonly pieces: ReadPiece[] = [];
  length: number = 0;
  /** The index in the old list of the item that is taken next. */
  cursor: number = 0;
  private readonly pages: readonly Branch[];
  private readonly starts: number[] = [];
  /** By page, the items that have been taken. An item that could be taken twice would let each change double the data. */
  private readonly used: Map<number, Uint8Array | "all"> = new Map();
  /** The last piece, unless that is a page of the old list. */
  private open: { readonly items: Tree[]; readonly olds: (number | undefined)[] } | null = null;

  constructor(private readonly base: ListTree) {
    this.pages = pagesOf(base);
    for (let n = 0, start = 0; n < this.pages.length; start += this.pages[n++]!.length) this.starts.push(start);
  }

  /** `oldId` is the id of the item that this one was. */
  add(item: Tree, oldId?: number): void {
    if (!this.open) this.pieces.push((this.open = { items: blankBranch(0), olds: [] }));
    this.open.items.push(item);
    this.open.olds.push(oldId);
    this.length++;
  }

  change(itemFor: (old: Tree) => Tree): void {
    const n = this.pageAtCursor();
    const index = this.take(n);
    this.add(itemFor(this.pages[n]![index]), this.pages[n]!.ids?.[index]);
  }

  keep(count: number): void {
    for (const end = this.cursor + count; this.cursor < end;) {
      const n = this.pageAtCursor();
      const page = this.pages[n]!;
      const pageEnd = this.starts[n]! + page.length;
      if (this.cursor === this.starts[n] && pageEnd <= end && !this.used.has(n)) {
        this.used.set(n, "all");
        this.pieces.push({ items: page, olds: page.ids ?? [] });
        this.open = null;
        this.length += page.length;
        this.cursor = pageEnd;
      }
      while (this.cursor < Math.min(end, pageEnd)) {
        const index = this.take(n);
        this.add(page[index], page.ids?.[index]);
      }
    }
  }

  private pageAtCursor(): number {
    if (this.cursor < 0 || this.cursor >= this.base.length) throw missing();
    return countBelow(this.starts, this.starts.length, this.cursor + 1) - 1;
  }

  /** Moves the cursor past an item of page `n`, and returns its index in that page. */
  private take(n: number): number {
    const used = this.used.get(n) ?? this.used.set(n, new Uint8Array(this.pages[n]!.length)).get(n)!;
    const index = this.cursor++ - this.starts[n]!;
    if (used === "all" || used[index] !== 0) throw missing();
    used[index] = 1;
    return index;
  }
}

function missing(): WireError {
  return new WireError("a change names an item that is not there");
}
