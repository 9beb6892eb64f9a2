/** Finds where the items of a list came from, for a delta and for a client that keeps its objects. */
import { Paged } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import type { Branch, Tree } from "./tree.js";

export const NEW = -1;

/** Past this many insertions and removals, the search for the shortest edit costs more than it saves. */
const MAX_EDITS = 64;

/** A text that two trees of one type share if they are equal. */
function print(tree: Tree): string {
  if (typeof tree === "string") return JSON.stringify(tree);
  if (tree instanceof Paged) return `[${(tree as Paged).pages.map(printParts).join()}]`;
  if (typeof tree === "object" && tree) return `[${printParts(tree as Branch)}]`;
  return Object.is(tree, -0) ? "-0" : String(tree);
}

function printParts(parts: ArrayLike<Tree>): string {
  return Array.from(parts, print).join();
}

/** Myers's shortest edit. Tells `match` of each pair that it keeps, and returns false if it gives up. */
function matchInOrder(old: Branch, now: Branch, match: (from: number, to: number) => void): boolean {
  // For each count of edits and each diagonal, how far into `old` a path gets.
  const rounds: number[][] = [];
  const isInsertion = (edits: number, k: number): boolean =>
    k === 0 || (k < edits && rounds[edits - 1]![k - 1]! < rounds[edits - 1]![k]!);
  const startOf = (edits: number, k: number): number =>
    edits === 0 ? 0 : isInsertion(edits, k) ? rounds[edits - 1]![k]! : rounds[edits - 1]![k - 1]! + 1;
  for (let edits = 0; edits <= MAX_EDITS; edits++) {
    const round: number[] = [];
    rounds.push(round);
    for (let k = 0; k <= edits; k++) {
      const offset = edits - 2 * k;
      let x = startOf(edits, k);
      while (x < old.length && x + offset < now.length && sameBlob(old[x], now[x + offset])) x++;
      round.push(x);
      if (x < old.length || x + offset < now.length) continue;
      for (; edits >= 0; edits--) {
        for (let at = startOf(edits, k); at < rounds[edits]![k]!; at++) match(at, at + edits - 2 * k);
        if (edits > 0 && !isInsertion(edits, k)) k--;
      }
      return true;
    }
  }
  return false;
}

/** How many items two long lists are known to have in common. */
export type Overlap = (a: Paged, b: Paged) => number;

function sharedPages(a: Paged, b: Paged): number {
  return a.pages.reduce((sum, page, n) => sum + (page === b.pages[n] ? page.length : 0), 0);
}

/** How many parts two trees have in common. */
function likeness(a: Tree, b: Tree, overlap: Overlap): number {
  if (a instanceof Paged && b instanceof Paged) return overlap(a as Paged, b as Paged);
  if (!Array.isArray(a) || !Array.isArray(b)) return sameBlob(a, b) ? 1 : 0;
  return a.reduce<number>((sum, part, index) => sum + (index < b.length ? likeness(part, b[index], overlap) : 0), 0);
}

function overlaps(a: Tree, b: Tree, overlap: Overlap): boolean {
  if (a instanceof Paged) return b instanceof Paged && overlap(a as Paged, b as Paged) > 0;
  return Array.isArray(a) && Array.isArray(b) && a.some((part, index) => overlaps(part, b[index], overlap));
}

class Alignment {
  readonly sources: number[];
  private readonly used: Uint8Array;

  constructor(
    private readonly old: Branch,
    private readonly now: Branch,
    private readonly overlap: Overlap,
  ) {
    this.sources = new Array<number>(now.length).fill(NEW);
    this.used = new Uint8Array(old.length);
  }

  match(from: number, to: number): void {
    this.sources[to] = from;
    this.used[from] = 1;
  }

  /** Matches the items that are left over and have equal keys. An item whose key is undefined stays. */
  matchBy(keyOf: (item: Tree) => unknown): void {
    if (!this.sources.includes(NEW) || !this.used.includes(0)) return;
    const free = new Map<unknown, number[]>();
    for (let from = this.old.length - 1; from >= 0; from--) {
      const key = this.used[from] ? undefined : keyOf(this.old[from]);
      if (key !== undefined && !free.get(key)?.push(from)) free.set(key, [from]);
    }
    for (let to = 0; to < this.now.length && free.size > 0; to++) {
      const from = this.sources[to] === NEW ? free.get(keyOf(this.now[to]))?.pop() : undefined;
      if (from !== undefined) this.match(from, to);
    }
  }

  /** Matches the long items that are left over with those in their places, if the two overlap. */
  matchAlike(): void {
    const { old, now, sources, used } = this;
    for (let at = 0; at < Math.min(old.length, now.length); at++) {
      if (sources[at] === NEW && !used[at] && overlaps(old[at], now[at], this.overlap)) this.match(at, at);
    }
  }

  /** Takes the new items between two matches as changes of the old ones there. */
  matchGaps(): void {
    const { old, now, sources, used, overlap } = this;
    for (let to = 0, from = 0; to < now.length;) {
      if (sources[to] !== NEW) {
        from = sources[to++]! + 1;
        continue;
      }
      let [olds, news] = [0, 0];
      while (from + olds < old.length && !used[from + olds]) olds++;
      while (sources[to + news] === NEW) news++;
      for (; olds > 0 && news > 0;) {
        const score = likeness(old[from], now[to], overlap);
        const skipsOld = olds > news && likeness(old[from + 1], now[to], overlap) > score;
        const skipsNew = news > olds && likeness(old[from], now[to + 1], overlap) > score;
        if (!skipsOld && !skipsNew) this.match(from, to);
        if (!skipsNew) [from, olds] = [from + 1, olds - 1];
        if (!skipsOld) [to, news] = [to + 1, news - 1];
      }
      to += news;
    }
  }
}

/** For each item of `now`, the index of the item of `old` that it is or was, or `NEW`. No index comes twice. */
export function align(old: Branch, now: Branch, isKeyed: boolean, overlap: Overlap = sharedPages): number[] {
  const alignment = new Alignment(old, now, overlap);
  if (isKeyed) {
    alignment.matchBy((entry) => (entry as Branch)[0] ?? null);
    return alignment.sources;
  }
  if (old.ids && now.ids) {
    const indices = new Map(old.ids.map((id, from) => [id, from]));
    for (const [to, id] of now.ids.entries()) {
      if (indices.has(id)) alignment.match(indices.get(id)!, to);
      indices.delete(id);
    }
  } else if (!matchInOrder(old, now, (from, to) => alignment.match(from, to))) {
    for (let at = 0; at < Math.min(old.length, now.length); at++)
      if (sameBlob(old[at], now[at])) alignment.match(at, at);
  }
  // What shares pages is one item, and too long to print.
  alignment.matchAlike();
  // A number that has moved costs less to send again than to point at.
  alignment.matchBy((item) => (typeof item === "object" || typeof item === "string" ? print(item) : undefined));
  alignment.matchGaps();
  return alignment.sources;
}
