/**
 * views: for each tick of an input or idle message, the two states that were on screen and the fraction between them.
 * A usual view spans neighbouring states, and starts where the view before it ends, or shortly before the ack.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";

export const MAX_FRACTION_BITS = 16;
const BITS_A_TICK = 11;
const LAG_BITS = 2;

/** The moment that a player had on screen: between two states, in steps of at most 1/2,048 of a tick. */
export interface ViewTime {
  readonly from: number;
  readonly to: number;
  readonly fraction: number;
}

/** A view that is filled in place. */
export type ViewBuffer = { -readonly [Key in keyof ViewTime]: ViewTime[Key] };

/** The width of the fraction between two states that are `span` ticks apart. */
export function fractionBits(span: number): number {
  return span === 0 ? 0 : Math.min(BITS_A_TICK + 32 - Math.clz32(span - 1), MAX_FRACTION_BITS);
}

export function writeViews(out: BitWriter, views: readonly ViewTime[], ackTick: number, sendEvery: number): void {
  for (const [i, { from, to, fraction }] of views.entries()) {
    const lag = (ackTick - from) / sendEvery - 1;
    const startsAsUsual = i > 0 ? from === views[i - 1]!.to : lag === (lag & ((1 << LAG_BITS) - 1));
    const isUsual = startsAsUsual && to - from === sendEvery;
    const bits = fractionBits(to - from);
    out.writeBoolean(isUsual);
    if (!isUsual) {
      out.writeSigned(from - (views[i - 1]?.to ?? ackTick));
      out.writeCount(to - from);
    } else if (i === 0) out.writeBits(lag, LAG_BITS);
    out.writeBits(fraction * (1 << bits), bits);
  }
}

/** Fills the first `count` of `views`. */
export function readViews(
  input: BitReader,
  views: readonly ViewBuffer[],
  count: number,
  ackTick: number,
  sendEvery: number,
): void {
  for (let i = 0, from = ackTick; i < count; i++) {
    const view = views[i]!;
    const isUsual = input.readBoolean();
    if (!isUsual) from += input.readSigned();
    else if (i === 0) from -= (input.readBits(LAG_BITS) + 1) * sendEvery;
    const span = isUsual ? sendEvery : input.readCount();
    const bits = fractionBits(span);
    view.from = from;
    view.to = from += span;
    view.fraction = input.readBits(bits) / (1 << bits);
  }
}
