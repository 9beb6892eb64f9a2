/**
 * idle: type, whether it is ordered, the number of ticks, the ack and the first tick, a stamp and a mask if there are
 * any, and a view for each tick
 *
 * It says that each of its ticks has the inputs that the newest input message ended with. An ordered one counts from
 * the message before it. Any other stands alone, with the low bits of its ack.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { ACK_MASK_BITS, FULL_MASK, type InputHeader, MAX_INPUTS_A_PACKET, NO_STAMP } from "./input.js";

const LEAD_BITS = 3;
/** The low bits of an ack come round no sooner than this. */
const ACK_WINDOW_SECONDS = 16;

interface Rates {
  readonly tickRate: number;
  readonly sendEvery: number;
}

function ackBits({ tickRate, sendEvery }: Rates): number {
  return 32 - Math.clz32((ACK_WINDOW_SECONDS * tickRate) / sendEvery);
}

/** Whether an idle message can hold this header, if `previous` is that of the last message with inputs. */
export function fitsIdle({ ack, first, count, isOrdered }: InputHeader, previous: InputHeader, rates: Rates): boolean {
  if (count === 0 || isOrdered !== previous.isOrdered) return false;
  if (isOrdered) return first === previous.first + previous.count;
  return first >= ack.tick && ack.tick - previous.ack.tick < rates.tickRate;
}

export function writeIdleHeader(out: BitWriter, header: InputHeader, previous: InputHeader, rates: Rates): void {
  const { ack, first, count, isOrdered } = header;
  const hasStamp = ack.stampMs !== NO_STAMP;
  const hasMask = ack.mask !== FULL_MASK;
  out.writeBoolean(isOrdered);
  out.writeCount(count - 1);
  if (isOrdered) out.writeCount((ack.tick - previous.ack.tick) / rates.sendEvery);
  else {
    const bits = ackBits(rates);
    out.writeBits((ack.tick / rates.sendEvery) & ((1 << bits) - 1), bits);
    out.writeBits((first - ack.tick) & ((1 << LEAD_BITS) - 1), LEAD_BITS);
    out.writeCount((first - ack.tick) >> LEAD_BITS);
  }
  out.writeBoolean(hasStamp || hasMask);
  if (!hasStamp && !hasMask) return;
  out.writeBoolean(hasStamp);
  if (hasStamp) out.writeBits(ack.stampMs, 16);
  out.writeBoolean(hasMask);
  if (hasMask) out.writeBits(ack.mask, ACK_MASK_BITS);
}

/** `previous` is the header of the newest message with inputs that has arrived. */
export function readIdleHeader(input: BitReader, previous: InputHeader, rates: Rates): InputHeader {
  const isOrdered = input.readBoolean();
  const count = input.readCount(MAX_INPUTS_A_PACKET - 1) + 1;
  let { tick } = previous.ack;
  let first = previous.first + previous.count;
  if (isOrdered) tick += input.readCount() * rates.sendEvery;
  else {
    const bits = ackBits(rates);
    // The state with these low bits that is closest to the previous ack.
    tick += (((input.readBits(bits) - tick / rates.sendEvery) << -bits) >> -bits) * rates.sendEvery;
    first = tick + input.readBits(LEAD_BITS) + input.readCount() * (1 << LEAD_BITS);
  }
  const hasMore = input.readBoolean();
  const stampMs = hasMore && input.readBoolean() ? input.readBits(16) : NO_STAMP;
  const mask = hasMore && input.readBoolean() ? input.readBits(ACK_MASK_BITS) : FULL_MASK;
  return { ack: { tick, mask, stampMs }, first, count, isOrdered };
}
