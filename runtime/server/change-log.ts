import { TAG } from "../wire/history.js";
import { type Rows, withRoom } from "../wire/rows.js";
import type { ServerReplica } from "./server-replica.js";

/** The entities that changed in one state. */
export interface Changed {
  tick: number;
  /** The heads of their histories. One may since have been freed, or given to another entity. */
  heads: Int32Array;
  count: number;
  /** The entities themselves, while the spatial grid wants them. */
  moved: ServerReplica[] | null;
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

  /** Returns an empty entry for `tick`, with room for `capacity` entities. */
  start(tick: number, oldestBase: number, capacity: number): Changed {
    const { entries } = this;
    let entry: Changed | undefined;
    while (entries.length > 0 && entries[0]!.tick <= oldestBase) entry = entries.shift();
    entry ??= { tick, heads: new Int32Array(0), count: 0, moved: null };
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
    for (const { tick, heads, count } of this.entries) {
      for (let i = tick > from ? 0 : count; i < count; i++) {
        const rank = state[heads[i]! + TAG]!;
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
}
