/** Cuts the items of a list into pages, and joins them again. A page is the branch of a short list of the same type. */
import { Paged } from "../../store/paged.js";
import { type Branch, type Composite, type ListTree, type Tree, blankBranch, branchOf } from "./tree.js";

/** A list with more items is paged. Each page but the first is at least half full, and where one ends means nothing. */
export const PAGE_ITEMS = 128;

function concat<T>(parts: readonly (readonly T[])[]): T[] {
  const all: T[] = [];
  for (const part of parts) for (let i = 0; i < part.length; i++) all.push(part[i]!);
  return all;
}

export function lengthOf(pages: readonly Branch[]): number {
  let length = 0;
  for (let n = 0; n < pages.length; n++) length += pages[n]!.length;
  return length;
}

type CompactClass = new (items: Branch) => Branch;

/** A typed array's pages are of its own class, if that can hold each tree. They are smaller, and so quicker to compare. */
function compactClass({ form, item }: Composite<"list">): CompactClass | undefined {
  if (!form.endsWith("Array")) return undefined;
  const Compact = Reflect.get(globalThis, form) as CompactClass;
  const ends = item.kind === "integer" ? [item.grid.min, item.grid.max] : [];
  const isWhole = item.kind === "integer" && new Compact(ends).every((end, n) => end === ends[n]);
  return isWhole || (item.kind === "float" && !item.range) ? Compact : undefined;
}

/** One branch with the items of these pages. */
export function join(pages: readonly Branch[]): Branch {
  if (pages.length === 1) return pages[0]!;
  const list: Tree[] & Branch = blankBranch(lengthOf(pages));
  let at = 0;
  for (const page of pages) for (let i = 0; i < page.length; i++) list[at++] = page[i];
  if (at > 0 && pages.every(({ ids }) => ids)) list.ids = concat(pages.map(({ ids }) => ids!));
  if (pages.some(({ objects }) => objects)) {
    list.objects = concat(pages.map((page) => page.map((_, index) => page.objects?.[index])));
  }
  return list;
}

export function flatten(list: ListTree): Branch {
  return list instanceof Paged ? join(list.pages) : list;
}

export function slice(list: Branch, start: number = 0, end: number = list.length): Branch {
  const part: Branch = list.slice(start, end);
  if (list.ids) part.ids = list.ids.slice(start, end);
  if (list.objects) part.objects = list.objects.slice(start, end);
  return part;
}

/** The list that has the items of these pieces, which are of any length. A piece that makes a good page is not copied. */
export function pack(pieces: readonly Branch[], type?: Composite<"list">): ListTree {
  const length = lengthOf(pieces);
  if (length <= PAGE_ITEMS) {
    const list = join(pieces.length > 1 ? pieces.filter((piece) => piece.length > 0) : pieces);
    return ArrayBuffer.isView(list) ? branchOf(length, (index) => list[index]) : list;
  }
  const Compact = type && compactClass(type);
  const pages: Branch[] = [];
  const add = (page: Branch): number => pages.push(Compact && Array.isArray(page) ? new Compact(page) : page);
  for (let piece of pieces) {
    if (piece.length === 0) continue;
    if (piece.length < PAGE_ITEMS / 2 && pages.length > 0) piece = join([pages.pop()!, piece]);
    const count = Math.ceil(piece.length / PAGE_ITEMS);
    if (count === 1) add(piece);
    for (let n = 0; count > 1 && n < count; n++) {
      add(slice(piece, Math.floor((n * piece.length) / count), Math.floor(((n + 1) * piece.length) / count)));
    }
  }
  return new Paged(pages, length);
}
