import { Paged } from "./paged.js";

/** The last is a snapshot of plain data. */
export type Blob = string | Uint8Array | Paged<Uint8Array> | readonly unknown[];

/** How many words one entity's values take, and which of them stand for blobs. */
export interface RowLayout {
  readonly size: number;
  readonly blobs: readonly number[];
}

export const HEAD_SIZE = 8;

/** The array itself if it has this length or more, and otherwise a longer copy. */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array;
  const longer = new Int32Array(Math.max(length, array.length + (array.length >>> 1)));
  longer.set(array);
  return longer;
}

/**
 * The store of a world's quantized values. A row is `size` consecutive words, named by the index of its first.
 * `words` is replaced when the store grows, so nothing may hold it across `allocate`.
 */
export class Rows {
  words: Int32Array;
  /** By the index of the word that each stands for. A stored array is never written to, so rows share them. */
  readonly blobs: Map<number, Blob> = new Map();
  /** The bookkeeping of the histories that live here. It too is replaced when it grows. */
  heads: Int32Array = new Int32Array(HEAD_SIZE);
  readonly freeHeads: number[] = [];
  /** How many heads have been given out, the freed ones included. */
  headCount: number = 0;
  private used: number = 0;
  private readonly freeBySize: Map<number, number[]> = new Map();

  constructor(capacity: number = 1024) {
    this.words = new Int32Array(capacity);
  }

  allocate(size: number): number {
    const reused = this.freeBySize.get(size)?.pop();
    if (reused !== undefined) return reused;
    const at = this.used;
    this.used += size;
    this.words = withRoom(this.words, this.used);
    return at;
  }

  allocateHead(): number {
    const head = this.freeHeads.pop() ?? HEAD_SIZE * this.headCount++;
    this.heads = withRoom(this.heads, head + HEAD_SIZE);
    return head;
  }

  free(at: number, size: number): void {
    const free = this.freeBySize.get(size);
    if (free) free.push(at);
    else this.freeBySize.set(size, [at]);
  }

  /** Copies the words from `start` up to `end` of a row. */
  copy(layout: RowLayout, from: number, to: number, start: number = 0, end: number = layout.size): void {
    const words = this.words;
    for (let i = start; i < end; i++) words[to + i] = words[from + i]!;
    for (const i of layout.blobs) if (i >= start && i < end) this.blobs.set(to + i, this.blobs.get(from + i)!);
  }

  /** Whether the words from `start` up to `end` of two rows hold the same values. */
  equal(layout: RowLayout, a: number, b: number, start: number = 0, end: number = layout.size): boolean {
    const words = this.words;
    for (let i = start; i < end; i++) if (words[a + i] !== words[b + i]) return false;
    for (const i of layout.blobs) {
      if (i >= start && i < end && !sameBlob(this.blobs.get(a + i)!, this.blobs.get(b + i)!)) return false;
    }
    return true;
  }
}

/** Compares two blobs, or two parts of snapshots. Without `byIds`, equal items in another order are no change. */
export function sameBlob(a: unknown, b: unknown, byIds: boolean = true): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const { length } = a as unknown[];
  if (length !== (b as unknown[]).length) return false;
  if (a instanceof Paged) return b instanceof Paged && samePaged(a as Paged, b as Paged, byIds);
  const { ids } = a as { ids?: unknown };
  if (ids && byIds && !sameBlob(ids, (b as { ids?: unknown }).ids ?? ids)) return false;
  for (let i = 0; i < length; i++) {
    const left = (a as unknown[])[i];
    const right = (b as unknown[])[i];
    if (!Object.is(left, right) && !sameBlob(left, right, byIds)) return false;
  }
  return true;
}

/** The two have one length, but their pages may end at different places. */
function samePaged(a: Paged, b: Paged, byIds: boolean): boolean {
  let n = 0;
  let j = 0;
  for (const page of a.pages) {
    if (j === 0 && page === b.pages[n]) n++;
    else {
      for (let i = 0; i < page.length; i++) {
        const other = b.pages[n]!;
        if (byIds && page.ids && other.ids && page.ids[i] !== other.ids[j]) return false;
        if (!Object.is(page[i], other[j]) && !sameBlob(page[i], other[j], byIds)) return false;
        if (++j < other.length) continue;
        n++;
        j = 0;
      }
    }
  }
  return true;
}
