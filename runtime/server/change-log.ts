import type { ServerReplica } from "./server-replica.js";

interface Entry {
  tick: number;
  readonly changed: ServerReplica[];
}

/** Which entities changed in each recent state, so that a delta never visits one that did not. */
export class ChangeLog {
  /** Oldest first. */
  private readonly entries: Entry[] = [];
  /** The common entities that changed after tick `orderedAfter`, by rank. */
  private readonly ordered: ServerReplica[] = [];
  private orderedAfter: number = Infinity;
  /** A bit for each rank. All are clear between calls. */
  private marks: Int32Array = new Int32Array(0);

  constructor(private readonly common: readonly ServerReplica[]) {}

  /** Returns the list to fill for `tick`. It may hold entities from before, which the caller overwrites. */
  start(tick: number, oldestBase: number): ServerReplica[] {
    const { entries } = this;
    let entry: Entry | undefined;
    while (entries.length > 0 && entries[0]!.tick <= oldestBase) entry = entries.shift();
    entry ??= { tick, changed: [] };
    entry.tick = tick;
    entries.push(entry);
    this.orderedAfter = Infinity;
    return entry.changed;
  }

  /** The common entities that changed after `base`, by rank, and perhaps some that changed before. */
  after(base: number): readonly ServerReplica[] {
    if (base >= this.orderedAfter) return this.ordered;
    const { entries, common, ordered } = this;
    // A second base in one tick is rarely the last, so the list is then made for them all.
    const from = (this.orderedAfter = this.orderedAfter === Infinity ? base : 0);
    if (this.marks.length * 32 < common.length) this.marks = new Int32Array(Math.ceil(common.length / 16));
    const { marks } = this;
    for (let i = entries.length - 1; i >= 0 && entries[i]!.tick > from; i--) {
      const { changed } = entries[i]!;
      for (let j = 0; j < changed.length; j++) {
        const { rank } = changed[j]!;
        if (rank >= 0) marks[rank >>> 5]! |= 1 << rank;
      }
    }
    let count = 0;
    for (let word = 0; word * 32 < common.length; word++) {
      for (let bits = marks[word]!; bits !== 0; bits &= bits - 1) {
        ordered[count++] = common[word * 32 + 31 - Math.clz32(bits & -bits)]!;
      }
      marks[word] = 0;
    }
    ordered.length = count;
    return ordered;
  }
}
