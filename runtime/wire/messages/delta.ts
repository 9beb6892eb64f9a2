/**
 * delta: type, bases, whether it is budgeted, feedback, events, runs
 *
 * A run is a number of unchanged entities to skip and a number of changed ones that follow, counted through the
 * entities that the player has, in order of id. docs/wire-format.md has the details.
 */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";
import { DELTA, startMessage, widenTick } from "./message-type.js";

/** A delta's tick, and the two earlier states that it is coded against. */
export interface DeltaBases {
  readonly tick: number;
  readonly base: number;
  /** Equal to `base` if there is only one. */
  readonly older: number;
  readonly slope: number;
}

export function basesOf(tick: number, base: number, older: number): DeltaBases {
  return { tick, base, older, slope: slopeOf(tick, base, older) };
}

/**
 * The rule for bases. `since` is the tick of an entity's newest record, and its body reaches no further back than that.
 */
export function baseTickOf(bases: DeltaBases, since: number): number {
  return Math.max(bases.base, since);
}

/** If the record is newer than the older base, the body has one base, and so no line to guess from. */
export function olderTickOf(bases: DeltaBases, since: number): number {
  return since > bases.older ? baseTickOf(bases, since) : bases.older;
}

export function slopeOf(tick: number, base: number, older: number): number {
  return base === older ? 0 : Math.round((256 * (tick - base)) / (base - older)) | 0;
}

export function writeBases(out: BitWriter, bases: DeltaBases, sendEvery: number): void {
  out.writeBits(bases.tick & 0xffff, 16);
  out.writeCount((bases.tick - bases.base) / sendEvery - 1);
  out.writeCount((bases.base - bases.older) / sendEvery);
}

export function readBases(input: BitReader, newestTick: number, sendEvery: number): DeltaBases {
  const tick = widenTick(input.readBits(16), newestTick);
  const base = tick - (input.readCount(0xffff) + 1) * sendEvery;
  return basesOf(tick, base, base - input.readCount(0xffff) * sendEvery);
}

/** The units of `Feedback.earliness` in a tick. */
export const EARLINESS_STEPS = 16;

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

/** All that stands between a delta's type and its events. */
export function writeDeltaHeader(
  out: BitWriter,
  bases: DeltaBases,
  sendEvery: number,
  isBudgeted: boolean,
  feedback: Feedback | null,
): void {
  writeBases(out, bases, sendEvery);
  out.writeBoolean(isBudgeted);
  writeFeedback(out, feedback);
}

/** A delta that says that nothing has changed since the state before. */
export function writeEmptyDelta(tick: number, sendEvery: number): Uint8Array {
  const out = startMessage(new BitWriter(), DELTA);
  writeDeltaHeader(out, basesOf(tick, tick - sendEvery, tick - sendEvery), sendEvery, false, null);
  // No events.
  out.writeCount(0);
  endRuns(out);
  return out.toBytes();
}

/** Starts a run. The bodies of its `length` entities follow. */
export function writeRun(out: BitWriter, skip: number, length: number): void {
  const width = 31 - Math.clz32(skip + 2);
  // Scattered changes make many runs of one. That length is a single 1, just where the first count leaves out its top bit.
  if (length === 1 && width < 15) return out.writeBits((((skip + 2) << 1) | 1) << width, 2 * width + 2);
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

/** Calls `readBodies` with the ranks of each run of changed entities among the `total` that the player has. */
export function readRuns(input: BitReader, total: number, readBodies: (first: number, end: number) => void): void {
  for (let rank = 0, skip = input.readCount(); skip > 0; skip = input.readCount()) {
    rank += skip - 1;
    const end = rank + input.readCount() + 1;
    if (end > total) throw new WireError("a delta names an entity that the client does not have");
    readBodies(rank, end);
    rank = end;
  }
}

/** In a state under a budget, what comes before the body of an entity that has been held back. */
export interface HeldUpdate {
  /** For how many ticks this update has waited. */
  readonly heldFor: number;
  /** The entity's own base ticks, or null if its fields follow whole. */
  readonly bases: DeltaBases | null;
}

export function writeHeldUpdate(out: BitWriter, update: HeldUpdate | null): void {
  out.writeCount(update ? update.heldFor + 1 : 0);
  if (!update) return;
  const { bases, heldFor } = update;
  out.writeBoolean(bases !== null);
  if (!bases) return;
  out.writeSigned(bases.tick - bases.base - heldFor - 1);
  out.writeSigned(2 * bases.base - bases.older - bases.tick);
}

export function readHeldUpdate(input: BitReader, tick: number): HeldUpdate | null {
  const heldFor = input.readCount(tick) - 1;
  if (heldFor < 0) return null;
  if (!input.readBoolean()) return { heldFor, bases: null };
  const base = tick - input.readSigned() - heldFor - 1;
  return { heldFor, bases: basesOf(tick, base, 2 * base - tick - input.readSigned()) };
}
