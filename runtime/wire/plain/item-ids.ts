/**
 * The ids that tell a client which of its objects each item of a list is. They follow a list's items or its steps, and
 * only those that cannot be guessed are written. docs/wire-values.md lays out the bits.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { writeFlag } from "../values/word-codes.js";
import { NEW } from "./align.js";
import type { Branch } from "./tree.js";

/** Ids wrap, so that the distance between two always fits a signed count. */
export const ID_MASK = 2 ** 29 - 1;

/** Guesses that an old item keeps its id, and that new ones are numbered in order. */
class Guesses {
  /** The id after the last that no old item had. */
  next: number;

  /** `sources` says which item of `base` each came from. Past its end, all are new. */
  constructor(
    private readonly base: Branch,
    private readonly sources: readonly number[],
  ) {
    this.next = (base.ids ?? []).reduce((next, id) => Math.max(next, id + 1), 0) & ID_MASK;
  }

  at(index: number): number {
    return this.base.ids?.[this.sources[index] ?? NEW] ?? this.next;
  }

  settle(index: number, id: number): number {
    if (id !== this.base.ids?.[this.sources[index] ?? NEW]) this.next = (id + 1) & ID_MASK;
    return id;
  }
}

export function writeIds(out: BitWriter, { ids, length }: Branch, base: Branch = [], sources: number[] = []): void {
  if (length === 0 || !writeFlag(out, ids !== undefined)) return;
  const guesses = new Guesses(base, sources);
  let start = 0;
  for (const [index, id] of ids!.entries()) {
    if (id !== guesses.at(index)) {
      out.writeBoolean(true);
      out.writeCount(index - start);
      out.writeSigned(id - guesses.next);
      start = index + 1;
    }
    guesses.settle(index, id);
  }
  out.writeBoolean(false);
}

/** Gives `list` its ids, if it has any. */
export function readIds(input: BitReader, list: Branch, base: Branch = [], sources: number[] = []): Branch {
  if (list.length === 0 || !input.readBoolean()) return list;
  const guesses = new Guesses(base, sources);
  const nextMiss = (start: number): number =>
    input.readBoolean() ? start + input.readCount(list.length - start - 1) : -1;
  let miss = nextMiss(0);
  list.ids = list.map((_, index) => {
    if (index !== miss) return guesses.settle(index, guesses.at(index));
    const id = (guesses.next + input.readSigned()) & ID_MASK;
    miss = nextMiss(index + 1);
    return guesses.settle(index, id);
  });
  return list;
}
