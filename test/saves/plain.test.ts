import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/plain/generated/index.js";
import { Hero, Museum, Pet, type Route } from "../fixtures/plain/schema/hero.js";
import { Blade, Gear, Tile, Vector } from "../fixtures/plain/schema/items.js";

function restart({ server }: { server: Parameters<typeof saveWorld>[0] }) {
  const next = createTestGame(protocol);
  expect(loadWorld(next.server, JSON.parse(JSON.stringify(saveWorld(server)))).dropped).toEqual([]);
  return next.server;
}

const exhibits = () => ({
  hand: Object.assign(new Blade(), { name: "Sting", edge: 1 / 3 }),
  tile: new Tile(4),
  tiles: [Object.assign(new Tile(0), { marks: ["x"] })],
  skill: { name: "a", next: [{ name: "b", next: [{ name: "c", next: [] }] }] },
  json: JSON.parse('{"__proto__":{"$entity":1},"$class":"Gear","list":[null,true,-1,"",{"$$":[]}]}'),
  either: "5",
  byNumber: { 7: "seven", [-0.5]: "half" },
  tags: new Set(["b", "a"]),
  heights: Int16Array.of(-5, 5),
  weights: Float32Array.of(0.1, NaN),
  pairs: [[-1, undefined, 2n ** 62n, Uint8Array.of(1)]],
  path: [new Vector(0.1, 0.2)],
});

test("plain data of every form comes back, with its classes and its odd keys", () => {
  const game = createTestGame(protocol);
  const museum = Object.assign(game.server.spawn(Museum), exhibits());
  museum.rack.push(new Gear(), new Blade());
  museum.shelves.set("top", [{ kind: "sword", damage: 3, gems: [{ colour: "red" }, { colour: "blue", power: 0 }] }]);
  const loaded = restart(game).entities(Museum)[0]!;
  for (const [name, value] of Object.entries(exhibits())) expect(Reflect.get(loaded, name), name).toStrictEqual(value);
  expect(Object.keys(loaded.json as object)).toEqual(["__proto__", "$class", "list"]);
  expect([[...loaded.rack], [...loaded.shelves]]).toStrictEqual([[...museum.rack], [...museum.shelves]]);
});

test.each([[{ a: 1 }], [{ a: 1, b: 2 }], [["a"]], [[1]], [[]]])("a union with no tag keeps %j", (loose) => {
  const game = createTestGame(protocol);
  Object.assign(game.server.spawn(Museum), { loose });
  expect(restart(game).entities(Museum)[0]!.loose).toStrictEqual(loose);
});

test("references inside plain data lead to the loaded entities", () => {
  const game = createTestGame(protocol);
  const [pet, hero] = [game.server.spawn(Pet), game.server.spawn(Hero)];
  Object.assign(hero, { party: [pet], grudges: new Map([[pet, 3]]), quest: { goal: pet, seen: new Set([pet]) } });
  Object.assign(hero, { stats: { strength: 9, wit: 9 }, secrets: [] });
  const server = restart(game);
  const [{ party, grudges, quest, stats, secrets, title }, loaded] = [
    server.entities(Hero)[0]!,
    server.entities(Pet)[0]!,
  ];
  expect([party[0] === loaded, grudges.get(loaded), quest.goal === loaded, quest.seen.has(loaded)]).toEqual([
    true,
    3,
    true,
    true,
  ]);
  expect([stats, secrets, title]).toEqual([{ strength: 9, wit: 9 }, [], undefined]);
});

/** A world with one museum, and the warnings about what was not saved. */
function startMuseum(options = {}) {
  const game = createTestGame(protocol, options);
  const unsaved: string[] = [];
  game.server.on("warning", (message) => message.includes("not saved") && unsaved.push(message));
  return { game, museum: game.server.spawn(Museum), unsaved };
}

test("a graph in which everything leads to everything is saved with each object once, and comes back whole", () => {
  const { game, museum, unsaved } = startMuseum();
  const all: Museum["skill"][] = Array.from({ length: 100 }, () => ({ name: "node", next: [] }));
  for (const { next } of all) next.push(...all);
  museum.skill = all[0]!;
  expect(JSON.stringify(saveWorld(game.server)).match(/node/g)).toHaveLength(100);
  const { skill } = restart(game).entities(Museum)[0]!;
  expect([new Set(skill.next).size, skill.next[0] === skill, unsaved]).toEqual([100, true, []]);
  expect(skill.next.every(({ next }) => skill.next.every((each, index) => next[index] === each))).toBe(true);
});

const nested = (depth: number): never => JSON.parse("[".repeat(depth) + "]".repeat(depth)) as never;

test("a field and a player's data that are 2,000 levels deep are saved whole", () => {
  const { game, museum, unsaved } = startMuseum({ admit: (data: unknown) => data });
  game.connect({ data: { look: nested(2000) } });
  museum.json = nested(2000);
  const server = restart(game);
  const texts = [server.entities(Museum)[0]!.json, server.players[0]!.data].map((each) => JSON.stringify(each));
  expect([texts, unsaved]).toEqual([[JSON.stringify(nested(2000)), JSON.stringify({ look: nested(2000) })], []]);
});

test("variants with no tag that hold each other are saved and loaded without trying every combination", () => {
  const { game } = startMuseum();
  let route: Route | null = null;
  for (let n = 0; n < 50; n++) route = n % 2 === 0 ? { rest: route, walk: n } : { rest: route, ride: "bus" };
  game.server.spawn(Pet).route = route;
  expect(restart(game).entities(Pet)[0]!.route).toStrictEqual(route);
});
