/**
 * The ids that tell a client which of its objects each item of a list is. They follow a list's items or its steps, and
 * only those that cannot be guessed are written. docs/wire-values.md lays out the bits.
 */
import { pagesOf } from "../../store/paged.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { writeFlag } from "../values/word-codes.js";
import { type Branch, type ListTree, branchOf } from "./tree.js";

/** Ids wrap, so that the distance between two always fits a signed count. */
export const ID_MASK = 2 ** 29 - 1;

/** For each item, the id of the old item that it was. Past the end, all are new. */
type OldIds = readonly (number | undefined)[];

/** A stretch of a list that is being written. It has no `changes` if all its items are known to keep their ids. */
export interface Piece {
  readonly length: number;
  readonly changes: { readonly ids: readonly number[]; readonly olds: OldIds } | null;
}

/** A stretch of a list that is being read. `items` may be a page of the old list. */
export interface ReadPiece {
  readonly items: Branch;
  readonly olds: OldIds;
}

/** Guesses that an old item keeps its id, and that new ones are numbered in order. */
class Guesses {
  /** The id after the last that no old item had. */
  next: number = 0;

  constructor(base: ListTree) {
    for (const { ids = [] } of pagesOf(base)) for (const id of ids) if (id >= this.next) this.next = id + 1;
    this.next &= ID_MASK;
  }

  settle(old: number | undefined, id: number = old ?? this.next): number {
    if (id !== old) this.next = (id + 1) & ID_MASK;
    return id;
  }
}

/** Without `pieces`, all items are new. */
export function writeIds(out: BitWriter, list: ListTree, base: ListTree = [], pieces?: readonly Piece[]): void {
  const pages = pagesOf(list);
  if (list.length === 0 || !writeFlag(out, pages.every(hasIds))) return;
  const guesses = new Guesses(base);
  let right = 0;
  for (const { length, changes } of pieces ?? pages.map(newPiece)) {
    if (!changes) right += length;
    for (let index = 0; changes && index < length; index++) {
      const [id, old] = [changes.ids[index]!, changes.olds[index]];
      if (id === (old ?? guesses.next)) right++;
      else {
        out.writeBoolean(true);
        out.writeCount(right);
        out.writeSigned(id - guesses.next);
        right = 0;
      }
      guesses.settle(old, id);
    }
  }
  out.writeBoolean(false);
}

function hasIds({ ids }: Branch): boolean {
  return ids !== undefined;
}

function newPiece({ ids, length }: Branch): Piece {
  return { length, changes: { ids: ids!, olds: [] } };
}

/** The items of a piece with no ids, in a branch that nothing else holds. */
function copyOf({ items }: ReadPiece): Branch {
  return branchOf(items.length, (index) => items[index]);
}

/** The items of each piece, with their ids if the list has any. */
export function readIds(input: BitReader, pieces: readonly ReadPiece[], length: number, base: ListTree = []): Branch[] {
  if (length === 0 || !input.readBoolean())
    return pieces.map((piece) => (piece.items.ids ? copyOf(piece) : piece.items));
  const guesses = new Guesses(base);
  const nextMiss = (start: number): number =>
    input.readBoolean() ? start + input.readCount(length - start - 1) : Infinity;
  let miss = nextMiss(0);
  let end = 0;
  return pieces.map((piece) => {
    const { items, olds } = piece;
    const start = end;
    end += items.length;
    if (items.ids && miss >= end) return items;
    const page = copyOf(piece);
    page.ids = page.map((_, index) => {
      if (start + index !== miss) return guesses.settle(olds[index]);
      const id = (guesses.next + input.readSigned()) & ID_MASK;
      miss = nextMiss(miss + 1);
      return guesses.settle(olds[index], id);
    });
    return page;
  });
}
