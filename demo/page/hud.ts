import { FULL_AMMO, type Fighter } from "../../schema/fighter.js";
import { FULL_HEALTH } from "../../schema/hull.js";
import { Match } from "../../schema/match.js";
import { describeConnection } from "./connection.js";
import { byId, make, nameTag, setText, showReading } from "./dom.js";
import type { GameClient } from "./game-client.js";

const MAX_ROWS = 10;

/** The scoreboard, the gauges and the notice in the middle of the screen. */
export class Hud {
  /** What the scoreboard shows. A player who joins again gets another match. */
  private shown: { match: Match; version: number } | null = null;

  constructor(private readonly client: GameClient) {}

  /** Call it once a frame, with the player's fighter if they have one. */
  update(own: Fighter | null): void {
    setText("notice", describeConnection(this.client) || describeWreck(own));
    const match = this.client.singleton(Match);
    if (!match || !own) return;
    const seconds = Math.ceil(match.round.remaining);
    setText("clock", `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
    this.updateScoreboard(match, own);
    const charge = own.railgunCooldown.isRunning ? own.railgunCooldown.progress : 1;
    setGauge("health", own.health / FULL_HEALTH, String(own.health));
    setGauge("ammo", own.ammo / FULL_AMMO, String(own.ammo));
    setGauge("railgun", charge, `${Math.round(charge * 100)}%`);
  }

  private updateScoreboard(match: Match, own: Fighter): void {
    const version = this.client.version(match);
    if (match === this.shown?.match && version === this.shown.version) return;
    this.shown = { match, version };
    const ownScore = match.scores.get(own.id);
    const listed = match.ranking().filter((score, rank) => rank < MAX_ROWS || score === ownScore);
    const rows = listed.map((score) => {
      const cells = [nameTag(score), String(score.frags), String(score.deaths)];
      const row = make("tr", ...cells.map((cell) => make("td", cell)));
      row.classList.toggle("own", score === ownScore);
      return row;
    });
    byId("scores", HTMLElement).replaceChildren(...rows);
  }
}

function describeWreck(own: Fighter | null): string {
  return !own || own.alive ? "" : `Wrecked. Back in ${own.respawnTimer.remaining.toFixed(1)} s`;
}

function setGauge(id: string, share: number, reading: string): void {
  const gauge = byId(id, HTMLProgressElement);
  gauge.value = share;
  showReading(gauge, reading);
}
