/** welcome: type, and the members of `LinkWelcome` in the order of `writeWelcome` */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { NO_LIMIT } from "../limits.js";
import { WireError } from "../wire-error.js";
import { TOKEN_BYTES } from "./hello.js";
import { WELCOME, startMessage } from "./message-type.js";
import { readRelease, writeRelease } from "./release.js";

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
  readonly release?: number | null;
  /** For a client of another schema: the server's, as JSON that is packed like a baseline. `groups` is then of that. */
  readonly description?: Uint8Array | undefined;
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
  out.writeBoolean(welcome.isRestored);
  writeRelease(out, welcome.release);
  out.writeBoolean(welcome.description !== undefined);
  if (welcome.description) {
    out.writeBytes(welcome.description);
    out.writeCount(welcome.groups.length);
  }
  for (const on of welcome.groups) out.writeBoolean(on);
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
    isRestored: input.readBoolean(),
    release: readRelease(input),
    description: input.readBoolean() ? input.readBytes(NO_LIMIT) : undefined,
  };
  const { playerId, tickRate, sendEvery, token } = welcome;
  if (!playerId || !tickRate || !sendEvery || !token.length) throw new WireError("the welcome holds a zero");
  const length = welcome.description ? input.readCount(input.bitsLeft) : groupCount;
  return { ...welcome, groups: Array.from({ length }, () => input.readBoolean()) };
}
