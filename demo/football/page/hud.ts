import { timerAt } from "netgen";
import { byId, setText } from "../../page/dom.js";
import { Driver } from "../schema/drivers.js";
import { Match } from "../schema/match.js";
import type { FootballClient } from "../sharing.js";

/** How long "Go!" stays after the countdown. */
const GO_SECONDS = 0.7;

/** The score, the countdown and the notices. */
export class Hud {
  private goUntilMs: number = 0;

  constructor(private readonly client: FootballClient) {}

  update(isReplay: boolean): void {
    const match = this.client.singleton(Match);
    setText("notice", this.notice());
    if (!match) return;
    setText("blue", String(match.blue));
    setText("orange", String(match.orange));
    setText("banner", isReplay ? "" : this.banner(match));
    byId("replay", HTMLElement).hidden = !isReplay;
  }

  private banner({ phase, timer }: Match): string {
    if (phase === "goal") return "Goal!";
    if (phase === "play") return performance.now() < this.goUntilMs ? "Go!" : "";
    this.goUntilMs = performance.now() + 1000 * GO_SECONDS;
    return String(Math.ceil(timerAt(timer, this.client.serverTime).remaining));
  }

  private notice(): string {
    const { client } = this;
    if (client.status === "closed") return "The connection to the game has ended. Reload the page to join again.";
    if (client.status === "reconnecting") return "Reconnecting…";
    if (!client.singleton(Match)) return "Connecting…";
    return client.controller(Driver) ? "" : "All four cars are taken. You get the next free one.";
  }
}
