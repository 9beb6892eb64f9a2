/** The note that takes the place of a finished match's save. With it, a later server tells a player who was away. */
import type { SavePort } from "../server/tools.js";
import { tokenHashOf } from "./players.js";
import type { FinishedMatch } from "./records.js";
import { sha256 } from "./schema.js";

export function writeFinished(message: string, { sessions }: SavePort): FinishedMatch {
  return { message, tokenHashes: sessions.all.filter((each) => sessions.mayResume(each)).map(tokenHashOf) };
}

export function restoreFinished({ message, tokenHashes }: FinishedMatch, { handshakes }: SavePort): void {
  handshakes.findFinished = (token) =>
    tokenHashes.includes(sha256(token)) ? { code: "finished", message } : undefined;
}
