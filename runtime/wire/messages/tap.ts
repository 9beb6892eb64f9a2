/**
 * tap: type, whether this is the reliable copy, its number, its tick, its view, the controller's id and class, and a
 * whole input. Input messages hold the `once` fields at their defaults. If a tap sets only sums, its other fields do not count.
 */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { type ControllerHeader, readControllerHeader, writeControllerHeader } from "./input.js";
import { type ViewTime, readViews, writeViews } from "./view-time.js";

export interface TapHeader {
  /** Counts a client's taps from 1. */
  readonly number: number;
  readonly tick: number;
  readonly view: ViewTime;
  readonly controller: ControllerHeader;
}

export function writeTapHeader(out: BitWriter, tap: TapHeader, isReliable: boolean, sendEvery: number): void {
  out.writeBoolean(isReliable);
  out.writeCount(tap.number);
  out.writeCount(tap.tick);
  writeViews(out, [tap.view], tap.tick, sendEvery);
  writeControllerHeader(out, tap.controller);
}

export function readTapHeader(input: BitReader, sendEvery: number): TapHeader & { readonly isReliable: boolean } {
  const isReliable = input.readBoolean();
  const number = input.readCount();
  const tick = input.readCount();
  const view = { from: 0, to: 0, fraction: 0 };
  readViews(input, [view], 1, tick, sendEvery);
  return { isReliable, number, tick, view, controller: readControllerHeader(input) };
}
