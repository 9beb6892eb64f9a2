import { HEAD_SIZE } from "../store/rows.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { type DeltaBases, type Feedback, basesOf, writeBases, writeFeedback } from "../wire/messages/delta.js";
import { writeEvents } from "../wire/messages/events.js";
import { split } from "../wire/messages/fragment.js";
import { DELTA, startMessage } from "../wire/messages/message-type.js";
import type { ServerCore } from "./server-core.js";
import { SharedBodies } from "./shared-bodies.js";
import { SharedRuns } from "./shared-runs.js";
import type { Sightings } from "./sightings.js";
import { Slab } from "./slab.js";
import type { Viewer } from "./viewer.js";

/** One encoder for each pair of base ticks that is in use in this tick. */
class FramePool<T extends { encode(frame: DeltaBases): void }> {
  private readonly encoders: T[] = [];
  private readonly frames: DeltaBases[] = [];

  constructor(private readonly create: () => T) {}

  reset(): void {
    this.encoders.length = Math.min(this.encoders.length, this.frames.length + 8);
    this.frames.length = 0;
  }

  get inUse(): readonly T[] {
    return this.encoders.slice(0, this.frames.length);
  }

  get(tick: number, base: number, older: number): T {
    const { frames, encoders } = this;
    for (let i = 0; i < frames.length; i++)
      if (frames[i]!.base === base && frames[i]!.older === older) return encoders[i]!;
    const frame = basesOf(tick, base, older);
    const encoder = (encoders[frames.push(frame) - 1] ??= this.create());
    encoder.encode(frame);
    return encoder;
  }
}

const BLANK_FEEDBACK: Feedback = { stampMs: 0, earliness: 0, lateInputs: 0 };

/** Composes each player's delta from parts that are encoded once. */
export class Deltas {
  private tick: number = 0;
  private readonly runs: FramePool<SharedRuns>;
  private readonly bodies: FramePool<SharedBodies>;
  private readonly out: BitWriter = new BitWriter(1024);
  private readonly slab: Slab = new Slab();
  /** The fragments of this tick's shared messages, by their number and parity. */
  private readonly fragments: Map<Uint8Array, (Uint8Array[] | undefined)[]> = new Map();

  constructor(private readonly core: ServerCore) {
    this.runs = new FramePool(() => new SharedRuns(core));
    this.bodies = new FramePool(() => new SharedBodies(core));
  }

  start(tick: number): void {
    this.tick = tick;
    this.fragments.clear();
    this.runs.reset();
    this.bodies.reset();
  }

  order(sightings: Sightings, base: number, older: number): void {
    this.bodies.get(this.tick, base, older).order(sightings);
  }

  /** The frames take turns at each stretch of the histories, so that it is fetched from memory once. */
  encodeOrders(): void {
    const { inUse } = this.bodies;
    const histories = this.core.rows.heads.length / HEAD_SIZE;
    for (let word = 0; word * 32 < histories; word++) for (const bodies of inUse) bodies.encodeOrdered(word);
  }

  compose({ scope, outbox, budget }: Viewer, base: number, older: number, feedback: Feedback | null): Uint8Array {
    const { tick } = this;
    if (scope.listed) {
      const bodies = this.bodies.get(tick, base, older);
      const out = this.writeHeader(bodies.frame, budget !== null, feedback);
      writeEvents(out, outbox.events, outbox.firstAfter(base), tick);
      if (budget) budget.write(out, bodies);
      else bodies.write(out, scope.sightings);
      return this.cut(out);
    }
    const runs = this.runs.get(tick, base, older);
    if (scope.sightings.count === 0 && outbox.bytes === 0) return this.impersonal(runs, feedback);
    const firstEvent = outbox.firstAfter(base);
    if (scope.sightings.count === 0 && firstEvent === outbox.events.length) return this.impersonal(runs, feedback);
    const out = this.writeHeader(runs.frame, false, feedback);
    writeEvents(out, outbox.events, firstEvent, tick);
    runs.write(out, scope.sightings.all);
    return this.cut(out);
  }

  split(message: Uint8Array, count: number, withParity: boolean): readonly Uint8Array[] {
    const known = this.fragments.get(message) ?? [];
    return (known[count * 2 + Number(withParity)] ??= split(message, this.tick, count, withParity, this.slab.take));
  }

  /** Players with no events and no exceptions get the same message, or a copy with their feedback filled in. */
  private impersonal(runs: SharedRuns, feedback: Feedback | null): Uint8Array {
    const variant = feedback ? 1 : 0;
    let message = runs.messages[variant];
    if (!message) {
      runs.feedbackAt = this.writeHeader(runs.frame, false, null).bitLength - 1;
      const out = this.writeHeader(runs.frame, false, feedback && BLANK_FEEDBACK);
      writeEvents(out, [], 0, this.tick);
      runs.write(out, []);
      message = runs.messages[variant] = this.cut(out);
      this.fragments.set(message, []);
    }
    if (!feedback) return message;
    const { feedbackAt } = runs;
    const patch = this.out.reset();
    patch.writeBits(0, feedbackAt & 7);
    writeFeedback(patch, feedback);
    const copy = this.slab.take(message.length);
    copy.set(message);
    for (let i = 0; i < patch.byteLength; i++) copy[(feedbackAt >>> 3) + i]! |= patch.words[i >>> 2]! >>> (i << 3);
    return copy;
  }

  private writeHeader(frame: DeltaBases, budgeted: boolean, feedback: Feedback | null): BitWriter {
    const out = startMessage(this.out, DELTA);
    writeBases(out, frame, this.core.settings.sendEvery);
    out.writeBoolean(budgeted);
    writeFeedback(out, feedback);
    return out;
  }

  private cut(out: BitWriter): Uint8Array {
    const message = this.slab.take(out.byteLength);
    message.set(out.peekBytes());
    return message;
  }
}
