import { BitWriter } from "../../wire/bits/bit-writer.js";
import { type EncodedEvent, type EventPack, RPC, packEvents } from "../../wire/messages/events.js";

/** What an event's header is taken to cost, so that empty events count against the backlog too. */
const HEADER_BYTES = 4;
/** What the objects around one tick's events take in memory, and for how many ticks that goes uncounted. */
const TICK_BYTES = 320;
const FREE_TICKS = 256;

export interface CountedPack extends EventPack {
  readonly bytes: number;
  /** The ids of the entities whose RPCs it holds. */
  readonly called: readonly number[];
}

/**
 * The events that one client has not acknowledged. Each tick's are packed as they go on the wire, so the queue keeps
 * no entity alive, and takes about the memory that it counts.
 */
export class EventQueue {
  /** One for each tick that had events, oldest first. */
  packs: CountedPack[] = [];
  /** 0 only while there is no pack, since each event counts its header. */
  private wireBytes: number = 0;

  get bytes(): number {
    if (this.wireBytes === 0) return 0;
    return this.wireBytes + Math.max(0, this.packs.length - FREE_TICKS) * TICK_BYTES;
  }

  add(pack: CountedPack): void {
    this.packs.push(pack);
    this.wireBytes += pack.bytes;
  }

  hasAfter(tick: number): boolean {
    return this.wireBytes > 0 && this.packs.at(-1)!.tick > tick;
  }

  /** The index of the first pack after `tick`. */
  firstAfter(tick: number): number {
    let index = this.packs.length;
    while (index > 0 && this.packs[index - 1]!.tick > tick) index--;
    return index;
  }

  /** The bytes of the events after `tick`. */
  bytesAfter(tick: number): number {
    const { packs } = this;
    let bytes = 0;
    for (let index = this.firstAfter(tick); index < packs.length; index++) bytes += packs[index]!.bytes;
    return bytes;
  }

  /** The ids of the entities that have an RPC after `tick`. */
  calledAfter(tick: number): Set<number> {
    return new Set(this.packs.slice(this.firstAfter(tick)).flatMap(({ called }) => called));
  }

  release(ackedTick: number): void {
    if (this.wireBytes === 0) return;
    const { packs } = this;
    while (packs.length > 0 && packs[0]!.tick <= ackedTick) this.wireBytes -= packs.shift()!.bytes;
  }
}

/** Packs a tick's events for one client after another. Neighbours with the same events share one pack. */
export class EventPacker {
  private readonly out: BitWriter = new BitWriter();
  private events: readonly EncodedEvent[] = [];
  private last: CountedPack | null = null;

  pack(events: readonly EncodedEvent[]): CountedPack {
    const isSame = events.length === this.events.length && events.every((event, i) => event === this.events[i]);
    this.events = events;
    if (isSame) return this.last!;
    const bytes = events.reduce((sum, { payload }) => sum + HEADER_BYTES + ((payload.bitLength + 7) >>> 3), 0);
    const called: number[] = [];
    for (const { kind, id } of events) if (kind === RPC && id !== called.at(-1)) called.push(id);
    const { tick, kind, id, payload, count, lastId } = packEvents(this.out.reset(), events);
    return (this.last = { tick, kind, id, payload, count, lastId, bytes, called });
  }

  /** Lets go of the tick's events, which name entities. */
  finishTick(): void {
    if (this.events.length > 0) this.events = [];
  }
}
