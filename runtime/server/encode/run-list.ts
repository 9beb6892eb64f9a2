import { withRoom } from "../../store/rows.js";
import { type BitWriter, spliceAll, splice } from "../../wire/bits/bit-writer.js";
import { endRuns, runBits, writeRun } from "../../wire/messages/delta.js";

/** The bodies that one delta will hold, each named by its place in a `BodyCache`. It writes them as runs. */
export class RunList {
  /** For each stretch of bodies, the bits at which it starts and ends. */
  private spans: Int32Array = new Int32Array(64);
  private spanCount: number = 0;
  /** For each run: its first rank among the client's entities, its length, and its first span. */
  private runs: Int32Array = new Int32Array(64);
  private runCount: number = 0;
  /** The rank that would lengthen the last run. */
  private nextRank: number = -1;

  /** Empties the list, and makes room for this many calls of `add`. */
  reset(capacity: number): void {
    this.spans = withRoom(this.spans, capacity * 2);
    this.runs = withRoom(this.runs, capacity * 3 + 3);
    this.spanCount = this.runCount = 0;
    this.nextRank = -1;
  }

  /** Adds the bodies of `count` entities from `rank` on, which stand together from bit `start` to bit `end`. */
  add(rank: number, count: number, start: number, end: number): void {
    const { runs, spans } = this;
    const span = this.spanCount++;
    if (rank === this.nextRank) runs[this.runCount * 3 - 2]! += count;
    else {
      const at = this.runCount++ * 3;
      runs[at] = rank;
      runs[at + 1] = count;
      runs[at + 2] = span;
    }
    spans[span * 2] = start;
    spans[span * 2 + 1] = end;
    this.nextRank = rank + count;
  }

  /** The next body starts a run of its own. */
  endRun(): void {
    this.nextRank = -1;
  }

  /** How many bits `write` adds to the bodies. */
  get headerBits(): number {
    const { runs } = this;
    let bits = 1;
    for (let at = 0, cursor = 0; at < this.runCount * 3; cursor = runs[at]! + runs[at + 1]!, at += 3) {
      bits += runBits(runs[at]! - cursor, runs[at + 1]!);
    }
    return bits;
  }

  write(out: BitWriter, bodies: Int32Array): void {
    const { runs, spans, runCount } = this;
    runs[runCount * 3 + 2] = this.spanCount;
    for (let at = 0, cursor = 0; at < runCount * 3; cursor = runs[at]! + runs[at + 1]!, at += 3) {
      const first = runs[at + 2]!;
      const end = runs[at + 5]!;
      writeRun(out, runs[at]! - cursor, runs[at + 1]!);
      if (end === first + 1) splice(out, bodies, spans[first * 2]!, spans[first * 2 + 1]!);
      else spliceAll(out, bodies, spans, first, end);
    }
    endRuns(out);
  }
}
