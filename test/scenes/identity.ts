import { createTestGame } from "netgen/testing";
import type { ServerOptions } from "netgen";
import { type Schema, protocol } from "../fixtures/identity/generated/index.js";
import { Hand, Hero, Item } from "../fixtures/identity/schema/index.js";
import { warningsOf } from "../game.js";

/** One player with a hero, and an item whose id is 1. `mine` is the client's hero. */
export function startGame(options: Omit<ServerOptions<Schema>, "clock"> = {}) {
  const game = createTestGame(protocol, options);
  const { server } = game;
  const item = server.spawn(Item);
  const { client, player } = game.connect();
  const hero = server.spawn(Hero);
  const hand = server.spawnController(Hand, player, hero);
  const warnings = warningsOf(server, client);
  game.settle();
  const mine = client.entities(Hero)[0]!;
  return { game, server, client, player, item, hero, hand, mine, myItem: client.entities(Item)[0]!, warnings };
}
