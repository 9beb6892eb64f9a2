/** What the HUD says. */
import { type SyncTimer, timerAt } from "netgen";
import { describeConnection } from "../../page/connection.js";
import { Bot, Driver } from "../schema/drivers.js";
import { Match } from "../schema/match.js";
import type { FootballClient } from "../sharing.js";

/** How long "Go!" stays after the countdown. */
const GO_SECONDS = 0.7;
/** A state that is this late means trouble, long before the link times out. */
const OVERDUE_MS = 500;
/** On a slow machine, states also wait for the page to finish its frames. */
const OVERDUE_FRAMES = 3;
const RESULTS = { blue: "Blue wins", orange: "Orange wins", draw: "Draw" };

/** Texts, by the ids of their elements. An element that is left out keeps what it says. */
export interface Captions {
  readonly notice: string;
  readonly banner: string;
  readonly next: string;
  readonly blue?: string;
  readonly orange?: string;
  readonly clock?: string;
}

/** `frameSeconds` is the time since the frame before. */
export function captionsOf(client: FootballClient, frameSeconds: number = 0): Captions {
  const match = client.singleton(Match);
  const hindrance = hindranceOf(client, frameSeconds);
  // Timers run on the client's own clock, so without the server they would count down to nothing.
  if (hindrance || !match) return { notice: hindrance, banner: "", next: "" };
  const banner = bannerOf(match, client);
  return {
    // A small screen has no room for both.
    notice: banner || client.controller(Driver)?.pawn ? "" : "All four cars are taken. You get the next free one.",
    banner,
    next: match.phase === "result" ? `Next match in ${secondsLeft(match.timer, client)}` : "",
    blue: String(match.blue),
    orange: String(match.orange),
    clock: inMinutes(Math.ceil(match.clock.remaining)),
  };
}

/** What keeps the player from the match, if anything does. */
function hindranceOf(client: FootballClient, frameSeconds: number): string {
  if (client.status !== "connected") return describeConnection(client);
  // It stays 0 while the link is quiet because nothing moves, as in a kickoff.
  if (client.stats.sinceStateMs > OVERDUE_MS + OVERDUE_FRAMES * 1000 * frameSeconds) return "Waiting for the server…";
  return !client.controller(Driver)?.pawn && client.entities(Bot).length > 0 ? "Taking over from a bot…" : "";
}

function bannerOf({ phase, timer, leader }: Match, client: FootballClient): string {
  switch (phase) {
    case "kickoff":
      return String(secondsLeft(timer, client));
    case "play":
      return timerAt(timer, client.tick - GO_SECONDS / client.deltaTime).isRunning ? "Go!" : "";
    case "goal":
      return "Goal!";
    case "result":
      return RESULTS[leader ?? "draw"];
  }
}

/** At the server's time, so that all players count together. */
function secondsLeft(timer: SyncTimer, client: FootballClient): number {
  return Math.max(1, Math.ceil(timerAt(timer, client.serverTime).remaining));
}

function inMinutes(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
