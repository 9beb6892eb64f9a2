import { withRoom } from "../store/rows.js";
import { rankOf } from "../store/sorted-set.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { type DeltaBases, endRuns, writeRun } from "../wire/messages/delta.js";
import { countBelow } from "./count-below.js";
import type { ServerCore } from "./server-core.js";
import type { Sighting } from "./sightings.js";

/**
 * The runs of one frame for a stranger who sees every common entity. They are encoded once, and spliced into the
 * state of each player with a broad scope, around that player's exceptions.
 */
export class SharedRuns {
  /** The whole message for a player who needs nothing else in it: without feedback, and with blank feedback. */
  messages: [Uint8Array | null, Uint8Array | null] = [null, null];
  /** The bit of those messages at which the feedback starts. */
  feedbackAt: number = 0;
  frame!: DeltaBases;
  private readonly bits: BitWriter = new BitWriter(1024);
  private count: number = 0;
  /** For each changed entity: its rank, and where its body ends. */
  private ranks: Int32Array = new Int32Array(0);
  private ends: Int32Array = new Int32Array(0);
  /** For each run, the index of its first changed entity, and where that one's body starts. `count` follows the last index. */
  private starts: Int32Array = new Int32Array(0);
  private runs: Int32Array = new Int32Array(1);
  private runCount: number = 0;
  /** While one player's runs are written: the rank, among their entities, at which the last run ended. */
  private cursor: number = 0;

  constructor(private readonly core: ServerCore) {}

  encode(frame: DeltaBases): void {
    this.frame = frame;
    this.messages.fill(null);
    const count = (this.count = this.findChanged());
    const { common } = this.core.recorder;
    const { plainAccess } = this.core.records;
    const { ranks, starts, ends, runs } = this;
    const bits = this.bits.reset();
    let runCount = 0;
    for (let first = 0, cursor = 0; first < count;) {
      const rank = ranks[first]!;
      // Ranks only grow, so if the last is where it would be without gaps, there are none.
      let end = ranks[count - 1] === rank + count - 1 - first ? count : first + 1;
      while (end < count && ranks[end] === rank + end - first) end++;
      writeRun(bits, rank - cursor, end - first);
      starts[runCount] = bits.bitLength;
      runs[runCount++] = first;
      common.writeBodies(bits, rank, end - first, frame, plainAccess, ends, first);
      cursor = rank + end - first;
      first = end;
    }
    runs[(this.runCount = runCount)] = count;
  }

  write(out: BitWriter, exceptions: readonly Sighting[]): void {
    const { records, recorder } = this.core;
    /** What to add to a common rank to get the player's. */
    let shift = 0;
    let next = 0;
    this.cursor = 0;
    for (const { replica, access, since } of exceptions) {
      const isCommon = replica.rank >= 0;
      const rank = isCommon ? replica.rank : rankOf(recorder.common.replicas, replica.id);
      const index = countBelow(this.ranks, this.count, rank);
      const isShared = isCommon && index < this.count && this.ranks[index] === rank;
      const hasBody = access !== null && records.hasBody(replica, access, since, this.frame);
      this.copy(out, next, index, shift);
      next = isShared ? index + 1 : index;
      if (hasBody) {
        this.startRun(out, rank + shift, 1);
        records.writeBody(out, replica, access, since, this.frame);
      }
      shift += (access ? 1 : 0) - (isCommon ? 1 : 0);
    }
    this.copy(out, next, this.count, shift);
    endRuns(out);
  }

  private findChanged(): number {
    const { common, changeLog } = this.core.recorder;
    const { plainAccess } = this.core.records;
    const { base } = this.frame;
    const total = changeLog.gather(base, common.replicas.length);
    const candidates = changeLog.ranks;
    const ranks = (this.ranks = withRoom(this.ranks, total));
    this.starts = withRoom(this.starts, total);
    this.ends = withRoom(this.ends, total);
    this.runs = withRoom(this.runs, total + 1);
    if (changeLog.isExactFor(base) && !common.hasHiddenFields) {
      ranks.set(candidates.subarray(0, total));
      return total;
    }
    let count = 0;
    for (let i = 0; i < total; i++)
      if (common.hasBody(candidates[i]!, base, plainAccess)) ranks[count++] = candidates[i]!;
    return count;
  }

  /** Copies the changed entities from `first` up to `end`. Only the first and the last run need new headers. */
  private copy(out: BitWriter, first: number, end: number, shift: number): void {
    if (first === end) return;
    const { runs, runCount } = this;
    const firstRun = countBelow(runs, runCount, first + 1) - 1;
    const lastRun = countBelow(runs, runCount, end) - 1;
    const start = runs[firstRun] === first ? this.starts[firstRun]! : this.ends[first - 1]!;
    const firstEnd = Math.min(runs[firstRun + 1]!, end);
    this.copyRun(out, first, firstEnd, start, shift);
    if (firstRun === lastRun) return;
    const lastStart = runs[lastRun]!;
    out.splice(this.bits.words, this.ends[firstEnd - 1]!, this.ends[lastStart - 1]!);
    this.cursor = this.ranks[lastStart - 1]! + shift + 1;
    this.copyRun(out, lastStart, end, this.starts[lastRun]!, shift);
  }

  private copyRun(out: BitWriter, first: number, end: number, start: number, shift: number): void {
    this.startRun(out, this.ranks[first]! + shift, end - first);
    out.splice(this.bits.words, start, this.ends[end - 1]!);
  }

  private startRun(out: BitWriter, rank: number, length: number): void {
    writeRun(out, rank - this.cursor, length);
    this.cursor = rank + length;
  }
}
