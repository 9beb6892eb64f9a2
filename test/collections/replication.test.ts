import fc from "fast-check";
import { expect, test } from "vitest";
import { Chest, Stack } from "../fixtures/collections/schema/chest.js";
import { Gatherer, GathererController, Shelf } from "../fixtures/collections/schema/shelf.js";
import { mirrorList, mirrorMap, mirrorSet } from "./mirrors.js";
import { applyEdit, listEdit, mapEdit, setEdit } from "./random-edits.js";
import { copyIn, forceResync } from "../game.js";
import { LOSSY, newGame } from "../scenes/collections.js";

function watchedShelf(fill: (shelf: Shelf) => void = () => {}) {
  const game = newGame();
  const shelf = game.server.spawn(Shelf, fill);
  const connection = game.connect({ kind: "datagram" });
  game.settle();
  return { game, shelf, connection, copy: copyIn(connection.client, shelf) };
}

test("each collection matches its native twin under random edits, loss, late joins and resyncs", () => {
  const edits = fc.array(fc.tuple(listEdit, mapEdit, setEdit), { maxLength: 4 });
  const event = fc.oneof({ weight: 8, arbitrary: fc.constant("tick") }, fc.constantFrom("join", "resync"));
  const rounds = fc.array(fc.tuple(edits, event), { maxLength: 30, size: "max" });
  const property = fc.property(rounds, fc.nat(), fc.integer({ min: 1, max: 3 }), (all, seed, sendEvery) => {
    const game = newGame({ seed, sendEvery });
    const shelf = game.server.spawn(Shelf);
    const twins = { list: [] as number[], map: new Map<number, number>(), set: new Set<number>() };
    const names = ["list", "map", "set"] as const;
    const first = game.connect(LOSSY);
    const connections = [first];
    game.settle();
    const copy = copyIn(first.client, shelf);
    const mirrors = { list: mirrorList(copy.list), map: mirrorMap(copy.map), set: mirrorSet(copy.set) };

    for (const [triples, then] of all) {
      const edit = () => {
        for (const triple of triples)
          names.forEach((name, i) => [shelf, twins].forEach((one) => applyEdit(one[name], triple[i]!)));
      };
      if (then === "resync") forceResync(game, first, edit);
      else edit();
      first.link.configure({ loss: LOSSY.loss });
      if (then === "join") connections.push(game.connect(LOSSY));
      game.step(1);
    }
    game.settle();
    for (const name of names) {
      for (const connection of connections)
        expect([...copyIn(connection.client, shelf)[name]]).toEqual([...twins[name]]);
      expect(mirrors[name].copy).toEqual(twins[name]);
      expect(mirrors[name].faults).toEqual([]);
    }
    for (const { client } of connections) expect(game.differences(client)).toEqual([]);
  });
  fc.assert(property, { seed: 17, numRuns: 40 });
});

test("pushes, pops, index writes and splices in one tick end as they do in an array", () => {
  const { game, shelf, copy } = watchedShelf();
  shelf.list.push(1, 2, 3, 4, 5);
  shelf.list.pop();
  shelf.list.pop();
  shelf.list.push(6);
  shelf.list.unshift(7);
  shelf.list.set(1, 8).splice(2, 1, 9, 10);
  shelf.list.set(3, 11);
  game.settle();
  expect([...copy.list]).toEqual([7, 8, 9, 11, 3, 6]);
});

test("when every member of a set is replaced in one tick, only the new ones remain", () => {
  const { game, shelf, copy } = watchedShelf(({ set }) => set.add(1).add(2));
  for (const member of [...shelf.set]) {
    shelf.set.delete(member);
    shelf.set.add(member + 10);
  }
  game.settle();
  expect([...copy.set]).toEqual([11, 12]);
});

test("a removal callback names the item that left and its index", () => {
  const { game, shelf, copy } = watchedShelf(({ list }) => list.push(10, 20, 30));
  const { calls } = mirrorList(copy.list);
  shelf.list.splice(1, 1);
  game.settle();
  expect(calls).toEqual([["remove", 20, 1]]);
});

test("a list that is filled in the spawn hook has each item once, also after three resyncs", () => {
  const { game, connection } = watchedShelf();
  const shelf = game.server.spawn(Shelf, ({ list }) => list.push(1, 2));
  shelf.list.push(3);
  game.settle();
  const { calls } = mirrorList(copyIn(connection.client, shelf).list);
  let resyncs = 0;
  connection.client.on("resync", () => resyncs++);
  for (let i = 0; i < 3; i++) forceResync(game, connection);
  expect(resyncs).toBe(3);
  expect([...copyIn(connection.client, shelf).list]).toEqual([1, 2, 3]);
  expect(calls).toEqual([]);
});

