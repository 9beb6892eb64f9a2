/**
 * input: type, ack, stamp, the number of ticks, and if there are any: the first tick, whether it is ordered, a view for
 * each tick, and for each controller its id, its class and an input for each tick. The first input is whole, and each
 * other one is a delta from the one before.
 */
import type { Rows } from "../../store/rows.js";
import { type Access, OWNER } from "../access.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { InputWriter, RowCodec } from "../values/codecs.js";
import { widenTick } from "./message-type.js";

export const MAX_INPUTS_A_PACKET = 32;
export const ACK_MASK_BITS = 8;
export const FULL_MASK: number = (1 << ACK_MASK_BITS) - 1;
export const NO_STAMP = -1;
/** Inputs have no hidden fields. */
export const INPUT_ACCESS: Access = { role: OWNER, groups: [] };

export interface Ack {
  /** The newest state that the client has kept. */
  readonly tick: number;
  /** Which of the states before it were kept too, the nearest in the lowest bit. */
  readonly mask: number;
  /** The client's clock, modulo 65,536, or `NO_STAMP`. */
  readonly stampMs: number;
}

export function writeAck(out: BitWriter, ack: Ack): void {
  out.writeBits(ack.tick & 0xffff, 16);
  out.writeBits(ack.mask, ACK_MASK_BITS);
  out.writeBits(ack.stampMs, 16);
}

export function readAck(input: BitReader, newestSent: number): Ack {
  const tick = widenTick(input.readBits(16), newestSent);
  return { tick, mask: input.readBits(ACK_MASK_BITS), stampMs: input.readBits(16) };
}

/** All that an input or idle message says before its views. */
export interface InputHeader {
  readonly ack: Ack;
  /** The consecutive ticks that it has inputs for. */
  readonly first: number;
  readonly count: number;
  /** Whether the client's link is only a stream, so that its messages arrive in order. */
  readonly isOrdered: boolean;
}

/** With a count of 0, the message ends here. */
export function writeInputHeader(out: BitWriter, { ack, first, count, isOrdered }: InputHeader): void {
  writeAck(out, ack);
  out.writeCount(count);
  if (count === 0) return;
  out.writeSigned(first - ack.tick);
  out.writeBoolean(isOrdered);
}

export function readInputHeader(input: BitReader, newestSent: number): InputHeader {
  const ack = readAck(input, newestSent);
  const count = input.readCount(MAX_INPUTS_A_PACKET);
  if (count === 0) return { ack, first: 0, count, isOrdered: false };
  return { ack, first: ack.tick + input.readSigned(), count, isOrdered: input.readBoolean() };
}

export interface ControllerHeader {
  readonly id: number;
  readonly typeIndex: number;
}

export function writeControllerHeader(out: BitWriter, { id, typeIndex }: ControllerHeader): void {
  out.writeCount(id);
  out.writeCount(typeIndex);
}

export function readControllerHeader(input: BitReader): ControllerHeader {
  return { id: input.readCount(), typeIndex: input.readCount() };
}

/** One controller's input for one tick. `previous` is the row of the tick before, or -1 for the message's first. */
export function writeInput(out: BitWriter, codec: InputWriter, rows: Rows, row: number, previous: number): void {
  if (previous < 0) codec.writeWhole(out, rows, row, INPUT_ACCESS);
  else codec.writeDelta(out, rows, row, previous, previous, 0, INPUT_ACCESS);
}

export function readInput(input: BitReader, codec: RowCodec, rows: Rows, row: number, previous: number): void {
  if (previous < 0) codec.readWhole(input, rows, row, INPUT_ACCESS);
  else codec.readDelta(input, rows, row, previous, previous, 0, INPUT_ACCESS);
}
