/** What the server adds to the schema: who is in the game, and what each player is told. */
import type { Player, Server } from "netgen";
import type { Schema } from "../../generated/index.js";
import { INTEREST_RADIUS, SCAN_RADIUS } from "../../schema/arena.js";
import { Bot } from "../../schema/bot.js";
import { Fighter } from "../../schema/fighter.js";
import { distance } from "../../schema/geometry.js";
import { Match, Score } from "../../schema/match.js";
import { Pilot } from "../../schema/pilot.js";

/** A server of this game. */
export type GameServer = Server<Schema>;

/** Twenty states a second are few enough to show what interpolation does. */
export const SERVER_OPTIONS = { tickRate: 60, sendEvery: 3 } as const;

/** Sets up the arena and its bots, and gives each player who joins a fighter. */
export function hostGame(server: GameServer, bots: number): void {
  const match = server.spawn(Match, placePickups);
  const fighters = new Map<Player, Fighter>();

  function spawnFighter(name: string, hue: number): Fighter {
    const fighter = server.spawn(Fighter, (spawned) => {
      spawned.hue = hue;
      spawned.respawn();
    });
    match.scores.set(fighter.id, Object.assign(new Score(), { name, hue }));
    return fighter;
  }

  for (let i = 1; i <= bots; i++) server.spawnController(Bot, null, spawnFighter(`BOT-${100 + i}`, botHue(i)));

  server.on("join", (player) => {
    const fighter = spawnFighter(`Player ${player.id}`, playerHue(player.id));
    server.spawnController(Pilot, player, fighter);
    player.setInterest({ around: fighter, radius: INTEREST_RADIUS, margin: 30 });
    fighters.set(player, fighter);
  });

  // netgen destroys the player's controller and fighter by itself.
  server.on("leave", (player) => {
    match.scores.delete(fighters.get(player)!.id);
    fighters.delete(player);
  });

  server.addLocal({
    lateUpdate(): void {
      for (const [player, own] of fighters) {
        for (const other of server.entities(Fighter)) {
          server.setSyncGroup(player, other, "vitals", distance(own, other) <= SCAN_RADIUS);
        }
      }
    },
  });
}

function placePickups({ supplies }: Match): void {
  supplies.place("health", 900, 650);
  supplies.place("health", 110, 650);
  supplies.place("health", 1690, 650);
  supplies.place("ammo", 900, 300);
  supplies.place("ammo", 900, 1000);
  supplies.place("ammo", 550, 650);
  supplies.place("ammo", 1250, 650);
}

/** Bots are warm, from violet to amber. */
function botHue(index: number): number {
  return (285 + ((index * 47) % 125)) % 360;
}

/** Players are cool, from green to blue. */
function playerHue(id: number): number {
  return 110 + ((id * 75) % 125);
}
