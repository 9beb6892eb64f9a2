/** Cuts the items of a list into pages, and joins them again. A page is the branch of a short list of the same type. */
import { Paged } from "../../store/paged.js";
import { type Branch, type ListTree, type Tree, blankBranch } from "./tree.js";

/** A list with more items is paged. Each page but the first is at least half full, and where one ends means nothing. */
export const PAGE_ITEMS = 128;

function concat<T>(parts: readonly (readonly T[])[]): T[] {
  const all: T[] = [];
  for (const part of parts) for (let i = 0; i < part.length; i++) all.push(part[i]!);
  return all;
}

/** One branch with the items of these pages. */
export function join(pages: readonly Branch[]): Branch {
  if (pages.length === 1) return pages[0]!;
  const list: Tree[] & Branch = blankBranch(pages.reduce((length, page) => length + page.length, 0));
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
export function pack(pieces: readonly Branch[]): ListTree {
  if (pieces.length === 1 && pieces[0]!.length <= PAGE_ITEMS) return pieces[0]!;
  const pages: Branch[] = [];
  let length = 0;
  for (let piece of pieces) {
    if (piece.length === 0) continue;
    length += piece.length;
    if (piece.length < PAGE_ITEMS / 2 && pages.length > 0) piece = join([pages.pop()!, piece]);
    const count = Math.ceil(piece.length / PAGE_ITEMS);
    const cut = (n: number): number => Math.floor((n * piece.length) / count);
    for (let n = 0; n < count; n++) pages.push(count === 1 ? piece : slice(piece, cut(n), cut(n + 1)));
  }
  return length > PAGE_ITEMS ? new Paged(pages, length) : join(pages);
}
