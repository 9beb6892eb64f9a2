import type { DisconnectReason } from "../wire/messages/close.js";
import { messageOf } from "../world/errors.js";

/** Colyseus's `ErrorCode`, of which the SDK's types have no values. */
export const NO_SUCH_ROOM = 522;
export const UNHANDLED = 523;
export const NO_SUCH_SEAT = 524;
/** netgen's own, for a reconnection to the seat of a player who has been kicked. */
export const KICKED = 4099;
const AUTH_FAILED = 525;
const APPLICATION_ERROR = 526;

export function codeOf(error: unknown): unknown {
  return (error as { code?: unknown } | null)?.code;
}

/**
 * What a failure to take a seat means for a player. Colyseus has one code for a locked room and a missing one, and
 * proxies use its codes for failures of their own, so the words count too.
 */
export function reasonOf(error: unknown): DisconnectReason {
  const [code, message] = [codeOf(error), messageOf(error)];
  const isGames = typeof code === "number" && ((code >= 400 && code < 500) || code >= 4100);
  if (code === AUTH_FAILED || code === APPLICATION_ERROR || isGames) return { code: "refused", message };
  if (/ is (locked|already full)/.test(message)) return { code: "limit", subcode: "full", message };
  if (/^(room ".*" (not found|has been disposed)|no rooms found|provided room name)/.test(message)) {
    return { code: "refused", subcode: "missing", message };
  }
  if (code === NO_SUCH_SEAT && message.includes("expired")) return { code: "refused", subcode: "expired", message };
  return { code: "lost", message };
}
