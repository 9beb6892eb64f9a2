/**
 * quiet, from the server: type, whether a silence follows, and whether one came before. With neither it is a heartbeat,
 * with the low bits of its tick and feedback. Otherwise: how long an input lasts, padding, and a delta or a paced message.
 *
 * quiet, from a client: type, the low bits of the ack, the low bits of a tick if it renews the input, a stamp if it asks
 * for a heartbeat, and the ack's mask unless that is full.
 */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";
import { type Feedback, readFeedback, writeFeedback } from "./delta.js";
import { ACK_MASK_BITS, type Ack, FULL_MASK, NO_STAMP } from "./input.js";
import { DELTA, PACED, QUIET, messageType, openMessage, startMessage, widenTick } from "./message-type.js";

/** The longest that a silent server waits with a heartbeat. */
export const HEARTBEAT_MS = 3750;
/** For how long after its newest state a client takes a silence to go on. */
export const MAX_SILENCE_MS = 5000;

/** Enough for a heartbeat, and for the header with its count at the largest. */
const MAX_HEADER_BYTES = 9;
/** With these, a renewal fills four bytes. */
const RENEWAL_BITS = 9;
/** A held input is renewed this many times within `inputHoldMs`. A stream sends again what it loses, and datagrams do not. */
const STREAM_RENEWALS = 6;
const DATAGRAM_RENEWALS = 10;

/** Where a state stands among silences. */
export interface Hush {
  /** Nothing has changed in the states after this one, unless another says so. */
  readonly isLast: boolean;
  /** Its base was never sent, and is the same as the last state before the silence. */
  readonly followsSilence: boolean;
  /** In the silence, an input lasts this long unless the client renews it. With 0 it need not. */
  readonly holdTicks: number;
}

/** What a plain delta or a baseline stands for. */
export const NO_HUSH: Hush = { isLast: false, followsSilence: false, holdTicks: 0 };

const out = new BitWriter();

/** Returns `state` itself if it has nothing to do with a silence. */
export function writeHushed({ isLast, followsSilence, holdTicks }: Hush, state: Uint8Array): Uint8Array {
  if (!isLast && !followsSilence) return state;
  startMessage(out, QUIET).writeBoolean(isLast);
  out.writeBoolean(followsSilence);
  out.writeCount(holdTicks);
  const message = new Uint8Array(out.byteLength + state.length);
  message.set(out.peekBytes());
  message.set(state, out.byteLength);
  return message;
}

/** Nothing has changed up to `tick`. It has feedback if the client has asked for it. */
export interface Heartbeat {
  readonly tick: number;
  readonly feedback: Feedback | null;
}

export function writeHeartbeat({ tick, feedback }: Heartbeat): Uint8Array {
  startMessage(out, QUIET).writeBits(0, 2);
  out.writeBits(tick & 0xffff, 16);
  writeFeedback(out, feedback);
  return out.toBytes();
}

export function readHushed(message: Uint8Array, newestTick: number): [hush: Hush, state: Uint8Array] | Heartbeat {
  const header = message.subarray(0, MAX_HEADER_BYTES);
  const input = openMessage(header);
  const isLast = input.readBoolean();
  const followsSilence = input.readBoolean();
  if (!isLast && !followsSilence)
    return { tick: widenTick(input.readBits(16), newestTick), feedback: readFeedback(input) };
  const holdTicks = input.readCount();
  const state = message.subarray(header.length - (input.bitsLeft >> 3));
  const type = messageType(state);
  if (type !== DELTA && type !== PACED) throw new WireError("a quiet message holds no delta");
  return [{ isLast, followsSilence, holdTicks }, state];
}

/** The ticks from one renewal of a held input to the next. */
export function renewalGap(holdTicks: number, hasDatagrams: boolean): number {
  return Math.floor(holdTicks / (hasDatagrams ? DATAGRAM_RENEWALS : STREAM_RENEWALS)) || 1;
}

/** All that a client sends in a silence. */
export interface QuietAck {
  /** With a stamp, it asks for a heartbeat at the next state. */
  readonly ack: Ack;
  /** If it has frames and its input is still the same, the tick that it has predicted with that input. */
  readonly renewedTick: number | null;
}

export function writeQuietAck({ ack, renewedTick }: QuietAck): Uint8Array {
  startMessage(out, QUIET).writeBits(ack.tick & 0xffff, 16);
  out.writeBoolean(renewedTick !== null);
  if (renewedTick !== null) out.writeBits(renewedTick & ((1 << RENEWAL_BITS) - 1), RENEWAL_BITS);
  out.writeBoolean(ack.stampMs !== NO_STAMP);
  if (ack.stampMs !== NO_STAMP) out.writeBits(ack.stampMs, 16);
  out.writeBoolean(ack.mask !== FULL_MASK);
  if (ack.mask !== FULL_MASK) out.writeBits(ack.mask, ACK_MASK_BITS);
  return out.toBytes();
}

/** A renewal is for the tick with its low bits that is closest to `now`. */
export function readQuietAck(input: BitReader, newestSent: number, now: number): QuietAck {
  const tick = widenTick(input.readBits(16), newestSent);
  const renewedTick = input.readBoolean()
    ? now + (((input.readBits(RENEWAL_BITS) - now) << -RENEWAL_BITS) >> -RENEWAL_BITS)
    : null;
  const stampMs = input.readBoolean() ? input.readBits(16) : NO_STAMP;
  const mask = input.readBoolean() ? input.readBits(ACK_MASK_BITS) : FULL_MASK;
  return { ack: { tick, mask, stampMs }, renewedTick };
}
