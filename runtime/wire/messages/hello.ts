/** hello: type, wire version, schema hash, token, newest state, data, with a token a bit for a new page, release, a bit for the bridge */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { HELLO, WIRE_VERSION, startMessage } from "./message-type.js";
import { readRelease, writeRelease } from "./release.js";

export const TOKEN_BYTES = 16;

export interface Hello {
  readonly schemaHash: string;
  /** Empty, or the token of the player to resume. */
  readonly token: Uint8Array;
  /** When resuming, the newest state that the client has. Otherwise 0. */
  readonly newestState: number;
  /** The game's data for `admit`, as JSON. Empty for none. */
  readonly data: string;
  /** The token comes from a storage. The client has nothing else, and joins as a new player if the token is stale. */
  readonly isNewPage?: boolean;
  readonly release?: number | null;
  /** Whether the client can play with another schema than its own. */
  readonly hasBridge?: boolean;
}

export function writeHello(hello: Hello): Uint8Array {
  const out = startMessage(new BitWriter(), HELLO);
  out.writeBits(WIRE_VERSION, 12);
  out.writeString(hello.schemaHash);
  out.writeBytes(hello.token);
  out.writeCount(hello.newestState);
  out.writeString(hello.data);
  if (hello.token.length > 0) out.writeBoolean(hello.isNewPage ?? false);
  writeRelease(out, hello.release);
  out.writeBoolean(hello.hasBridge ?? false);
  return out.toBytes();
}

/** Returns the client's wire version if it is not ours, since nothing after it can then be read. */
export function readHello(input: BitReader): Hello | number {
  const version = input.readBits(12);
  if (version !== WIRE_VERSION) return version;
  const hello = {
    schemaHash: input.readString(64),
    token: input.readBytes(TOKEN_BYTES),
    newestState: input.readCount(),
    data: input.readString(Infinity),
  };
  const isNewPage = hello.token.length > 0 && input.readBoolean();
  return { ...hello, isNewPage, release: readRelease(input), hasBridge: input.readBoolean() };
}
