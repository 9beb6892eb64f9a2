import { byId, setText } from "../../page/dom.js";
import type { FootballClient } from "../sharing.js";
import { captionsOf } from "./captions.js";

/** Shows the score, the clock, the countdown and the notices. */
export function drawHud(client: FootballClient, isReplay: boolean, frameSeconds: number): void {
  for (const [id, text] of Object.entries(captionsOf(client, frameSeconds))) setText(id, text);
  byId("replay", HTMLElement).hidden = !isReplay;
  byId("headline", HTMLElement).hidden = isReplay;
}
