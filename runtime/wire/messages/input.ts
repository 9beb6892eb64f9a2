/**
 * input: type, ack, stamp, the number of ticks, and if there are any: the first tick, a view for each tick, and for
 * each controller its id, its class and an input for each tick. The first input is whole, and each other one is a
 * delta from the one before.
 */
import type { Rows } from "../../store/rows.js";
import { type Access, OWNER } from "../access.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { RowCodec } from "../values/codecs.js";
import { widenTick } from "./message-type.js";

export const MAX_INPUTS_A_PACKET = 32;
export const ACK_MASK_BITS = 8;
/** Inputs have no hidden fields. */
export const INPUT_ACCESS: Access = { role: OWNER, groups: [] };

export interface Ack {
  /** The newest state that the client has kept. */
  readonly tick: number;
  /** Which of the states before it were kept too, the nearest in the lowest bit. */
  readonly mask: number;
  /** The client's clock, modulo 65,536. */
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

export const FRACTION_STEPS = 0x10000;

/** The moment that a player had on screen: between two states, in steps of 1/65,536. */
export interface ViewTime {
  readonly from: number;
  readonly to: number;
  readonly fraction: number;
}

export function writeViewTime(out: BitWriter, view: ViewTime, previousFrom: number): void {
  out.writeSigned(view.from - previousFrom);
  out.writeCount(view.to - view.from);
  out.writeBits(view.fraction * FRACTION_STEPS, 16);
}

export function readViewTime(input: BitReader, previousFrom: number): ViewTime {
  const from = previousFrom + input.readSigned();
  return { from, to: from + input.readCount(), fraction: input.readBits(16) / FRACTION_STEPS };
}

/** The consecutive ticks that a message has inputs for. */
export interface InputTicks {
  readonly first: number;
  readonly count: number;
  /** One for each tick if the schema has lag compensated fields, and otherwise none. */
  readonly views: readonly ViewTime[];
}

/** With a count of 0, the message ends here. Otherwise the number of controllers follows. */
export function writeInputTicks(out: BitWriter, { first, count, views }: InputTicks, ackTick: number): void {
  out.writeCount(count);
  if (count === 0) return;
  out.writeSigned(first - ackTick);
  for (let i = 0; i < views.length; i++) writeViewTime(out, views[i]!, views[i - 1]?.from ?? ackTick);
}

export function readInputTicks(input: BitReader, ackTick: number, hasViews: boolean): InputTicks | null {
  const count = input.readCount(MAX_INPUTS_A_PACKET);
  if (count === 0) return null;
  const first = ackTick + input.readSigned();
  const views: ViewTime[] = [];
  for (let i = 0; hasViews && i < count; i++) views.push(readViewTime(input, i > 0 ? views[i - 1]!.from : ackTick));
  return { first, count, views };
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
export function writeInput(out: BitWriter, codec: RowCodec, rows: Rows, row: number, previous: number): void {
  if (previous < 0) codec.writeWhole(out, rows, row, INPUT_ACCESS);
  else codec.writeDelta(out, rows, row, previous, previous, 0, INPUT_ACCESS);
}

export function readInput(input: BitReader, codec: RowCodec, rows: Rows, row: number, previous: number): void {
  if (previous < 0) codec.readWhole(input, rows, row, INPUT_ACCESS);
  else codec.readDelta(input, rows, row, previous, previous, 0, INPUT_ACCESS);
}
