import { tagOf } from "../../store/history.js";
import { type Rows, withRoom } from "../../store/rows.js";

/** The entities that changed in one state. */
export interface Changed {
  tick: number;
  /** The heads of their histories. One may since have been freed, or given to another entity. */
  heads: Int32Array;
  count: number;
}

/** Which entities changed in each recent state, so that a delta never visits one that has long been idle. */
export class ChangeLog {
  /** What `gather` has found, in order. */
  ranks: Int32Array = new Int32Array(0);
  private count: number = 0;
  /** `ranks` covers the states after this tick. */
  private gatheredAfter: number = Infinity;
  /** Oldest first. */
  private readonly entries: Changed[] = [];
  /** A bit for each rank. All are clear between calls. */
  private marks: Int32Array = new Int32Array(0);

  constructor(private readonly rows: Rows) {}

  /** The entry for `tick`, if that is the newest state and somebody gets it. */
  entryFor(tick: number): Changed | null {
    const entry = this.entries.at(-1);
    return entry?.tick === tick ? entry : null;
  }

  /** Returns an empty entry for `tick`, with room for `capacity` entities. */
  start(tick: number, oldestBase: number, capacity: number): Changed {
    const { entries } = this;
    let entry: Changed | undefined;
    while (entries.length > 0 && entries[0]!.tick <= oldestBase) entry = entries.shift();
    entry ??= { tick, heads: new Int32Array(0), count: 0 };
    entry.tick = tick;
    entry.heads = withRoom(entry.heads, capacity);
    entry.count = 0;
    entries.push(entry);
    this.gatheredAfter = Infinity;
    return entry;
  }

  /** Fills `ranks` with the common entities that changed after `base`, and perhaps others. Returns their number. */
  gather(base: number, total: number): number {
    if (base >= this.gatheredAfter) return this.count;
    // A second base in one tick is rarely the last, so the list is then made for them all.
    const from = (this.gatheredAfter = this.gatheredAfter === Infinity ? base : 0);
    const marks = (this.marks = withRoom(this.marks, (total + 31) >>> 5));
    const ranks = (this.ranks = withRoom(this.ranks, total));
    const state = this.rows.heads;
    if (this.gatherInOrder(from)) return this.count;
    // Where most of the world moves, telling which part does costs more than looking at all of it.
    const listed = this.entries.reduce((sum, { tick, count }) => (tick > from ? sum + count : sum), 0);
    if (listed > total && !this.isOnlyNewestAfter(from)) {
      for (let rank = 0; rank < total; rank++) ranks[rank] = rank;
      return (this.count = total);
    }
    for (const { tick, heads, count } of this.entries) {
      for (let i = tick > from ? 0 : count; i < count; i++) {
        const rank = tagOf(state, heads[i]!);
        if (rank >= 0) marks[rank >>> 5]! |= 1 << rank;
      }
    }
    let count = 0;
    for (let word = 0; word * 32 < total; word++) {
      for (let bits = marks[word]!; bits !== 0; bits &= bits - 1)
        ranks[count++] = word * 32 + 31 - Math.clz32(bits & -bits);
      marks[word] = 0;
    }
    return (this.count = count);
  }

  private isOnlyNewestAfter(tick: number): boolean {
    return (this.entries.at(-2)?.tick ?? 0) <= tick;
  }

  /** The changes of the newest state are in order already, unless entities have slept or died. */
  private gatherInOrder(from: number): boolean {
    if (!this.isOnlyNewestAfter(from)) return false;
    const { heads, count } = this.entries.at(-1)!;
    const { ranks } = this;
    const state = this.rows.heads;
    for (let i = 0, previous = -1; i < count; i++) {
      const rank = tagOf(state, heads[i]!);
      if (rank <= previous) return false;
      ranks[i] = previous = rank;
    }
    this.count = count;
    return true;
  }
}
