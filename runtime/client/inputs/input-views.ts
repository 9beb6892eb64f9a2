import type { BitWriter } from "../../wire/bits/bit-writer.js";
import type { InputHeader } from "../../wire/messages/input.js";
import { writeViews } from "../../wire/messages/view-time.js";
import type { InputHistory } from "./input-history.js";

/** Writes what was on screen for each tick of an input or idle message. */
export function writeInputViews(
  out: BitWriter,
  { ack, first, count }: InputHeader,
  inputs: InputHistory,
  sendEvery: number,
): void {
  const views = Array.from({ length: count }, (_, i) => inputs.viewAt(first + i));
  writeViews(out, views, ack.tick, sendEvery);
}
