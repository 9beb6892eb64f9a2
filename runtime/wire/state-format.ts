/**
 * delta:    type, header, events, runs
 * baseline: type, 4 bits of flags, the length of the body in 4 bytes, then the body as raw deflate
 * body:     tick, events, a record for each entity, events
 *
 * A run is a number of unchanged entities to skip and a number of changed ones that follow, counted through the
 * entities that the player has, in order of id. docs/wire-format.md has the details.
 */
import type { BitReader } from "./bit-reader.js";
import type { BitWriter, Payload } from "./bit-writer.js";
import { widenTick } from "./messages.js";
import { STRANGER, type Sight } from "./sight.js";
import { WireError } from "./wire-error.js";

export const BASELINE_HEADER_BYTES = 5;
/** Events were dropped before this baseline. */
export const EVENTS_LOST = 0x10;

/** A delta's tick, and the two earlier states that it is coded against. */
export interface Frame {
  readonly tick: number;
  readonly base: number;
  /** Equal to `base` if there is only one. */
  readonly older: number;
  readonly slope: number;
}

export function frameOf(tick: number, base: number, older: number): Frame {
  return { tick, base, older, slope: slopeOf(tick, base, older) };
}

export function slopeOf(tick: number, base: number, older: number): number {
  return base === older ? 0 : Math.round((256 * (tick - base)) / (base - older)) | 0;
}

export function writeFrame(out: BitWriter, frame: Frame, sendEvery: number): void {
  out.writeBits(frame.tick & 0xffff, 16);
  out.writeCount((frame.tick - frame.base) / sendEvery - 1);
  out.writeCount((frame.base - frame.older) / sendEvery);
}

export function readFrame(input: BitReader, newestTick: number, sendEvery: number): Frame {
  const tick = widenTick(input.readBits(16), newestTick);
  const base = tick - (input.readCount(0xffff) + 1) * sendEvery;
  return frameOf(tick, base, base - input.readCount(0xffff) * sendEvery);
}

/** How the client's latest packet arrived, from which it steers its clock. */
export interface Feedback {
  /** The packet's own stamp. */
  stampMs: number;
  /** How long before this state's tick it arrived, in sixteenths of a tick. At most a second. */
  earliness: number;
  /** How many inputs have come too late, modulo 256. */
  lateInputs: number;
}

export function writeFeedback(out: BitWriter, feedback: Feedback | null): void {
  out.writeBoolean(feedback !== null);
  if (!feedback) return;
  out.writeBits(feedback.stampMs, 16);
  out.writeBits(feedback.earliness, 14);
  out.writeBits(feedback.lateInputs & 255, 8);
}

export function readFeedback(input: BitReader): Feedback | null {
  if (!input.readBoolean()) return null;
  return { stampMs: input.readBits(16), earliness: input.readBits(14), lateInputs: input.readBits(8) };
}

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

/** Writes the events from index `first` on, which are in order and no later than `tick`. */
export function writeEvents(out: BitWriter, events: readonly EncodedEvent[], first: number, tick: number): void {
  out.writeCount(events.length - first);
  let previousTick = tick;
  let previousId = 0;
  for (let i = first; i < events.length; i++) {
    const event = events[i]!;
    out.writeCount(Math.abs(event.tick - previousTick));
    out.writeCount(event.kind);
    out.writeSigned(event.id - previousId);
    out.splice(event.payload.words, 0, event.payload.bitLength);
    previousTick = event.tick;
    previousId = event.id;
  }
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

/** What a record says before the entity's fields. */
export interface RecordHeader {
  readonly typeIndex: number;
  readonly sight: Sight;
  readonly ownerId: number;
  readonly parentId: number;
  /** For the owner, the key of a spawn that could be predicted. Otherwise 0. */
  readonly lineage: number;
}

/** What both sides need to know to code a record's header. */
export interface RecordContext {
  readonly typeBits: number;
  /** The sight of a stranger for whom no sync group has been switched. */
  readonly plainSight: Sight;
}

export function recordContext(typeCount: number, groups: readonly boolean[]): RecordContext {
  return { typeBits: 32 - Math.clz32(Math.max(typeCount - 1, 0)), plainSight: { role: STRANGER, groups } };
}

export function writeRecordHeader(out: BitWriter, header: RecordHeader, context: RecordContext): void {
  const { sight } = header;
  const plain = sight === context.plainSight && header.ownerId === 0 && header.parentId === 0;
  out.writeBits(header.typeIndex, context.typeBits);
  out.writeBoolean(plain);
  if (plain) return;
  out.writeCount(header.ownerId);
  out.writeCount(header.parentId);
  out.writeBoolean(sight === context.plainSight);
  if (sight === context.plainSight) return;
  out.writeBits(sight.role, 3);
  for (const on of sight.groups) out.writeBoolean(on);
  out.writeBoolean(header.lineage !== 0);
  if (header.lineage !== 0) out.writeBits(header.lineage, 32);
}

export function readRecordHeader(input: BitReader, context: RecordContext): RecordHeader {
  const typeIndex = input.readBits(context.typeBits);
  const plain = input.readBoolean();
  const ownerId = plain ? 0 : input.readCount();
  const parentId = plain ? 0 : input.readCount();
  if (plain || input.readBoolean()) return { typeIndex, sight: context.plainSight, ownerId, parentId, lineage: 0 };
  const sight = { role: input.readBits(3), groups: context.plainSight.groups.map(() => input.readBoolean()) };
  return { typeIndex, sight, ownerId, parentId, lineage: input.readBoolean() ? input.readBits(32) : 0 };
}

/** Starts a run. The bodies of its `length` entities follow. */
export function writeRun(out: BitWriter, skip: number, length: number): void {
  out.writeCount(skip + 1);
  out.writeCount(length - 1);
}

/** How many bits `writeRun` writes. */
export function runBits(skip: number, length: number): number {
  return 126 - 2 * Math.clz32(skip + 2) - 2 * Math.clz32(length);
}

export function endRuns(out: BitWriter): void {
  out.writeCount(0);
}

/** Calls `readBody` with the rank of each changed entity among the `total` that the player has. */
export function readRuns(input: BitReader, total: number, readBody: (rank: number) => void): void {
  for (let rank = 0, skip = input.readCount(); skip > 0; skip = input.readCount()) {
    rank += skip - 1;
    const end = rank + input.readCount() + 1;
    if (end > total) throw new WireError("a delta names an entity that the client does not have");
    while (rank < end) readBody(rank++);
  }
}

/** In a state under a budget, what comes before the body of an entity that has been held back. */
export interface Pacing {
  /** For how many ticks this update has waited. */
  readonly heldFor: number;
  /** The entity's own base ticks, or null if its fields follow whole. */
  readonly frame: Frame | null;
}

export function writePacing(out: BitWriter, pacing: Pacing | null): void {
  out.writeCount(pacing ? pacing.heldFor + 1 : 0);
  if (!pacing) return;
  const { frame, heldFor } = pacing;
  out.writeBoolean(frame !== null);
  if (!frame) return;
  out.writeSigned(frame.tick - frame.base - heldFor - 1);
  out.writeSigned(2 * frame.base - frame.older - frame.tick);
}

export function readPacing(input: BitReader, tick: number): Pacing | null {
  const heldFor = input.readCount(tick) - 1;
  if (heldFor < 0) return null;
  if (!input.readBoolean()) return { heldFor, frame: null };
  const base = tick - input.readSigned() - heldFor - 1;
  return { heldFor, frame: frameOf(tick, base, 2 * base - tick - input.readSigned()) };
}
