/** events: their number, and for each its tick, its kind, an id, and a payload that depends on the kind */
import type { BitReader } from "../bits/bit-reader.js";
import { type BitWriter, type Payload, splice, writePayload } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

/** An entity's record follows. */
export const SPAWN = 0;
export const DESTROY = 1;
/** An entity comes into view, or what is seen of it changes. Its record follows. */
export const SHOW = 2;
export const HIDE = 3;
/** The RPC's index and its arguments follow. */
export const RPC = 4;
/** A collection's index and an operation on it follow. */
export const EDIT = 5;
/** The owner's id and the parent's follow. */
export const RELATE = 6;
export const TELEPORT = 7;
/** The id is that of a request. Its outcome and the reply or an error's text follow. */
export const REPLY = 8;

export const REPLY_OK = 0;
export const REPLY_REFUSED = 1;
export const REPLY_FAILED = 2;
export const REPLY_REJECTED = 3;

export interface EventHeader {
  readonly tick: number;
  readonly kind: number;
  readonly id: number;
}

export interface EncodedEvent extends EventHeader {
  readonly payload: Payload;
}

/** Several events of one tick, as one. The header is that of the first, and the payload runs on through the last. */
export interface EventPack extends EncodedEvent {
  readonly count: number;
  readonly lastId: number;
}

export function packEvents(out: BitWriter, events: readonly EncodedEvent[]): EventPack {
  const { tick, kind, id, payload } = events[0]!;
  const { words, bitLength } = payload;
  if (events.length === 1) return { tick, kind, id, payload: { words, bitLength }, count: 1, lastId: id };
  splice(out, words, 0, bitLength);
  for (let i = 1; i < events.length; i++) writeEvent(out, events[i]!, tick, events[i - 1]!.id);
  return { tick, kind, id, payload: out.toPayload(), count: events.length, lastId: events.at(-1)!.id };
}

/** Writes the events from index `first` on, which are in order and no later than `tick`. */
export function writeEvents(
  out: BitWriter,
  events: readonly (EncodedEvent & Partial<EventPack>)[],
  first: number,
  tick: number,
): void {
  let count = 0;
  for (let i = first; i < events.length; i++) count += events[i]!.count ?? 1;
  out.writeCount(count);
  for (let i = first, previousTick = tick, previousId = 0; i < events.length; i++) {
    const event = events[i]!;
    writeEvent(out, event, previousTick, previousId);
    previousTick = event.tick;
    previousId = event.lastId ?? event.id;
  }
}

function writeEvent(out: BitWriter, event: EncodedEvent, previousTick: number, previousId: number): void {
  out.writeCount(Math.abs(event.tick - previousTick));
  out.writeCount(event.kind);
  out.writeSigned(event.id - previousId);
  splice(out, event.payload.words, 0, event.payload.bitLength);
}

/** Calls `readRest` for each event, with the reader at its payload. */
export function readEvents(input: BitReader, tick: number, readRest: (header: EventHeader) => void): void {
  const count = input.readCount(input.bitsLeft);
  let eventTick = tick;
  let id = 0;
  for (let i = 0; i < count; i++) {
    eventTick += (i === 0 ? -1 : 1) * input.readCount(tick);
    if (eventTick > tick) throw new WireError("an event is later than its state");
    const kind = input.readCount(REPLY);
    id += input.readSigned();
    readRest({ tick: eventTick, kind, id });
  }
}

/** The payload of an RPC, an edit or a reply: its index or outcome, then bits that the client keeps until their turn. */
export interface IndexedPayload {
  readonly index: number;
  readonly payload: Payload;
}

export function writeIndexedPayload(out: BitWriter, index: number, payload: Payload): void {
  out.writeCount(index);
  writePayload(out, payload);
}

export function readIndexedPayload(input: BitReader): IndexedPayload {
  return { index: input.readCount(), payload: input.readPayload() };
}

/** The payload of a RELATE event. 0 is nobody, or no parent. */
export interface Relations {
  readonly ownerId: number;
  readonly parentId: number;
}

export function writeRelations(out: BitWriter, { ownerId, parentId }: Relations): void {
  out.writeCount(ownerId);
  out.writeCount(parentId);
}

export function readRelations(input: BitReader): Relations {
  return { ownerId: input.readCount(), parentId: input.readCount() };
}
