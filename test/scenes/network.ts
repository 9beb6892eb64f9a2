/** The game that the network tests play. Child processes import it too, so it uses nothing from vitest. */
import { createServer } from "../fixtures/network/generated/index.js";
import { Walker, WalkerController } from "../fixtures/network/schema/walker.js";

export type GameOptions = Parameters<typeof createServer>[0];
export type Game = ReturnType<typeof createGame>;

/** A server that gives each player a walker. */
export function createGame(options?: GameOptions) {
  const server = createServer(options);
  server.on("join", (player) => server.spawnController(WalkerController, player, server.spawn(Walker)));
  return server;
}
