import { type Entity, RequestError } from "netgen";
import { characters } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect } from "vitest";
import { protocol } from "../fixtures/traveller/generated/index.js";
import { Aura, Hero, Pad, Thing } from "../fixtures/traveller/schema/index.js";
import { warningsOf } from "../game.js";

export const OPTIONS = { admit: String, identify: String };
export const idsOf = (entities: Iterable<Entity | null>) => [...entities].map((each) => each?.id);
export const AGAIN = ["constructed", "destroyed", "constructed"];

/** Ada has a sword and an aura, and rides a cart. Bo watches. */
export async function start() {
  const store = new Map<string, string>();
  const town = createTestGame(protocol, OPTIONS);
  const dungeon = town.addWorld(protocol, OPTIONS);
  const { server } = town;
  const [heroes] = await Promise.all(
    [town, dungeon].map(async ({ server }) => {
      const taken = await characters(server, { store });
      server.on(
        "join",
        (player) =>
          void server.spawnController(
            Pad,
            player,
            taken.take(player, () => server.spawn(Hero)),
          ),
      );
      return taken;
    }),
  );
  const [ada, bo] = [await town.connectAsync({ data: "ada" }), await town.connectAsync({ data: "bo" })];
  const [hero, sword, aura, cart] = [
    server.entities(Hero)[0]!,
    server.spawn(Thing),
    server.spawn(Aura),
    server.spawn(Thing),
  ];
  [hero.parent, sword.parent, aura.parent] = [cart, hero, hero];
  hero.bag.push(sword);
  const warnings = warningsOf(server);
  // It warns of the references that lead out of the character.
  warningsOf(dungeon.server);
  town.settle();

  /** Resolves once the dungeon has the character. `end` lets its "join" listener return or throw. */
  async function leave() {
    let outcome!: { resolve(value: unknown): void; reject(error: Error): void };
    const joined = new Promise<void>((tell) => {
      const stop = dungeon.server.on(
        "join",
        () => (stop(), tell(), new Promise((resolve, reject) => (outcome = { resolve, reject }))),
      );
    });
    const move = town.move(ada.player, dungeon).then(() => "moved", () => "stayed"); // prettier-ignore
    await town.until(joined);
    const end = async (how: "moved" | "stayed") => {
      if (how === "moved") outcome.resolve(null);
      else outcome.reject(new RequestError("No."));
      expect(await town.until(move)).toBe(how);
      await town.settleAsync();
      if (bo.player.isConnected) expect(town.differences(bo.client)).toEqual([]);
      if (how === "stayed") expect(town.differences(ada.client)).toEqual([]);
    };
    return { there: dungeon.server.entities(Hero)[0]!, end };
  }

  return { town, dungeon, server, heroes: heroes!, ada, bo, hero, sword, aura, cart, warnings, leave };
}
