/** welcome: type, and the members of `LinkWelcome` in the order of `writeWelcome` */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";
import { TOKEN_BYTES } from "./hello.js";
import { WELCOME, startMessage } from "./message-type.js";

export const MAX_TICK_RATE = 1000;
export const MAX_LEAD_TICKS = 30_000;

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
  /** The world has been loaded from a save since the client's newest state, so the client must start afresh. */
  readonly isRestored: boolean;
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
  out.writeBoolean(welcome.isRestored);
  return out.toBytes();
}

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
    isRestored: input.readBoolean(),
  };
  const { playerId, tickRate, sendEvery, token } = welcome;
  if (!playerId || !tickRate || !sendEvery || !token.length) throw new WireError("the welcome holds a zero");
  return welcome;
}
