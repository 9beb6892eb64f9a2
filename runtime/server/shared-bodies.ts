import { BitWriter } from "../wire/bit-writer.js";
import { tagOf } from "../wire/history.js";
import { HEAD_SIZE, withRoom } from "../wire/rows.js";
import { type Frame, endRuns, runBits, writeRun } from "../wire/state-format.js";
import type { Scope } from "./scope.js";
import type { ServerCore } from "./server-core.js";

/** The bodies of one frame, each encoded when the first player with a listed scope needs it. */
export class SharedBodies {
  frame!: Frame;
  readonly bits: BitWriter = new BitWriter(1024);
  /** For each sighting of the player in hand, where its body starts and ends. They are equal if it has none. */
  spans: Int32Array = new Int32Array(0);
  /** The same for each history, at a quarter of its head. The end is 0 until its shared body has been encoded. */
  private cache: Int32Array = new Int32Array(0);
  /** The indexes in `cache` that are in use. */
  private used: Int32Array = new Int32Array(0);
  private usedCount: number = 0;

  constructor(private readonly core: ServerCore) {}

  encode(frame: Frame): void {
    const { cache, used, usedCount } = this;
    const histories = this.core.rows.heads.length / HEAD_SIZE;
    for (let i = 0; i < usedCount; i++) cache[used[i]! + 1] = 0;
    this.frame = frame;
    this.usedCount = 0;
    this.cache = withRoom(cache, histories * 2);
    this.used = withRoom(used, histories);
    // So that no body ends at 0.
    this.bits.reset().writeBits(0, 1);
  }

  /** Makes room for the spans of this many sightings. */
  reserve(count: number): void {
    this.spans = withRoom(this.spans, count * 2);
  }

  write(out: BitWriter, scope: Scope): void {
    const { heads, sharedFrom } = scope;
    this.reserve(heads.length);
    const { cache, spans } = this;
    const { older } = this.frame;
    for (let i = 0; i < heads.length; i++) {
      const at = heads[i]! >> 2;
      if (sharedFrom[i]! > older) this.encodePersonal(scope, i);
      else {
        if (cache[at + 1] === 0) this.encodeShared(heads[i]!, at);
        spans[i * 2] = cache[at]!;
        spans[i * 2 + 1] = cache[at + 1]!;
      }
    }
    this.writeSpans(out, heads.length);
  }

  /** How many bits `writeSpans` would add to the bodies. */
  countRunBits(count: number): number {
    const { spans } = this;
    let bits = 1;
    for (let first = 0, cursor = 0; first < count; first++) {
      if (spans[first * 2] === spans[first * 2 + 1]) continue;
      const end = this.runEnd(first, count);
      bits += runBits(first - cursor, end - first);
      cursor = first = end;
    }
    return bits;
  }

  writeSpans(out: BitWriter, count: number): void {
    const { spans } = this;
    const { words } = this.bits;
    for (let first = 0, cursor = 0; first < count; first++) {
      if (spans[first * 2] === spans[first * 2 + 1]) continue;
      const end = this.runEnd(first, count);
      writeRun(out, first - cursor, end - first);
      for (let i = first; i < end; i++) out.splice(words, spans[i * 2]!, spans[i * 2 + 1]!);
      cursor = first = end;
    }
    endRuns(out);
  }

  private encodeShared(head: number, at: number): void {
    const { rows, recorder, records } = this.core;
    const { cache, bits, frame } = this;
    const rank = tagOf(rows.heads, head);
    cache[at] = cache[at + 1] = bits.bitLength;
    if (recorder.common.hasBody(rank, frame.base, records.plainSight)) {
      recorder.common.writeBodies(bits, rank, 1, frame, records.plainSight, cache, at + 1);
    }
    this.used[this.usedCount++] = at;
  }

  private encodePersonal({ sightings }: Scope, index: number): void {
    const { records } = this.core;
    const { spans, bits, frame } = this;
    const { replica, sight, since } = sightings[index]!;
    spans[index * 2] = bits.bitLength;
    if (records.hasBody(replica, sight!, since, frame)) records.writeBody(bits, replica, sight!, since, frame);
    spans[index * 2 + 1] = bits.bitLength;
  }

  private runEnd(first: number, count: number): number {
    const { spans } = this;
    let end = first + 1;
    while (end < count && spans[end * 2] !== spans[end * 2 + 1]) end++;
    return end;
  }
}
