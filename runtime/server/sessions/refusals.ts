import type { DisconnectReason } from "../../wire/messages/close.js";
import type { Player } from "../../world/authority.js";
import { RequestError } from "../../world/errors.js";
import type { GameRunner } from "../../world/reporter.js";

export const REFUSED: DisconnectReason = { code: "refused", message: "The server refused the connection." };
export const NOT_ADMITTED: DisconnectReason = { code: "refused", message: "The server could not admit the player." };
export const EXPIRED: DisconnectReason = {
  code: "refused",
  subcode: "expired",
  message: "The player has left, so there is none to resume.",
};

/** What a client is told when the code at `place` has thrown. Only a `RequestError` is meant for it: others are reported. */
export function refusalFor(
  place: string,
  error: unknown,
  runner: Pick<GameRunner, "report">,
  player: Player<unknown> | null = null,
): DisconnectReason {
  if (error instanceof RequestError) return { code: "refused", message: error.message };
  runner.report(place, null, error, player);
  return NOT_ADMITTED;
}
