// The rules of a match. Practice runs them in the page, so keep secrets out of this file and out of schema/.
import { type Player, RequestError, type Server } from "netgen";
import type { Schema } from "../generated/server.js";
import { CAMPS, CAMP_RADIUS, GEM_SPOTS, distance, isLit, sideOf } from "../schema/cave.js";
import { GEMS_TO_WIN, Match, type Seat, scoreOf } from "../schema/match.js";
import type { Profile, Treasure } from "../schema/profile.js";
import { BAG_SIZE, Bot, Gem, RADIUS, Runner, RunnerController } from "../schema/runner.js";

const WAIT_SECONDS = 15;
const MATCH_SECONDS = 90;
const SECONDS_TO_GROW = 8;
const BOT_NAMES = ["Flint", "Mica", "Slate", "Onyx", "Basalt", "Pumice", "Shale", "Quartz"];
const PLACES_IN_CAMP = [
  [0.5, 0],
  [-0.2, -0.95],
  [-0.2, 0.95],
  [-0.8, 0],
] as const;
/** From common to rare. */
const LOOT: readonly Treasure[] = ["amber", "jade", "sapphire", "amethyst", "ruby", "diamond"];

export interface MatchKind {
  readonly teamSize: number;
  /** It is not listed, and waits until a player starts it. */
  readonly isPrivate: boolean;
}

export const PUBLIC_MATCH: MatchKind = { teamSize: 3, isPrivate: false };

/** What a room adds to a match. Practice has none of it. */
interface Venue {
  readonly code?: string;
  profileOf?(player: Player<unknown>): Profile;
  wantsToWatch?(player: Player<unknown>): boolean;
  onStart?(): unknown;
}

export function addRules<Data extends { name: string }>(
  server: Server<Schema, Data>,
  { teamSize, isPrivate }: MatchKind,
  venue: Venue = {},
): Match {
  const match = server.spawn(Match, (spawned) => (spawned.code = venue.code ?? ""));
  /** In the order of `match.seats`. The teams take turns, so they fill evenly. */
  const runners = BOT_NAMES.slice(0, 2 * teamSize).map((name, index) => {
    const team = index % 2 === 0 ? "red" : "blue";
    const runner = server.spawn(Runner, (spawned) => Object.assign(spawned, { name, team }));
    server.setTeam(runner, team);
    server.spawnController(Bot, null, runner);
    match.seats.push({ name, team, playerId: 0, gems: 0, loot: [] });
    return runner;
  });
  runners.forEach(sendHome);
  if (!isPrivate) match.clock.start(WAIT_SECONDS);

  // The fog. What no lamp of a team shows is never sent to its players.
  for (const type of [Runner, Gem]) {
    server.setSight(type, (viewer, thing) => runners.some((lamp) => lamp.team === viewer.team && isLit(lamp, thing)), {
      perTeam: true,
      lingerMs: 150,
    });
  }

  server.on("join", (player) => {
    // For a game with stakes, show a spectator only one side, with `viewAs(aPlayer)`.
    if (venue.wantsToWatch?.(player)) return player.viewAs("everything");
    const index = match.seats.findIndex((seat) => seat.playerId === 0);
    const runner = runners[index];
    if (!runner) throw new RequestError("The match is full.");
    server
      .entities(Bot)
      .find((bot) => bot.pawn === runner)
      ?.destroy();
    server.spawnController(RunnerController, player, runner);
    player.team = runner.team;
    runner.name = player.data.name;
    Object.assign(match.seats[index]!, { name: runner.name, playerId: player.id });
  });

  server.on("leave", (player) => {
    const index = match.seats.findIndex((seat) => seat.playerId === player.id);
    const runner = runners[index];
    if (!runner || match.phase === "over") return;
    server.spawnController(Bot, null, runner);
    runner.name = BOT_NAMES[index]!;
    Object.assign(match.seats[index]!, { name: runner.name, playerId: 0 });
  });

  server.addLocal({
    lateUpdate(): void {
      if (match.phase === "playing") play();
      else if (match.phase === "waiting" && match.clock.isDone) start();
    },
  });

  function sendHome(runner: Runner): void {
    const [dx, dy] = PLACES_IN_CAMP[Math.floor(runners.indexOf(runner) / 2)]!;
    runner.x = CAMPS[runner.team].x + (runner.team === "red" ? dx : -dx);
    runner.y = CAMPS[runner.team].y + dy;
    runner.bag = 0;
  }

  function growGems(): void {
    const bare = GEM_SPOTS.filter((spot) => !server.entities(Gem).some((gem) => distance(gem, spot) < 0.1));
    for (const spot of bare) server.spawn(Gem, (gem) => Object.assign(gem, spot));
  }

  function start(): void {
    match.phase = "playing";
    match.clock.start(MATCH_SECONDS);
    runners.forEach(sendHome);
    growGems();
    venue.onStart?.();
  }

  function play(): void {
    if (server.tick % Math.round(SECONDS_TO_GROW / server.deltaTime) === 0) growGems();
    runners.forEach((runner, index) => {
      const gem = server.entities(Gem).find((each) => distance(each, runner) < 2 * RADIUS);
      if (gem && runner.bag < BAG_SIZE) {
        gem.destroy();
        runner.bag++;
      }
      if (distance(runner, CAMPS[runner.team]) < CAMP_RADIUS) {
        match.seats[index]!.gems += runner.bag;
        runner.bag = 0;
      }
      // A runner who is touched on the other team's side loses their bag to that team.
      const guard = runners.find((other) => other.team !== runner.team && distance(other, runner) < 2 * RADIUS);
      if (guard?.team === sideOf(runner)) {
        guard.bag = Math.min(BAG_SIZE, guard.bag + runner.bag);
        sendHome(runner);
      }
    });
    const [red, blue] = [scoreOf(match.seats, "red"), scoreOf(match.seats, "blue")];
    if (!match.clock.isDone && Math.max(red, blue) < GEMS_TO_WIN) return;
    match.phase = "over";
    match.winner = red === blue ? null : red > blue ? "red" : "blue";
    match.seats.forEach(reward);
    // This stores the profiles, and then gives each player the last state.
    void server.finish("The match is over.");
  }

  function reward(seat: Seat): void {
    const player = server.players.find(({ id }) => id === seat.playerId);
    const profile = player && venue.profileOf?.(player);
    if (!profile) return;
    const hasWon = seat.team === match.winner;
    seat.loot = Array.from({ length: hasWon ? 3 : 1 }, () => LOOT[Math.floor(server.random() ** 2 * LOOT.length)]!);
    for (const treasure of seat.loot) profile.treasures.set(treasure, (profile.treasures.get(treasure) ?? 0) + 1);
    profile.played++;
    if (hasWon) profile.wins++;
  }

  return match;
}
