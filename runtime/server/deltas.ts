import { BitWriter } from "../wire/bit-writer.js";
import { DELTA, startMessage } from "../wire/messages.js";
import { type Feedback, type Frame, frameOf, writeEvents, writeFeedback, writeFrame } from "../wire/state-format.js";
import type { ServerCore } from "./server-core.js";
import { SharedBodies } from "./shared-bodies.js";
import { SharedRuns } from "./shared-runs.js";
import type { Viewer } from "./viewer.js";

/** One encoder for each pair of base ticks that is in use in this tick. */
class FramePool<T extends { encode(frame: Frame): void }> {
  private readonly encoders: T[] = [];
  private readonly frames: Frame[] = [];

  constructor(private readonly create: () => T) {}

  reset(): void {
    this.encoders.length = Math.min(this.encoders.length, this.frames.length + 8);
    this.frames.length = 0;
  }

  get(tick: number, base: number, older: number): T {
    const { frames, encoders } = this;
    for (let i = 0; i < frames.length; i++)
      if (frames[i]!.base === base && frames[i]!.older === older) return encoders[i]!;
    const frame = frameOf(tick, base, older);
    const encoder = (encoders[frames.push(frame) - 1] ??= this.create());
    encoder.encode(frame);
    return encoder;
  }
}

const SLAB_BYTES = 256 * 1024;

/** Composes each player's delta from parts that are encoded once. */
export class Deltas {
  private tick: number = 0;
  private readonly runs: FramePool<SharedRuns>;
  private readonly bodies: FramePool<SharedBodies>;
  private readonly out: BitWriter = new BitWriter(1024);
  /** Messages are cut from a slab and never reused, since a link may keep them. A buffer for each would cost more. */
  private slab: Int32Array = new Int32Array(0);
  private slabUsed: number = 0;

  constructor(private readonly core: ServerCore) {
    this.runs = new FramePool(() => new SharedRuns(core));
    this.bodies = new FramePool(() => new SharedBodies(core));
  }

  start(tick: number): void {
    this.tick = tick;
    this.runs.reset();
    this.bodies.reset();
  }

  compose({ scope, outbox, budget }: Viewer, base: number, older: number, feedback: Feedback | null): Uint8Array {
    const { tick } = this;
    const firstEvent = outbox.firstAfter(base);
    const runs = scope.listed ? null : this.runs.get(tick, base, older);
    const impersonal = runs && !feedback && firstEvent === outbox.events.length && scope.sightings.length === 0;
    if (impersonal && runs.message) return runs.message;
    const bodies = runs ? null : this.bodies.get(tick, base, older);
    const out = startMessage(this.out, DELTA);
    writeFrame(out, (runs ?? bodies!).frame, this.core.settings.sendEvery);
    out.writeBoolean(bodies !== null && budget !== null);
    writeFeedback(out, feedback);
    writeEvents(out, outbox.events, firstEvent, tick);
    if (runs) runs.write(out, scope.sightings);
    else if (budget) budget.write(out, bodies!);
    else bodies!.write(out, scope.sightings);
    const message = this.cut(out);
    if (impersonal) runs.message = message;
    return message;
  }

  private cut(out: BitWriter): Uint8Array {
    const count = (out.bitLength + 31) >>> 5;
    if (count * 16 > SLAB_BYTES) return out.toBytes();
    if (this.slabUsed + count > this.slab.length) {
      this.slab = new Int32Array(SLAB_BYTES / 4);
      this.slabUsed = 0;
    }
    const { slab, slabUsed } = this;
    const { words } = out;
    for (let i = 0; i < count; i++) slab[slabUsed + i] = words[i]!;
    this.slabUsed += count;
    return new Uint8Array(slab.buffer, slabUsed * 4, out.byteLength);
  }
}
