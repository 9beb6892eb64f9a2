import { RequestError, type RequestErrorCode } from "netgen";
import { Match } from "../../schema/match.js";
import { Pilot } from "../../schema/pilot.js";
import { byId, make, nameTag } from "./dom.js";
import type { GameClient } from "./game-client.js";

const MAX_LINES = 100;

/** netgen's own messages are for developers. That of a `"rejected"` request is the game's, and is for the player. */
const FAILURES: Readonly<Record<Exclude<RequestErrorCode, "rejected">, string>> = {
  refused: "Your line was not sent. Try again.",
  failed: "The server could not pass your line on.",
  timeout: "The server did not answer. Your line may not have arrived.",
  disconnected: "You are not connected. Your line may not have arrived.",
  lost: "The connection broke. Your line may not have arrived.",
};

/** Sends what the player types as a request, and lists the lines that come back as RPCs. */
export function startChat(client: GameClient): void {
  const panel = byId("chat-panel", HTMLDetailsElement);
  const log = byId("log", HTMLOListElement);
  const input = byId("chat", HTMLInputElement);
  const failure = byId("chat-failure", HTMLElement);
  const follow = followEnd(log);
  if (matchMedia("(pointer: coarse)").matches) input.placeholder = "Tap to chat";

  async function send(): Promise<void> {
    const text = input.value;
    input.value = failure.textContent = "";
    input.blur();
    if (!text.trim()) return;
    try {
      const pilot = client.controller(Pilot);
      if (!pilot) throw new RequestError("There is no pilot.", "disconnected");
      await pilot.say(text);
    } catch (error) {
      const { code, message } = error as RequestError;
      failure.textContent = code === "rejected" ? message : FAILURES[code];
      // The player may have begun another line.
      input.value = `${text} ${input.value}`.trim();
      panel.classList.toggle("unread", !panel.open);
    }
  }

  client.onRpc(Match, "showChat", (_match, speaker, text) => {
    // In a bdi element the text finds its own direction, and cannot reorder the name before it.
    log.append(make("li", nameTag(speaker), ": ", make("bdi", text)));
    if (log.children.length > MAX_LINES) log.firstElementChild!.remove();
    follow();
    panel.classList.toggle("unread", !panel.open);
  });

  panel.addEventListener("toggle", () => {
    panel.classList.remove("unread");
    log.scrollTop = log.scrollHeight;
  });

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") input.blur();
    if (event.key !== "Enter" || event.isComposing) return;
    // Enter already has a meaning on these.
    if (document.activeElement?.matches("a, button, summary")) return;
    event.preventDefault();
    if (document.activeElement === input) return void send();
    panel.open = true;
    input.focus();
  });
}

/** Keeps a list at its end, unless the reader has scrolled up. Call the result after adding a line. */
function followEnd(list: HTMLElement): () => void {
  let isFollowing = true;
  let lastTop = 0;

  function follow(): void {
    if (isFollowing) list.scrollTop = list.scrollHeight;
  }

  list.addEventListener("scroll", () => {
    const { scrollTop, scrollHeight, clientHeight } = list;
    // A list that shrinks also leaves its end, but does not move up.
    isFollowing = scrollHeight - scrollTop - clientHeight < 4 || (isFollowing && scrollTop >= lastTop);
    lastTop = scrollTop;
  });
  new ResizeObserver(follow).observe(list);
  return follow;
}
