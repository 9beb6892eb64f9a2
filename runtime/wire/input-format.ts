/**
 * input: type, ack, stamp, the number of ticks, and if there are any: the first tick, a view for each tick, and for
 * each controller its id, its class and an input for each tick. The first input is whole, and each other one is a
 * delta from the one before.
 */
import type { BitReader } from "./bit-reader.js";
import type { BitWriter } from "./bit-writer.js";
import { widenTick } from "./messages.js";
import { OWNER, type Sight } from "./sight.js";

export const MAX_INPUTS_A_PACKET = 32;
export const ACK_MASK_BITS = 8;
/** Inputs have no hidden fields. */
export const INPUT_SIGHT: Sight = { role: OWNER, groups: [] };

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
