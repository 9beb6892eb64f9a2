/** What the server adds to the schema: who drives which car. */
import type { Player, Server, ServerOptions } from "netgen";
import type { Schema } from "./generated/index.js";
import { FootballPhysics } from "./physics.js";
import { Car, SEATS } from "./schema/car.js";
import { Bot, Driver } from "./schema/drivers.js";
import { Match } from "./schema/match.js";
import { Ball, Platform } from "./schema/props.js";

export const FOOTBALL_OPTIONS = {
  tickRate: 60,
  sendEvery: 2,
  locals: (world) => [new FootballPhysics(world)],
} satisfies ServerOptions<Schema>;

/** Starts a match of four bots. A player who joins takes a bot's car, or watches until one is free. */
export function hostFootball(server: Server<Schema>): void {
  // The match comes first, so that the others see a new phase in the tick in which it starts.
  const match = server.spawn(Match);
  match.startCountdown();
  server.spawn(Ball);
  server.spawn(Platform);
  const cars = Array.from({ length: SEATS }, (_, seat) => server.spawn(Car, (car) => (car.seat = seat)));
  for (const car of cars) server.spawnController(Bot, null, car);
  const watchers = new Set<Player>();

  server.on("join", (player) => {
    const car = cars.find(({ ownerId }) => ownerId === 0);
    if (!car) return void watchers.add(player);
    const bot = server.entities(Bot).find(({ pawn }) => pawn === car);
    server.spawnController(Driver, player, car);
    bot?.destroy();
  });

  server.on("leave", (player) => {
    if (watchers.delete(player)) return;
    const car = cars.find(({ ownerId }) => ownerId === player.id);
    const [next] = watchers;
    if (next && watchers.delete(next)) server.spawnController(Driver, next, car);
    else server.spawnController(Bot, null, car);
  });
}
