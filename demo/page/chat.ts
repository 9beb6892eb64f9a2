import { Match } from "../../schema/match.js";
import { Pilot } from "../../schema/pilot.js";
import { byId, make, nameTag } from "./dom.js";
import type { GameClient } from "./game-client.js";

const MAX_LINES = { chat: 6, event: 4 };

/** Sends what the player types as a request, and lists the chat and the news that come back as RPCs. */
export function startChat(client: GameClient): void {
  const input = byId("chat", HTMLInputElement);

  client.onRpc(Match, "showChat", (_match, speaker, text) => addLine("chat", nameTag(speaker), ": ", text));
  client.onRpc(Match, "showFrag", (_match, shooter, victim) => {
    addLine("event", nameTag(shooter), " wrecked ", nameTag(victim));
  });
  client.onRpc(Match, "showWinner", (_match, winner) => addLine("chat", nameTag(winner), " wins the round!"));

  addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape") input.blur();
    if (key !== "Enter" || isComposing) return;
    if (document.activeElement !== input) return input.focus();
    client
      .controller(Pilot)
      ?.say(input.value)
      .catch((error: Error) => addLine("event", error.message));
    input.value = "";
    input.blur();
  });
}

/** Each kind has its own limit, so that a busy fight does not push the chat away. */
function addLine(kind: keyof typeof MAX_LINES, ...parts: (Node | string)[]): void {
  const log = byId("log", HTMLOListElement);
  log.appendChild(make("li", ...parts)).className = kind;
  const lines = log.getElementsByClassName(kind);
  if (lines.length > MAX_LINES[kind]) lines[0]!.remove();
}
