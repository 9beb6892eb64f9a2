/** The first four bits of every message, and the messages that open and close a connection. */
import type { BitReader } from "./bit-reader.js";
import { BitWriter } from "./bit-writer.js";
import { WireError } from "./wire-error.js";

export const WIRE_VERSION = 1;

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
// 15 is never used here, so that a transport can mark messages of its own.

export const TYPE_BITS = 4;
export const TOKEN_BYTES = 16;
const MAX_REASON_BYTES = 4096;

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

export interface Hello {
  readonly schemaHash: string;
  /** Empty, or the token of the player to resume. */
  readonly token: Uint8Array;
  /** When resuming, the newest state that the client has. Otherwise 0. */
  readonly newestState: number;
  /** The game's data for `admit`, as JSON. Empty for none. */
  readonly data: string;
}

export function writeHello(hello: Hello): Uint8Array {
  const out = startMessage(new BitWriter(), HELLO);
  out.writeBits(WIRE_VERSION, 12);
  out.writeString(hello.schemaHash);
  out.writeBytes(hello.token);
  out.writeCount(hello.newestState);
  out.writeString(hello.data);
  return out.toBytes();
}

/** Returns the client's wire version if it is not ours, since nothing after it can then be read. */
export function readHello(input: BitReader): Hello | number {
  const version = input.readBits(12);
  if (version !== WIRE_VERSION) return version;
  return {
    schemaHash: input.readString(64),
    token: input.readBytes(TOKEN_BYTES),
    newestState: input.readCount(),
    data: input.readString(Infinity),
  };
}

export interface Welcome {
  readonly playerId: number;
  readonly tickRate: number;
  readonly sendEvery: number;
  readonly seed: number;
  /** How far ahead of the newest state an input may be. */
  readonly maxLeadTicks: number;
  readonly maxRewindTicks: number;
  readonly graceMs: number;
  /** How long the hello waited for `admit`, which is no part of the round trip. */
  readonly heldMs: number;
  readonly token: Uint8Array;
  /** Whether each sync group is on by default. */
  readonly groups: readonly boolean[];
}

/** A welcome, with what holds for its link alone. */
export interface LinkWelcome extends Welcome {
  /** The largest message that the server accepts. */
  readonly maxMessageBytes: number;
}

export function writeWelcome(welcome: LinkWelcome): Uint8Array {
  const out = startMessage(new BitWriter(), WELCOME);
  out.writeCount(welcome.playerId);
  out.writeCount(welcome.tickRate);
  out.writeCount(welcome.sendEvery);
  out.writeBits(welcome.seed, 32);
  out.writeCount(welcome.maxLeadTicks);
  out.writeCount(welcome.maxRewindTicks);
  out.writeCount(welcome.graceMs);
  out.writeCount(welcome.heldMs);
  out.writeCount(welcome.maxMessageBytes);
  out.writeBytes(welcome.token);
  for (const on of welcome.groups) out.writeBoolean(on);
  return out.toBytes();
}

export const MAX_TICK_RATE = 1000;
export const MAX_LEAD_TICKS = 30_000;

export function readWelcome(input: BitReader, groupCount: number): LinkWelcome {
  const welcome = {
    playerId: input.readCount(),
    tickRate: input.readCount(MAX_TICK_RATE),
    sendEvery: input.readCount(MAX_TICK_RATE),
    seed: input.readBits(32),
    maxLeadTicks: input.readCount(MAX_LEAD_TICKS),
    maxRewindTicks: input.readCount(MAX_LEAD_TICKS),
    graceMs: input.readCount(),
    heldMs: input.readCount(),
    maxMessageBytes: input.readCount(),
    token: input.readBytes(TOKEN_BYTES),
    groups: Array.from({ length: groupCount }, () => input.readBoolean()),
  };
  const { playerId, tickRate, sendEvery, token } = welcome;
  if (!playerId || !tickRate || !sendEvery || !token.length) throw new WireError("the welcome holds a zero");
  return welcome;
}

const CODES = ["closed", "kicked", "refused", "mismatch", "timeout", "lost", "protocol", "limit", "shutdown"] as const;

/** Why a connection ended. */
export interface DisconnectReason {
  /**
   * `closed`: the client left. `kicked`: by `player.kick`. `refused`: by `admit`, or too late to resume.
   * `mismatch`: another schema or wire version. `timeout`: silence. `lost`: the link broke. `protocol`: malformed
   * bytes. `limit`: a limit was passed. `shutdown`: the server closed.
   */
  readonly code: (typeof CODES)[number];
  /** The cause, in words. */
  readonly message: string;
}

export interface Close extends DisconnectReason {
  /** After a schema mismatch, the hashes of the server's entity classes, so that the client can name what differs. */
  readonly classHashes: readonly number[];
}

export function writeClose(reason: DisconnectReason, classHashes: readonly number[] = []): Uint8Array {
  const out = startMessage(new BitWriter(), CLOSE);
  out.writeBits(CODES.indexOf(reason.code), 4);
  out.writeString(reason.message.slice(0, MAX_REASON_BYTES / 4));
  out.writeCount(classHashes.length);
  for (const hash of classHashes) out.writeBits(hash, 32);
  return out.toBytes();
}

export function readCloseCode(input: BitReader): Close["code"] {
  return CODES[input.readBits(4)] ?? "protocol";
}

export function readClose(input: BitReader): Close {
  const code = readCloseCode(input);
  const message = input.readString(MAX_REASON_BYTES);
  const classHashes = Array.from({ length: input.readCount(input.bitsLeft >>> 5) }, () => input.readBits(32) >>> 0);
  return { code, message, classHashes };
}
