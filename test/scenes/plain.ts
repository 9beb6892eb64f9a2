import { type ConnectOptions, createTestGame } from "netgen/testing";
import { expect } from "vitest";
import { type Schema, protocol } from "../fixtures/plain/generated/index.js";
import { Hero, Museum, Pilot } from "../fixtures/plain/schema/hero.js";
import type { Item } from "../fixtures/plain/schema/items.js";
import { settledDifferences, warningsOf } from "../game.js";

export const potion = (heal: number): Item => ({ kind: "potion", heal });
export const sword = (damage: number) =>
  ({
    kind: "sword" as const,
    damage,
    gems: [{ colour: "red" as const, power: damage as number | undefined }],
  }) as Extract<Item, { kind: "sword" }>;

/** A hero and a museum, and one client that owns neither. */
export function start(options: ConnectOptions<Schema> = {}) {
  const game = createTestGame(protocol);
  const warnings = warningsOf(game.server);
  const hero = game.server.spawn(Hero);
  const museum = game.server.spawn(Museum);
  const { client, player } = game.connect(options);
  game.settle();
  return {
    game,
    warnings,
    hero,
    museum,
    client,
    player,
    seenHero: client.entities(Hero)[0]!,
    seenMuseum: client.entities(Museum)[0]!,
    /** Settles, and expects the harness to find nothing wrong. */
    sync() {
      expect(settledDifferences(game, client)).toEqual([]);
    },
    takeControl() {
      game.server.spawnController(Pilot, player, hero);
      game.step(90);
      return client.controller(Pilot)!;
    },
  };
}
