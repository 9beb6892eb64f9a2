import { loadEntity, loadWorld, saveEntity, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { protocol } from "../fixtures/saves-golden/generated/index.js";
import { Axe, type Branch, Metal, Ship } from "../fixtures/saves-golden/schema/index.js";
import { emptyGame } from "./golden-game.js";

type Game = ReturnType<typeof emptyGame>;

function restart({ server }: Game, next = emptyGame()) {
  loadWorld(next.server, JSON.parse(JSON.stringify(saveWorld(server))));
  return { ...next.server.entities(Ship), server: next.server };
}

function gameWithShips() {
  const game = emptyGame();
  return { game, first: game.server.spawn(Ship), second: game.server.spawn(Ship) };
}

describe("after a load", () => {
  test("objects are shared as they were in the last save, however they were in those before it", () => {
    const { game, first, second } = gameWithShips();
    const coins = [1, 2, 3].map(() => ({ kind: "coin", metal: Metal.Gold }) as const);
    for (const order of [[0, 1, 2], [0, 1, 0], [2, 2, 1], [1, 0, 1, 2, 0], [0], [0, 1, 2]]) {
      [first.cargo, second.cargo] = [order.map((index) => coins[index]!), [coins[order[0]!]!]];
      const { 0: a, 1: b } = restart(game);
      const firstPlaces = [...order, order[0]!].map((index) => order.indexOf(index));
      expect([...a!.cargo, ...b!.cargo].map((coin) => a!.cargo.indexOf(coin))).toEqual(firstPlaces);
    }
  });

  test("an object in two places is one object, and equal objects stay two", () => {
    const { game, first, second } = gameWithShips();
    const [coin, twin] = [1, 2].map(() => ({ kind: "coin", metal: Metal.Gold }) as const);
    Object.assign(first, { cargo: [coin, twin], prize: coin, tools: [new Axe()], chart: Uint8Array.of(1) });
    const { tools, tags, chart, depths, prices, flag } = first;
    Object.assign(second, { cargo: [coin], tools, tags, chart, depths, prices, flag });
    const { 0: a, 1: b } = restart(game);
    expect([a!.prize, b!.cargo[0], a!.cargo[1]].map((each) => each === a!.cargo[0])).toEqual([true, true, false]);
    for (const name of ["tools", "tags", "chart", "depths", "prices", "flag"] as const) expect(a![name]).toBe(b![name]);
    expect([a!.words === b!.words, a!.tools[0] instanceof Axe]).toEqual([false, true]);
  });

  test("an object that a player's data shares with an entity has the members of both", () => {
    const { game, first } = gameWithShips();
    const coin = { kind: "coin", metal: Metal.Gold, isLucky: true } as const;
    first.cargo.push(coin);
    Object.assign(game.connect({ data: "ada" }).player.data as object, { cargo: first.cargo, prices: first.prices });
    const { 0: ship, server } = restart(game);
    const data = server.players[0]!.data as Ship;
    expect([data.cargo === ship!.cargo, data.prices === ship!.prices, ship!.cargo]).toEqual([true, true, [coin]]);
  });

  test("a shared object has its saved values although a hook has written to it, and is still one", () => {
    const { game, first } = gameWithShips();
    first.cargo.push((first.prize = { kind: "coin", metal: Metal.Gold }));
    const next = emptyGame();
    next.server.onSpawn(Ship, (ship) => {
      Object.assign(ship.prize ?? {}, { metal: Metal.Tin });
      ship.prize = null;
    });
    const { 0: ship } = restart(game, next);
    expect([ship!.prize === ship!.cargo[0], ship!.cargo]).toEqual([true, first.cargo]);
  });

  test("what migrate gives to many entities is not shared, and what was shared still is", () => {
    const { game, first, second } = gameWithShips();
    second.tree = first.tree;
    const { server } = emptyGame();
    const slots = [1];
    loadWorld(server, saveWorld(game.server), {
      migrate({ entities }) {
        for (const { fields } of entities) fields.slots = slots;
        Object.assign(entities[0]!.fields.tree!, { name: "oak" });
      },
    });
    const [a, b] = server.entities(Ship);
    expect([a!.slots === b!.slots, a!.tree === b!.tree, b!.tree.name]).toEqual([false, true, "oak"]);
  });

  test("each save of a running world has the objects of its own moment", () => {
    const { game, first, second } = gameWithShips();
    for (let round = 0; round < 6; round++) {
      first.tree = { name: `oak ${round}`, next: Array.from({ length: 20 }, () => ({ name: "", next: [] })) };
      second.tree = round % 2 === 0 ? first.tree : structuredClone(first.tree);
      const { 0: a, 1: b } = restart(game);
      expect([a!.tree === b!.tree, b!.tree]).toEqual([round % 2 === 0, first.tree]);
    }
  });

  test("a ring of 10,000 objects is whole", () => {
    const { game, first } = gameWithShips();
    const ring = Array.from({ length: 10_000 }, (_, index): Branch => ({ name: String(index), next: [] }));
    ring.forEach((branch, index) => branch.next.push(ring[(index + 1) % ring.length]!));
    first.tree = ring[0]!;
    const { tree } = restart(game)[0]!;
    const names = [tree.name];
    for (let each = tree.next[0]!; each !== tree; each = each.next[0]!) names.push(each.name);
    expect(names).toEqual(ring.map(({ name }) => name));
  });

  test("players whose data name each other are saved once each", () => {
    const game = emptyGame();
    const all = Array.from({ length: 40 }, (_, index) => game.connect({ data: `p${index}` }).player.data as object);
    for (const data of all) Object.assign(data, { friends: [...all] });
    expect(JSON.stringify(saveWorld(game.server)).match(/friends/g)).toHaveLength(40);
    const loaded = restart(game).server.players.map(({ data }) => data as { friends: unknown[] });
    expect(loaded.every(({ friends }) => loaded.every((data, index) => friends[index] === data))).toBe(true);
  });

  test("items keep their places around gaps, and around an item that does not fit", () => {
    const { game, first } = gameWithShips();
    Object.assign(first.slots, { 0: 10, 3: 40, 4: "bad", 5: 60, 100_000: 1, length: 100_002 });
    const { slots } = restart(game)[0]!;
    expect([Object.entries(slots).join(" "), slots.length]).toEqual(["0,10 3,40 5,60 100000,1", 100_002]);
    expect(JSON.stringify(saveEntity(first)).length).toBeLessThan(5000);
  });

  test("an account whose id is a getter has its player", () => {
    class Row {
      readonly #id: string;
      constructor(id: unknown) {
        this.#id = String(id);
      }
      get id() {
        return this.#id;
      }
    }
    const start = () => createTestGame(protocol, { admit: (id) => new Row(id), identify: (row) => (row as Row).id });
    const [game, next] = [start(), start()];
    for (const data of ["ada", "bo"]) game.connect({ data });
    const third = start();
    loadWorld(next.server, saveWorld(game.server));
    loadWorld(third.server, saveWorld(next.server));
    expect(["bo", "ada", "cy"].map((data) => third.connect({ data }).player.id)).toEqual([2, 1, 3]);
  });
});

test("an item that refers to an outside entity travels with null there, and the load says so once", () => {
  const { first, second } = gameWithShips();
  first.cargo.push({ kind: "map", of: second, note: "X" });
  first.fleet.push(second, first);
  first.escort = second;
  const zone = emptyGame();
  const { entity, dropped } = loadEntity<Ship>(zone.server, saveEntity(first));
  expect([entity.cargo, entity.escort, [...entity.fleet].map((ship) => ship && ship === entity)]).toEqual([
    [{ kind: "map", of: null, note: "X" }],
    null,
    [null, true],
  ]);
  expect(dropped).toEqual(["Ship.cargo[].of", "Ship.escort", "Ship.fleet[]"]);
  zone.step(3);
  const next = loadEntity<Ship>(emptyGame().server, saveEntity(entity));
  expect([next.entity.cargo, next.dropped]).toEqual([entity.cargo, []]);
});
