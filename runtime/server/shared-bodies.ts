import { tagOf } from "../store/history.js";
import { HEAD_SIZE, withRoom } from "../store/rows.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { type DeltaBases, endRuns, runBits, writeRun } from "../wire/messages/delta.js";
import type { ServerCore } from "./server-core.js";
import type { Sighting, Sightings } from "./sightings.js";

/**
 * The bodies of one frame for players with a listed scope, each encoded once. Those that were ordered are encoded ahead,
 * in the order of memory, and any other when it is first needed.
 */
export class SharedBodies {
  frame!: DeltaBases;
  readonly bits: BitWriter = new BitWriter(1024);
  /** For each sighting of the player in hand, where its body starts and ends. They are equal if it has none. */
  spans: Int32Array = new Int32Array(0);
  /** The same for each history, at a quarter of its head. The end is 0 until its shared body has been encoded. */
  private cache: Int32Array = new Int32Array(0);
  /** The indexes in `cache` that are in use. */
  private used: Int32Array = new Int32Array(0);
  private usedCount: number = 0;
  /** A bit for each history. */
  private ordered: Int32Array = new Int32Array(0);

  constructor(private readonly core: ServerCore) {}

  encode(frame: DeltaBases): void {
    const { cache, used, usedCount } = this;
    const histories = this.core.rows.heads.length / HEAD_SIZE;
    for (let i = 0; i < usedCount; i++) cache[used[i]! + 1] = 0;
    this.frame = frame;
    this.usedCount = 0;
    this.cache = withRoom(cache, histories * 2);
    this.used = withRoom(used, histories);
    this.ordered = withRoom(this.ordered, (histories + 31) >>> 5);
    // So that no body ends at 0.
    this.bits.reset().writeBits(0, 1);
  }

  /** Makes room for the spans of this many sightings. */
  reserve(count: number): void {
    this.spans = withRoom(this.spans, count * 2);
  }

  /** A head is 8 words, so a shift by 3 turns it into the number of its history and back. */
  order({ heads, count }: Sightings): void {
    const { ordered } = this;
    for (let i = 0; i < count; i++) {
      const history = heads[i]! >> 3;
      if (history >= 0) ordered[history >> 5]! |= 1 << history;
    }
  }

  /** Encodes those that have been ordered among 32 histories. */
  encodeOrdered(word: number): void {
    for (let bits = this.ordered[word]!; bits !== 0; bits &= bits - 1) {
      this.encodeShared((word * 32 + 31 - Math.clz32(bits & -bits)) << 3);
    }
    this.ordered[word] = 0;
  }

  write(out: BitWriter, { all, heads, count }: Sightings): void {
    this.reserve(count);
    const { cache, spans } = this;
    for (let i = 0; i < count; i++) {
      if (heads[i]! < 0) {
        if (!this.isShared(all[i]!)) {
          this.encodePersonal(all[i]!, i);
          continue;
        }
        heads[i] = ~heads[i]!;
      }
      const at = heads[i]! >> 2;
      if (cache[at + 1] === 0) this.encodeShared(heads[i]!);
      spans[i * 2] = cache[at]!;
      spans[i * 2 + 1] = cache[at + 1]!;
    }
    this.writeSpans(out, count);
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
      out.spliceAll(words, spans, first, end);
      cursor = first = end;
    }
    endRuns(out);
  }

  /** Once true it stays so, because the older base never moves back. */
  private isShared({ replica, access, since }: Sighting): boolean {
    return access === this.core.records.plainAccess && (since <= this.frame.older || since === replica.bornAt);
  }

  private encodeShared(head: number): void {
    const at = head >> 2;
    const { rows, recorder, records } = this.core;
    const { cache, bits, frame } = this;
    const rank = tagOf(rows.heads, head);
    cache[at] = cache[at + 1] = bits.bitLength;
    if (recorder.common.hasBody(rank, frame.base, records.plainAccess)) {
      recorder.common.writeBodies(bits, rank, 1, frame, records.plainAccess, cache, at + 1);
    }
    this.used[this.usedCount++] = at;
  }

  private encodePersonal({ replica, access, since }: Sighting, index: number): void {
    const { records } = this.core;
    const { spans, bits, frame } = this;
    spans[index * 2] = bits.bitLength;
    if (records.hasBody(replica, access!, since, frame)) records.writeBody(bits, replica, access!, since, frame);
    spans[index * 2 + 1] = bits.bitLength;
  }

  private runEnd(first: number, count: number): number {
    const { spans } = this;
    let end = first + 1;
    while (end < count && spans[end * 2] !== spans[end * 2 + 1]) end++;
    return end;
  }
}
