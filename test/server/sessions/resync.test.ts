import { expect, test } from "vitest";
import { Noise, Unit } from "../../fixtures/hostile/schema/index.js";
import { SECOND } from "../../game.js";
import { announceEveryTick, startGame } from "../../scenes/hostile.js";

test("after a resync that lost events, a client has what it owns and nothing that is hidden from it", () => {
  const game = startGame({ limits: { maxBacklogBytes: 500 } });
  const { server } = game;
  const { client, player, link, seen } = game.join();
  const owned: number[] = [];
  announceEveryTick(game, "x".repeat(100));
  link.configure({ loss: 1 });
  link.cut();
  for (let tick = 0; tick < 2 * SECOND; tick++, game.step()) {
    server.setVisible(player, server.spawn(Noise), false);
    const unit = server.spawn(Unit);
    server.setOwner(unit, player);
    owned.push(unit.id);
  }
  link.configure({ loss: 0 });
  game.step(5 * SECOND);
  expect(seen.resyncs).toEqual([true]);
  expect(client.entities(Noise)).toEqual([]);
  expect(client.entities(Unit).flatMap((unit) => (unit.isMine ? unit.id : []))).toEqual(owned);
});

test.each([0, 1, 2, 3])("an entity in the margin is not shown for one that died in view %i ticks before", (ticks) => {
  const game = startGame();
  const { client, player } = game.join();
  player.setInterest({ around: { x: 0, y: 0 }, radius: 100, margin: 50 });
  const near = game.server.spawn(Unit);
  game.step(5);
  near.destroy();
  game.step(ticks);
  game.server.spawn(Unit, (unit) => (unit.x = 140));
  game.step(SECOND);
  expect(client.entities(Unit)).toEqual([]);
});
