import { Inflate } from "fflate";
import { BASELINE_HEADER_BYTES } from "../wire/state-format.js";
import { WireError } from "../wire/wire-error.js";
import { type ClientLimits, LimitError } from "./settings.js";

/** One call cannot be stopped, and may yield a thousand times its input, so the input goes in by parts. */
const PART_BYTES = 16 * 1024;
/** Twice the largest stored block, which is the most that an honest stream takes to yield anything. */
const MAX_BARREN_BYTES = 128 * 1024;

/** Returns a baseline's body. Its stated size bounds the memory and the time, whatever the stream holds. */
export function inflateBaseline(message: Uint8Array, limits: ClientLimits): Uint8Array {
  if (message.length <= BASELINE_HEADER_BYTES) throw new WireError("a baseline is cut short");
  const size = new DataView(message.buffer, message.byteOffset).getUint32(1, true);
  if (size > limits.maxBaselineBytes) throw new LimitError("maxBaselineBytes", limits);
  const body = new Uint8Array(size);
  let filled = 0;
  let at = BASELINE_HEADER_BYTES;
  let yieldedAt = at;
  const stream = new Inflate((part) => {
    // This throws for a part that does not fit.
    body.set(part, filled);
    filled += part.length;
    if (part.length > 0) yieldedAt = at;
  });
  try {
    while (at < message.length && at - yieldedAt <= MAX_BARREN_BYTES) {
      stream.push(message.subarray(at, (at += PART_BYTES)), at >= message.length);
    }
  } catch {
    filled = -1;
  }
  if (filled !== size) throw new WireError("a baseline does not inflate to its stated size");
  return body;
}