test("a copy that is started in onSpawn has each item once, whether the entity is new or not", () => {
  const { game, shelf, connection } = watchedShelf(({ list }) => list.push(1));
  const copies: number[][] = [];
  connection.client.onSpawn(Shelf, ({ list }) => void copies.push(mirrorList(list).copy));
  const newer = game.server.spawn(Shelf, ({ list }) => list.push(2));
  game.settle();
  for (const { list } of [shelf, newer]) list.push(3);
  game.settle();
  expect(copies).toEqual([
    [1, 3],
    [2, 3],
  ]);
});

test.each(["list", "map", "set"] as const)("one edit to a %s of 10,000 items costs a few bytes", (name) => {
  const game = newGame();
  const shelf = game.server.spawn(Shelf, ({ list, map, set }) => {
    for (let i = 0; i < 10_000; i++) {
      list.push(i);
      map.set(i, i);
      set.add(i);
    }
  });
  const connection = game.connect();
  game.step(60);
  const bytesOfTenTicks = () => {
    const before = connection.link.bytesToClient;
    game.step(10);
    return connection.link.bytesToClient - before;
  };
  // The one state has 5 bytes around its edit.
  const idle = bytesOfTenTicks() + 5;
  if (name === "set") shelf.set.delete(5000);
  else shelf[name].set(5000, 1);
  expect(bytesOfTenTicks() - idle).toBeLessThanOrEqual(16);
  game.settle();
  expect([...copyIn(connection.client, shelf)[name]]).toEqual([...shelf[name]]);
});

test("structs, ranges and string keys arrive as they are declared", () => {
  const { game, connection } = watchedShelf();
  const chest = game.server.spawn(Chest, ({ stacks }) => stacks.push(new Stack()));
  game.settle();
  chest.stacks.edit(0, (stack) => (stack.count += 4));
  chest.prices.set("sword", 12.34);
  game.settle();
  const { stacks, prices } = copyIn(connection.client, chest);
  expect(stacks.at(0)).toStrictEqual(Object.assign(new Stack(), { count: 5 }));
  expect(prices.get("sword")).toBeCloseTo(12.3, 9);
});

test("an owner-only list with an initializer is empty for others, and follows a change of owner", () => {
  const game = newGame();
  const connections = [game.connect(), game.connect()];
  const chest = game.server.spawn(Chest);
  const codes = connections.map(({ player }) => {
    game.server.setOwner(chest, player);
    game.settle();
    return connections.map((connection) => copyIn(connection.client, chest).code.join(""));
  });
  expect(codes).toEqual([
    ["123", ""],
    ["", "123"],
  ]);
});

test("references in collections follow their entities out of view, back, and to their end", () => {
  const { game, shelf, connection, copy } = watchedShelf();
  const neighbour = game.server.spawn(Shelf);
  const [chest, linked] = [game.server.spawn(Chest), game.server.spawn(Chest)];
  shelf.neighbours.push(neighbour);
  chest.linked.add(linked).add(chest);
  const seenAfter = (action: (entity: Shelf | Chest) => void) => {
    [neighbour, linked].forEach(action);
    game.settle();
    return [
      copy.neighbours.map((one) => one && one.id),
      [...copyIn(connection.client, chest).linked].map(({ id }) => id),
    ];
  };
  const all = [[neighbour.id], [linked.id, chest.id]];
  const without = [[null], [chest.id]];
  expect(seenAfter(() => {})).toEqual(all);
  expect(seenAfter((entity) => game.server.setVisible(connection.player, entity, false))).toEqual(without);
  expect(seenAfter((entity) => game.server.setVisible(connection.player, entity, true))).toEqual(all);
  expect(copy.neighbours.at(0)).toBe(copyIn(connection.client, neighbour));
  expect(seenAfter((entity) => entity.destroy())).toEqual(without);
});

test("an owner hears of each predicted item once, before the server has it", () => {
  const game = newGame();
  const connection = game.connect({ latencyMs: 75 });
  const gatherer = game.server.spawn(Gatherer);
  game.server.spawnController(GathererController, connection.player, gatherer);
  game.step(90);
  const { berries } = copyIn(connection.client, gatherer);
  const { calls } = mirrorList(berries);
  const { pendingInput } = connection.client.controller(GathererController)!;
  pendingInput.gather = true;
  game.step(2);
  expect([berries.length, gatherer.berries.length]).toEqual([1, 0]);
  game.step(28);
  pendingInput.gather = false;
  game.step(30);
  expect(gatherer.berries.length).toBeGreaterThanOrEqual(10);
  expect(calls).toEqual(gatherer.berries.map((berry, index) => ["add", berry, index]));
});

test("a client's edit that the server never makes is undone", () => {
  const game = newGame();
  const connection = game.connect({ latencyMs: 50 });
  const gatherer = game.server.spawn(Gatherer, ({ berries }) => berries.push(7));
  game.server.spawnController(GathererController, connection.player, gatherer);
  game.step(30);
  const { berries } = copyIn(connection.client, gatherer);
  berries.unshift(1);
  game.step(10);
  expect([...berries]).toEqual([7]);
});
