/** close: type, code, message, class hashes */
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter } from "../bits/bit-writer.js";
import { NO_LIMIT } from "../limits.js";
import { CLOSE, startMessage } from "./message-type.js";

const CODES = ["closed", "kicked", "refused", "mismatch", "timeout", "lost", "protocol", "limit", "shutdown"] as const;
/** On the wire, these follow the codes. Together they fill the four bits. */
const SUBCODES: readonly Omit<DisconnectReason, "message">[] = [
  { code: "kicked", subcode: "replaced" },
  { code: "lost", subcode: "restarting" },
  { code: "finished" },
  { code: "limit", subcode: "full" },
  { code: "refused", subcode: "missing" },
  { code: "refused", subcode: "expired" },
  { code: "closed", subcode: "moved" },
];

/** Why a connection ended. */
export interface DisconnectReason {
  /**
   * `closed`: the client left. `kicked`: by `player.kick`. `refused`: the client was not let in.
   * `mismatch`: too old a release, or another schema or wire version. `timeout`: silence. `lost`: the link broke. `protocol`: malformed
   * bytes. `limit`: a limit was passed. `shutdown`: the server closed. `finished`: the match is over.
   */
  readonly code: (typeof CODES)[number] | "finished";
  /** The cause, in words for the developer. `describeDisconnect` gives words for a player. */
  readonly message: string;
  /**
   * Only in some cases. `replaced` goes with `kicked`: another page has taken over the player. `restarting` goes with
   * `lost`: a server that persists has closed, and the player is in its save. `full` goes with `limit`: the server or the
   * room has no free place. `missing` and `expired` go with `refused`: there is no such room, or the player had gone by
   * the time the client came back. `moved` goes with `closed`: the player has been transferred to another room.
   */
  readonly subcode?: "replaced" | "restarting" | "full" | "missing" | "expired" | "moved";
}

export interface Close extends DisconnectReason {
  /** After a schema mismatch, the hashes of the server's entity classes, so that the client can name what differs. */
  readonly classHashes: readonly number[];
}

export function writeClose(reason: DisconnectReason, classHashes: readonly number[] = []): Uint8Array {
  const out = startMessage(new BitWriter(), CLOSE);
  const special = SUBCODES.findIndex(({ code, subcode }) => code === reason.code && subcode === reason.subcode);
  out.writeBits(special < 0 ? (CODES as readonly string[]).indexOf(reason.code) : CODES.length + special, 4);
  out.writeString(reason.message);
  out.writeCount(classHashes.length);
  for (const hash of classHashes) out.writeBits(hash, 32);
  return out.toBytes();
}

export function readCloseCode(input: BitReader): Close["code"] {
  return CODES[input.readBits(4)] ?? "protocol";
}

export function readClose(input: BitReader): Close {
  const index = input.readBits(4);
  const codes = SUBCODES[index - CODES.length] ?? { code: CODES[index] ?? "protocol" };
  const message = input.readString(NO_LIMIT);
  const classHashes = Array.from({ length: input.readCount(input.bitsLeft >>> 5) }, () => input.readBits(32) >>> 0);
  return { ...codes, message, classHashes };
}
