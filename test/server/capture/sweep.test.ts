import { expect, test } from "vitest";
import { Chest, Stack } from "../../fixtures/writes/schema/index.js";
import { SECOND } from "../../game.js";
import { start } from "../../scenes/writes.js";

const countsOf = (items: Iterable<Stack>) => [...items].map(({ count }) => count);

test.each([1, 4])("a write inside an item of any collection arrives in a second, with sendEvery %i", (sendEvery) => {
  const { game, chest, seen } = start({}, { sendEvery });
  const shared = new Stack();
  chest.list.push(shared, new Stack(), shared);
  chest.map.set("a", shared);
  chest.set.add(shared);
  chest.shelves.push([1]);
  game.settle();
  for (let count = 2; count < 6; count++) {
    shared.count = count;
    chest.shelves.at(0)![0] = count;
    game.step(SECOND + 2 * sendEvery);
    const found = [countsOf(seen.list), countsOf(seen.map.values()), countsOf(seen.set), seen.shelves.at(0)];
    expect(found).toEqual([[count, 1, count], [count], [count], [count]]);
  }
});

test("a long list is swept in a second too, and a part of it in each tick", () => {
  const { game, chest, seen } = start();
  chest.list.push(...Array.from({ length: 3000 }, () => new Stack()));
  game.step(2 * SECOND);
  for (const stack of chest.list) stack.count = 2;
  const arrived = new Set<number>();
  for (let i = 0; i < SECOND; i++) {
    game.step();
    arrived.add(seen.list.filter(({ count }) => count === 2).length);
  }
  expect(Math.max(...arrived)).toBe(3000);
  expect(arrived.size).toBeGreaterThan(10);
});

test("the sweep sends nothing that edit() has sent, or that has not changed", () => {
  const { game, chest, connection } = start();
  const bytesOfASecond = () => {
    const before = connection.link.bytesToClient;
    game.step(SECOND);
    return connection.link.bytesToClient - before;
  };
  const idle = bytesOfASecond();
  chest.list.push(...Array.from({ length: 50 }, () => new Stack()));
  for (let i = 0; i < 50; i++) chest.list.edit(i, (stack) => stack.count++);
  game.step();
  expect(bytesOfASecond()).toBeLessThan(idle + 10);
});

test("a write that only a newcomer has seen, and that is then undone, is undone for them", () => {
  const { game, chest } = start();
  chest.list.push(new Stack());
  // Some of these rounds fall between two turns of the sweep.
  for (let round = 0; round < 3; round++) {
    chest.list.at(0)!.count = 5;
    const { client } = game.connect();
    chest.list.at(0)!.count = 1;
    game.step(SECOND + 7);
    expect(countsOf(client.entities(Chest)[0]!.list)).toEqual([1]);
  }
});

test("an object that is changed and then added again arrives in its old place too", () => {
  const { game, chest, seen } = start();
  const stack = new Stack();
  chest.list.push(stack);
  stack.count = 2;
  chest.list.push(stack);
  game.step(SECOND);
  expect(countsOf(seen.list)).toEqual([2, 2]);
});

test("writes to sleeping entities arrive in a second, for an owner and for an interest too", () => {
  const { game, server, client, player } = start();
  player.setInterest({ around: { x: 0, y: 0 }, radius: 10 });
  const sleepers = Array.from({ length: 500 }, () => server.spawn(Chest, (chest) => (chest.x = 100)));
  server.setOwner(sleepers[0]!, player);
  for (const chest of sleepers) chest.sleep();
  game.step(5);
  for (const chest of sleepers) chest.x = 1 / 3;
  game.step(SECOND);
  const found = sleepers.map(({ id }) => (client.entity(id) as Chest).x);
  expect(found).toEqual(sleepers.map((_, i) => (i === 0 ? 1 / 3 : Math.fround(1 / 3))));
});

test("a sleeper that is revealed comes with its present values", () => {
  const { game, server, client, player, chest } = start();
  server.setVisible(player, chest, false);
  chest.score = 7;
  chest.sleep();
  game.step(5);
  const scores: number[] = [];
  client.onSpawn(Chest, ({ score }) => scores.push(score));
  chest.score = 0;
  server.setVisible(player, chest, true);
  game.step(5);
  expect(scores).toEqual([0]);
});
