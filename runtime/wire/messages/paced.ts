/** paced: type, the number of states skipped before this one, the stride less 1, whether it is diverted, padding, and a whole delta */
import { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";
import { DELTA, PACED, messageType, openMessage, startMessage } from "./message-type.js";

/** Enough for the header with its two counts at their largest. */
const MAX_HEADER_BYTES = 10;
const MAX_COUNT = 0xffff;

/** How the server has thinned out a player's states. */
export interface Pace {
  /** How many states it left out between the last that it sent and this one. */
  readonly skipped: number;
  /** It means to send one state in this many. */
  readonly stride: number;
  /** It has put this one on the reliable channel, although the link has datagrams. A link does not tell its receiver. */
  readonly isDiverted?: boolean;
}

/** What a plain delta or a baseline stands for. */
export const FULL_PACE: Pace = { skipped: 0, stride: 1 };

export function writePaced({ skipped, stride, isDiverted = false }: Pace, delta: Uint8Array): Uint8Array {
  const header = startMessage(new BitWriter(), PACED);
  header.writeCount(skipped);
  header.writeCount(stride - 1);
  header.writeBoolean(isDiverted);
  const message = new Uint8Array(header.byteLength + delta.length);
  message.set(header.peekBytes());
  message.set(delta, header.byteLength);
  return message;
}

export function readPaced(message: Uint8Array): [pace: Pace, delta: Uint8Array] {
  const header = message.subarray(0, MAX_HEADER_BYTES);
  const input = openMessage(header);
  const pace = {
    skipped: input.readCount(MAX_COUNT),
    stride: input.readCount(MAX_COUNT) + 1,
    isDiverted: input.readBoolean(),
  };
  const delta = message.subarray(header.length - (input.bitsLeft >> 3));
  if (messageType(delta) !== DELTA) throw new WireError("a paced message holds no delta");
  return [pace, delta];
}
