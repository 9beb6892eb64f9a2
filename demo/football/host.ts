/** What the server adds to the schema: the match, and who drives which car. */
import type { Server, ServerOptions } from "netgen";
import type { Schema } from "./generated/index.js";
import { FootballPhysics } from "./physics.js";
import { Car, SEATS } from "./schema/car.js";
import { Bot } from "./schema/drivers.js";
import { Match } from "./schema/match.js";
import { Ball, Platform } from "./schema/props.js";
import { Seating } from "./seating.js";

export const FOOTBALL_OPTIONS = {
  tickRate: 60,
  sendEvery: 2,
  // A page that is frozen or cut off can neither let go of its keys nor say that its player is away.
  limits: { maxPlayers: 32, inputHoldMs: 500 },
  locals: (world) => [new FootballPhysics(world)],
} satisfies ServerOptions<Schema>;

/** Starts a match of four bots, who give up their cars to players. */
export function hostFootball(server: Server<Schema>): void {
  // The match comes first, so that the others see a new phase in the tick in which it starts.
  const match = server.spawn(Match);
  match.restart();
  server.spawn(Ball);
  server.spawn(Platform);
  const cars = Array.from({ length: SEATS }, (_, seat) => server.spawn(Car, (car) => (car.seat = seat)));
  for (const car of cars) server.spawnController(Bot, null, car);

  const seating = server.addLocal(new Seating(server, match));
  server.on("join", (player) => seating.add(player));
  server.on("leave", (player) => seating.remove(player));
}
