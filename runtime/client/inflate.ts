import { readBaselineHeader, unpackBaseline } from "../wire/messages/baseline.js";
import { type ClientLimits, LimitError } from "./settings.js";

/** Returns a baseline's body. */
export function inflateBaseline(message: Uint8Array, limits: ClientLimits): Uint8Array {
  const { size } = readBaselineHeader(message);
  if (size > limits.maxBaselineBytes) throw new LimitError("maxBaselineBytes", limits);
  return unpackBaseline(message, size);
}
