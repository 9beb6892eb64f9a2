import { expect, test } from "vitest";
import { Bell, Chest, Pad, Ship, Stack } from "../../fixtures/writes/schema/index.js";
import { SECOND } from "../../game.js";
import { start } from "../../scenes/writes.js";

const LOSSY = { kind: "datagram", latencyMs: 50, loss: 0.3 } as const;

const early = (chests: readonly Chest[]) =>
  chests.flatMap(({ calls }) => calls.filter(([told, found]) => found < told));

test.each([
  ["under loss", LOSSY, 1],
  ["between two states", {}, 3],
  ["on a link that is paced", { latencyMs: 50, bottleneckBytesPerSecond: 400 }, 1],
] as const)("an RPC finds the fields of its tick %s", (_, link, sendEvery) => {
  const { game, client, chest, seen, pad } = start(link, { sendEvery });
  for (let score = 1; score <= 100; score++) {
    chest.scored((chest.score = score));
    for (const { purse } of [chest, pad.pawn!]) purse.filled((purse.coins = score));
    game.step(2);
  }
  game.settle();
  expect([seen.calls.length, early([seen])]).toEqual([100, []]);
  for (const { purse } of [seen, client.entities(Ship)[0]!]) expect(purse.shortfalls).toEqual(Array(100).fill(0));
});

test("a budget holds back no entity whose RPC is on its way", () => {
  const { game, server, client, player } = start(LOSSY);
  const chests = Array.from({ length: 40 }, () => server.spawn(Chest));
  game.settle();
  player.setBudget({ bytes: 30 });
  for (let score = 1; score <= 80; score++) {
    for (const chest of chests) chest.score = score;
    chests[score % 40]!.scored(score);
    game.step();
  }
  const seen = client.entities(Chest).slice(1);
  expect(new Set(seen.map(({ score }) => score)).size).toBeGreaterThan(5);
  game.settle();
  expect([seen.flatMap(({ calls }) => calls).length, early(seen)]).toEqual([80, []]);
});

test.each([0, 1])("an RPC finds the fields of an entity that is destroyed %i ticks later", (ticks) => {
  const { game, server, client, player } = start(LOSSY, { sendEvery: 2 });
  const chests = Array.from({ length: 20 }, () => server.spawn(Chest));
  for (const chest of chests.slice(10)) server.setOwner(chest, player);
  game.settle();
  const seen = client.entities(Chest).slice(1);
  for (const chest of chests) {
    chest.scored((chest.score = 1));
    game.step(ticks);
    chest.destroy();
    game.step(3 - ticks);
  }
  game.settle();
  expect(seen.map(({ calls }) => calls)).toEqual(chests.map(() => [[1, 1]]));
});

test("an RPC finds what was written to its own sleeping entity, and inside its items", () => {
  const { game, client, chest, seen } = start();
  chest.list.push(new Stack());
  chest.sleep();
  game.step(3);
  const counts: number[] = [];
  client.onRpc(Chest, "scored", ({ list }) => counts.push(list.at(0)!.count));
  for (const score of [2, 3]) {
    chest.scored((chest.list.at(0)!.count = chest.score = score));
    game.step(5);
  }
  expect([early([seen]), counts]).toEqual([[], [2, 3]]);
});

test("what a rival's guessed input calls waits for the server, and a player's own calls do not", () => {
  const { game, server, client: rival, pad } = start({ latencyMs: 50 });
  server.spawn(Bell);
  const { client: watcher } = game.connect({ latencyMs: 50 });
  game.step(2 * SECOND);
  const heard = [rival, watcher].map((client) => {
    const counts = { flash: 0, ring: 0 };
    client.onRpc(Ship, "flash", () => counts.flash++);
    client.onRpc(Bell, "ring", () => counts.ring++);
    return counts;
  });
  const keys = rival.controller(Pad)!.pendingInput;
  for (let shot = 1; shot <= 10; shot++) {
    keys.fire = true;
    game.step(3);
    expect(heard[0]).toEqual({ flash: shot, ring: shot });
    keys.fire = false;
    game.step(41);
  }
  expect([pad.pawn!.shots, ...heard]).toEqual([10, { flash: 10, ring: 10 }, { flash: 10, ring: 10 }]);
});

test.each(["moves out of range", "is hidden"])("an RPC finds the fields of an entity that then %s", (how) => {
  const { game, server, client, player, chest: centre } = start(LOSSY);
  const chests = Array.from({ length: 20 }, () => server.spawn(Chest));
  player.setInterest({ around: centre, radius: 10 });
  game.settle();
  const seen = client.entities(Chest).slice(1);
  for (const chest of chests) {
    chest.scored((chest.score = 1));
    game.step();
    // The player must not learn this score.
    chest.score = 9;
    if (how === "is hidden") server.setVisible(player, chest, false);
    else chest.x = 100;
    game.step(2);
  }
  game.settle();
  expect(client.entities(Chest)).toHaveLength(1);
  expect(seen.map(({ calls, score }) => [calls, score])).toEqual(chests.map(() => [[[1, 1]], 1]));
});

test.each(["is destroyed", "is hidden"])("an RPC that a broken link lost finds the fields of one that %s", (how) => {
  const { game, server, client, player, connection, chest, seen } = start({ latencyMs: 200 });
  chest.scored((chest.score = 1));
  game.step(2);
  if (how === "is hidden") server.setVisible(player, chest, false);
  else chest.destroy();
  game.step();
  connection.link.cut();
  game.step(5 * SECOND);
  expect([client.entities(Chest), seen.calls]).toEqual([[], [[1, 1]]]);
});
