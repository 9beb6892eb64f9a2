import { Match } from "../../schema/match.js";
import { byId, make, nameTag } from "./dom.js";
import type { GameClient } from "./game-client.js";

const MAX_LINES = 4;
const SHOWN_MS = 8000;

/** Shows frags and winners for a few seconds, apart from the chat. */
export function startNews(client: GameClient): void {
  client.onRpc(Match, "showFrag", (_match, shooter, victim) =>
    announce(nameTag(shooter), " wrecked ", nameTag(victim)),
  );
  client.onRpc(Match, "showWinner", (_match, winner) => announce(nameTag(winner), " wins the round!"));
}

function announce(...parts: (Node | string)[]): void {
  const news = byId("news", HTMLOListElement);
  const line = news.appendChild(make("li", ...parts));
  if (news.children.length > MAX_LINES) news.firstElementChild!.remove();
  setTimeout(() => line.remove(), SHOWN_MS);
}
