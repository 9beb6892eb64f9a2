/**
 * receipt: type, and the members of `Receipt` in their order
 *
 * It tells a client what it need not send again on another link. All its numbers count from when that client joined.
 */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { RECEIPT, startMessage } from "./message-type.js";

export interface Receipt {
  /** How many requests have started to run, or have been refused. */
  readonly takenRequests: number;
  /** How many more have arrived, and wait for a tick. */
  readonly waitingRequests: number;
  /** The number of the last tap that has come on the reliable channel. */
  readonly lastTap: number;
  /** How many taps have arrived, and will never run. */
  readonly droppedTaps: number;
}

export function writeReceipt({ takenRequests, waitingRequests, lastTap, droppedTaps }: Receipt): Uint8Array {
  const out = startMessage(new BitWriter(), RECEIPT);
  for (const count of [takenRequests, waitingRequests, lastTap, droppedTaps]) out.writeCount(count);
  return out.toBytes();
}

export function readReceipt(input: BitReader): Receipt {
  return {
    takenRequests: input.readCount(),
    waitingRequests: input.readCount(),
    lastTap: input.readCount(),
    droppedTaps: input.readCount(),
  };
}
