import { type ConnectOptions, createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/writes/generated/index.js";
import { Chest, Pad, Ship } from "../fixtures/writes/schema/index.js";

/** A chest, and one player with a ship. */
export function start(link: ConnectOptions = {}, options: Parameters<typeof createTestGame>[1] = {}) {
  const game = createTestGame(protocol, options as object);
  const { server } = game;
  server.on("join", (player) => server.spawnController(Pad, player, server.spawn(Ship)));
  const chest = server.spawn(Chest);
  const connection = game.connect(link as object);
  const { client, player } = connection;
  game.step(10);
  const pad = server.entities(Pad)[0]!;
  return { game, server, chest, connection, client, player, pad, seen: client.entities(Chest)[0]! };
}
