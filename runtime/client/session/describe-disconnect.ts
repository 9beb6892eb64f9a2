import type { DisconnectReason } from "../../wire/messages/close.js";

const WORDS: Record<NonNullable<DisconnectReason["subcode" | "code"]>, string> = {
  closed: "You have left the game.",
  kicked: "You were removed from the game.",
  replaced: "You are now playing in another tab or on another device.",
  refused: "The game could not let you in.",
  mismatch: "The game has been updated. Reload the page or update the app to play on.",
  timeout: "The game is not answering. Check your connection.",
  lost: "There is no connection to the game.",
  restarting: "The game is restarting.",
  protocol: "Something went wrong with the connection. Reload the page to try again.",
  limit: "The game is too busy. Try again in a moment.",
  full: "The game has no free place. Try again later.",
  missing: "That game was not found. It may have ended.",
  expired: "The game has restarted, or you were away too long. Join again to play on.",
  moved: "You are moving to another room.",
  shutdown: "The game has closed.",
  finished: "The match is over.",
};

/** A reason in English words for a player, with no technical detail. With no reason, it is the empty string. */
export function describeDisconnect(reason: DisconnectReason | null | undefined): string {
  return reason ? WORDS[reason.subcode ?? reason.code] : "";
}
