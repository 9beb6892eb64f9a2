/** The first four bits of every message. */
import { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";

export const WIRE_VERSION = 4;
/** A recording holds only states, and those of every version since this one can be read. */
export const OLDEST_RECORDED_VERSION = 1;

/** From the server, a heartbeat or a state beside a silence. From a client, an ack that leaves the silence alone. */
export const QUIET = 0;
export const HELLO = 1;
export const WELCOME = 2;
export const CLOSE = 3;
export const BASELINE = 4;
export const DELTA = 5;
export const FRAGMENT = 6;
export const INPUT = 7;
export const REQUEST = 8;
/** The server waits for an ack, and has no state to send until it comes. */
export const PROMPT = 9;
export const IDLE = 10;
/** A delta that follows skipped states, or that has been moved from the datagrams to the reliable channel. */
export const PACED = 11;
export const SWITCHES = 12;
export const TAP = 13;
export const RECEIPT = 14;
// 15 is never used here, so that a transport can mark messages of its own.

export const TYPE_BITS = 4;

export function messageType(bytes: Uint8Array): number {
  return (bytes[0] ?? 0) & 15;
}

export function startMessage(out: BitWriter, type: number): BitWriter {
  out.reset().writeBits(type, TYPE_BITS);
  return out;
}

/** The tick with these low 16 bits that is closest to `near`. */
export function widenTick(low: number, near: number): number {
  return near + (((low - near) << 16) >> 16);
}

/** A reader that stands after the message's type. */
export function openMessage(bytes: Uint8Array): BitReader {
  const input = BitReader.fromBytes(bytes);
  input.skip(TYPE_BITS);
  return input;
}
