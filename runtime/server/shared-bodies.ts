import { BitWriter } from "../wire/bit-writer.js";
import { type Frame, endRuns, runBits, writeRun } from "../wire/state-format.js";
import type { Sighting } from "./scope.js";
import type { ServerCore } from "./server-core.js";

/** The bodies of one frame, each encoded when the first player with a listed scope needs it. */
export class SharedBodies {
  frame!: Frame;
  readonly bits: BitWriter = new BitWriter(1024);
  /** For each sighting of the player in hand, where its body starts and ends. An entity with no body has neither. */
  spans: Int32Array = new Int32Array(0);
  /** By rank: the tick for which the body was encoded, its start and its end. */
  private cache: Int32Array = new Int32Array(0);

  constructor(private readonly core: ServerCore) {}

  encode(frame: Frame): void {
    this.frame = frame;
    this.bits.reset();
    const needed = this.core.recorder.common.length * 3;
    if (needed > this.cache.length) this.cache = new Int32Array(needed + (needed >> 1));
  }

  /** Makes room for the spans of this many sightings. */
  reserve(count: number): void {
    if (count * 2 > this.spans.length) this.spans = new Int32Array(count * 4);
  }

  /** Sets the span of the sighting with this index. */
  find(sighting: Sighting, index: number): void {
    const { cache, spans, frame } = this;
    const { replica, since } = sighting;
    const shared =
      sighting.sight === this.core.records.plainSight && (since <= frame.older || since === replica.bornAt);
    const at = replica.rank * 3;
    if (shared && cache[at] === frame.tick) {
      spans[index * 2] = cache[at + 1]!;
      spans[index * 2 + 1] = cache[at + 2]!;
      return;
    }
    const { bits } = this;
    const { records } = this.core;
    const start = (spans[index * 2] = bits.bitLength);
    if (records.hasBody(replica, sighting.sight!, since, frame)) {
      records.writeBody(bits, replica, sighting.sight!, since, frame);
    }
    spans[index * 2 + 1] = bits.bitLength;
    if (!shared) return;
    cache[at] = frame.tick;
    cache[at + 1] = start;
    cache[at + 2] = bits.bitLength;
  }

  write(out: BitWriter, sightings: readonly Sighting[]): void {
    this.reserve(sightings.length);
    for (let i = 0; i < sightings.length; i++) this.find(sightings[i]!, i);
    this.writeSpans(out, sightings.length);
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

  private runEnd(first: number, count: number): number {
    const { spans } = this;
    let end = first + 1;
    while (end < count && spans[end * 2] !== spans[end * 2 + 1]) end++;
    return end;
  }
}
