import { BitWriter } from "../wire/bit-writer.js";
import { type Frame, endRuns, writeRun } from "../wire/state-format.js";
import { rankOf } from "../world/roster.js";
import type { Sighting } from "./scope.js";
import type { ServerCore } from "./server-core.js";
import type { ServerReplica } from "./server-replica.js";

/**
 * The runs of one frame for a stranger who sees every common entity. They are encoded once, and spliced into the
 * state of each player with a broad scope, around that player's exceptions.
 */
export class SharedRuns {
  /** The whole message, once it has been made for a player who needs nothing else in it. */
  message: Uint8Array | null = null;
  frame!: Frame;
  private readonly bits: BitWriter = new BitWriter(1024);
  private readonly changed: ServerReplica[] = [];
  private count: number = 0;
  /** For each changed entity: where its body starts and ends, and the indexes at which its run starts and ends. */
  private starts: Int32Array = new Int32Array(0);
  private ends: Int32Array = new Int32Array(0);
  private runStarts: Int32Array = new Int32Array(0);
  private runEnds: Int32Array = new Int32Array(0);
  /** While one player's runs are written: the rank, among their entities, at which the last run ended. */
  private cursor: number = 0;

  constructor(private readonly core: ServerCore) {}

  encode(frame: Frame): void {
    this.frame = frame;
    this.message = null;
    this.findChanged();
    const { records } = this.core;
    const { changed, count, starts, ends, runStarts, runEnds } = this;
    const bits = this.bits.reset();
    for (let first = 0, cursor = 0; first < count;) {
      const rank = changed[first]!.rank;
      let end = first + 1;
      while (end < count && changed[end]!.rank === rank + end - first) end++;
      writeRun(bits, rank - cursor, end - first);
      for (let i = first; i < end; i++) {
        const replica = changed[i]!;
        starts[i] = bits.bitLength;
        records.writeBody(bits, replica, records.plainSight, replica.bornAt, frame);
        ends[i] = bits.bitLength;
        runStarts[i] = first;
        runEnds[i] = end;
      }
      cursor = rank + end - first;
      first = end;
    }
  }

  write(out: BitWriter, exceptions: readonly Sighting[]): void {
    const { records, recorder } = this.core;
    /** What to add to a common rank to get the player's. */
    let shift = 0;
    let next = 0;
    this.cursor = 0;
    for (const { replica, sight, since } of exceptions) {
      const common = replica.rank >= 0;
      const hasBody = sight !== null && records.hasBody(replica, sight, since, this.frame);
      const index = this.indexOf(replica.id, next);
      this.copy(out, next, index, shift);
      next = index < this.count && this.changed[index] === replica ? index + 1 : index;
      if (hasBody) {
        this.startRun(out, (common ? replica.rank : rankOf(recorder.common, replica.id)) + shift, 1);
        records.writeBody(out, replica, sight, since, this.frame);
      }
      shift += (sight ? 1 : 0) - (common ? 1 : 0);
    }
    this.copy(out, next, this.count, shift);
    endRuns(out);
  }

  private findChanged(): void {
    const { recorder, records, rows } = this.core;
    const { changed } = this;
    const { base } = this.frame;
    const candidates = recorder.changeLog.after(base);
    let count = 0;
    for (let i = 0; i < candidates.length; i++) {
      const replica = candidates[i]!;
      if (replica.changedAfter(Math.max(base, replica.bornAt), records.plainSight, rows)) {
        changed[count++] = replica;
      }
    }
    changed.length = this.count = count;
    if (count <= this.starts.length) return;
    this.starts = new Int32Array(count * 2);
    this.ends = new Int32Array(count * 2);
    this.runStarts = new Int32Array(count * 2);
    this.runEnds = new Int32Array(count * 2);
  }

  private indexOf(id: number, from: number): number {
    return from === this.count || this.changed[from]!.id >= id ? from : rankOf(this.changed, id);
  }

  /** Copies the changed entities from `first` up to `end`. Only the first and the last run need new headers. */
  private copy(out: BitWriter, first: number, end: number, shift: number): void {
    if (first === end) return;
    const firstEnd = Math.min(this.runEnds[first]!, end);
    this.copyRun(out, first, firstEnd, shift);
    if (firstEnd === end) return;
    const lastStart = this.runStarts[end - 1]!;
    out.splice(this.bits.words, this.ends[firstEnd - 1]!, this.ends[lastStart - 1]!);
    this.cursor = this.changed[lastStart - 1]!.rank + shift + 1;
    this.copyRun(out, lastStart, end, shift);
  }

  private copyRun(out: BitWriter, first: number, end: number, shift: number): void {
    this.startRun(out, this.changed[first]!.rank + shift, end - first);
    out.splice(this.bits.words, this.starts[first]!, this.ends[end - 1]!);
  }

  private startRun(out: BitWriter, rank: number, length: number): void {
    writeRun(out, rank - this.cursor, length);
    this.cursor = rank + length;
  }
}
