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

/** Small enough for the allocator to reuse its memory, where a larger one would get fresh pages each time. */
const SLAB_BYTES = 64 * 1024;
const BLANK_FEEDBACK: Feedback = { stampMs: 0, earliness: 0, lateInputs: 0 };

/** Composes each player's delta from parts that are encoded once. */
export class Deltas {
  private tick: number = 0;
  private readonly runs: FramePool<SharedRuns>;
  private readonly bodies: FramePool<SharedBodies>;
  private readonly out: BitWriter = new BitWriter(1024);
  /** Messages are cut from a slab and never reused, since a link may keep them. A buffer for each would cost more. */
  private slab: Int32Array = new Int32Array(0);
  private slabBuffer: ArrayBufferLike = this.slab.buffer;
  /** The words of the newest message. */
  private slabStart: number = 0;
  private slabEnd: number = 0;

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
    if (scope.listed) {
      const bodies = this.bodies.get(tick, base, older);
      const out = this.writeHeader(bodies.frame, budget !== null, feedback);
      writeEvents(out, outbox.events, firstEvent, tick);
      if (budget) budget.write(out, bodies);
      else bodies.write(out, scope);
      return this.cut(out);
    }
    const runs = this.runs.get(tick, base, older);
    if (firstEvent === outbox.events.length && scope.sightings.length === 0) return this.impersonal(runs, feedback);
    const out = this.writeHeader(runs.frame, false, feedback);
    writeEvents(out, outbox.events, firstEvent, tick);
    runs.write(out, scope.sightings);
    return this.cut(out);
  }

  /** Players with no events and no exceptions get the same message, or a copy with their feedback filled in. */
  private impersonal(runs: SharedRuns, feedback: Feedback | null): Uint8Array {
    const variant = feedback ? 1 : 0;
    let message = runs.messages[variant];
    if (!message) {
      const out = this.writeHeader(runs.frame, false, feedback && BLANK_FEEDBACK);
      writeEvents(out, [], 0, this.tick);
      runs.write(out, []);
      message = runs.messages[variant] = this.cut(out);
    }
    if (!feedback) return message;
    const header = this.writeHeader(runs.frame, false, feedback);
    const copy = this.allocate(message.length);
    copy.set(message);
    for (let i = 0; i * 32 < header.bitLength; i++) this.slab[this.slabStart + i]! |= header.words[i]!;
    return copy;
  }

  private writeHeader(frame: Frame, budgeted: boolean, feedback: Feedback | null): BitWriter {
    const out = startMessage(this.out, DELTA);
    writeFrame(out, frame, this.core.settings.sendEvery);
    out.writeBoolean(budgeted);
    writeFeedback(out, feedback);
    return out;
  }

  private cut(out: BitWriter): Uint8Array {
    const message = this.allocate(out.byteLength);
    message.set(out.peekBytes());
    return message;
  }

  private allocate(bytes: number): Uint8Array {
    const words = (bytes + 3) >>> 2;
    if (this.slabEnd + words > this.slab.length) {
      this.slab = new Int32Array(Math.max(words, SLAB_BYTES / 4));
      this.slabBuffer = this.slab.buffer;
      this.slabEnd = 0;
    }
    this.slabStart = this.slabEnd;
    this.slabEnd += words;
    return new Uint8Array(this.slabBuffer, this.slabStart * 4, bytes);
  }
}
