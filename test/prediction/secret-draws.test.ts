import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/cards/generated/index.js";
import { Card, Chest, Looter, Shotgun, UnseenFactory } from "../fixtures/cards/schema/index.js";

/** What owned entities draw on a server whose clients are told the same seed, whatever its secret. */
function draw(seed: number) {
  const game = createTestGame(protocol, { seed });
  const { server } = game;
  const { player } = game.connect();
  server["core"].simulation.seed = 77;
  const [looter, factory] = [server.spawn(Looter), server.spawn(UnseenFactory)];
  for (const entity of [looter, factory]) server.setOwner(entity, player);
  const chest = (looter.chest = server.spawn(Chest));
  let listener = 0;
  server.onSpawn(Card, () => (listener ||= server.random()));
  game.step(2);
  return {
    ...looter.draws,
    onDestroy: chest.loot,
    listener,
    spawnOfAnEntityHiddenFromItsOwner: factory.drawn,
    betweenTicks: server.actFor(looter, () => server.random()),
  };
}

test("in an owned entity's update, clients can work out only the draws that they make themselves", () => {
  const [real, guessed] = [draw(1), draw(2)];
  expect(Object.keys(real).filter((name) => real[name] === guessed[name])).toEqual([
    "first",
    "predictedSpawn",
    "second",
  ]);
  expect(new Set(Object.values(real)).size).toBe(11);
});

test.each([
  [Looter, ({ draws }) => [draws.first, draws.predictedSpawn, draws.second]],
  [Shotgun, ({ pellets }) => [...pellets]],
])("the server's own code in an update changes no draw that the owner predicts (%#)", (type, read) => {
  const byTick = new Map<number, number[][]>();
  const locals = (world) => [
    {
      lateUpdate: () =>
        world.entities(type).forEach((each) => byTick.set(world.tick, [...(byTick.get(world.tick) ?? []), read(each)])),
    },
  ];
  const game = createTestGame(protocol, { locals });
  const { player } = game.connect({ locals });
  game.server.spawn<Looter | Shotgun>(type, (entity) => game.server.setOwner(entity, player));
  game.step(20);
  const [predicted, ...later] = byTick.get(game.server.tick)!;
  expect(later.at(-1)).toEqual(predicted);
});
