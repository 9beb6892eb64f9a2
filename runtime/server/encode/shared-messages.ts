import { BitWriter } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, type Feedback, basesOf, writeDeltaHeader } from "../../wire/messages/delta.js";
import { split } from "../../wire/messages/fragment.js";
import { DELTA, startMessage } from "../../wire/messages/message-type.js";
import type { DeltaSource, NewsSource } from "./delta-encoder.js";
import type { Feed } from "./feed.js";
import type { Slab } from "./slab.js";

const BLANK_FEEDBACK: Feedback = { stampMs: 0, earliness: 0, lateInputs: 0 };

interface Shared {
  readonly base: number;
  readonly older: number;
  readonly hasFeedback: boolean;
  readonly message: Uint8Array;
}

/**
 * A cache in front of the encoder, which gives the same bytes. Players with the same bases, no exceptions and no events
 * get one message, or a copy of it with their feedback filled in. They share its fragments too.
 */
export class SharedMessages implements DeltaSource, NewsSource {
  private tick: number = 0;
  private shared: Shared[] = [];
  /** For each shared message, its fragments by their number and parity. */
  private readonly fragments: Map<Uint8Array, (Uint8Array[] | undefined)[]> = new Map();

  constructor(
    private readonly sendEvery: number,
    private readonly encoder: DeltaSource & NewsSource,
    private readonly slab: Slab,
  ) {}

  startState(tick: number): void {
    this.tick = tick;
    if (this.shared.length === 0) return;
    this.shared = [];
    this.fragments.clear();
  }

  encode(feed: Feed, feedback: Feedback | null): Uint8Array {
    const { visible, queue, acks } = feed;
    const isPersonal = visible.isListed || visible.entries.count > 0 || queue.hasAfter(acks.base);
    if (isPersonal) return this.encoder.encode(feed, feedback);
    const message = this.find(feed, feedback !== null);
    if (!feedback) return message;
    const copy = this.slab.copy(message);
    fillInFeedback(copy, basesOf(this.tick, acks.base, acks.oldest), this.sendEvery, feedback);
    return copy;
  }

  hasNews(feed: Feed): boolean {
    return this.encoder.hasNews(feed);
  }

  split(message: Uint8Array, count: number, withParity: boolean): readonly Uint8Array[] {
    const known = this.fragments.get(message) ?? [];
    return (known[count * 2 + Number(withParity)] ??= split(message, this.tick, count, withParity, this.slab.take));
  }

  private find(feed: Feed, hasFeedback: boolean): Uint8Array {
    const { base, oldest: older } = feed.acks;
    for (const each of this.shared) {
      if (each.base === base && each.older === older && each.hasFeedback === hasFeedback) return each.message;
    }
    const message = this.encoder.encode(feed, hasFeedback ? BLANK_FEEDBACK : null);
    this.shared.push({ base, older, hasFeedback, message });
    this.fragments.set(message, []);
    return message;
  }
}

const header = new BitWriter();

/** Blank feedback is zeros, so the real header can be laid over it. */
function fillInFeedback(message: Uint8Array, bases: DeltaBases, sendEvery: number, feedback: Feedback): void {
  writeDeltaHeader(startMessage(header, DELTA), bases, sendEvery, false, feedback);
  for (let i = 0; i < header.byteLength; i++) message[i]! |= header.words[i >>> 2]! >>> (i << 3);
}
