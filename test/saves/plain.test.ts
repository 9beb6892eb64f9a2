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

test("a cycle is cut with one warning, and an object that is only shared is saved in both places", () => {
  const { game, museum, unsaved } = startMuseum();
  const leaf = { name: "leaf", next: [] };
  museum.skill.next.push(museum.skill, leaf, leaf);
  museum.tags.add("kept");
  const { skill, tags } = restart(game).entities(Museum)[0]!;
  expect([skill, [...tags]]).toEqual([{ name: "root", next: [leaf, leaf] }, ["kept"]]);
  expect(unsaved).toEqual([expect.stringMatching(/^Museum.skill.* leads back to an object that holds it/)]);
});

test("a graph in which everything leads to everything is saved with each object once", () => {
  const { game, museum } = startMuseum();
  const all: Museum["skill"][] = Array.from({ length: 30 }, () => ({ name: "node", next: [] }));
  for (const { next } of all) next.push(...all);
  museum.skill = all[0]!;
  expect(JSON.stringify(restart(game).entities(Museum)[0]!.skill).match(/node/g)).toHaveLength(30);
});

const nested = (depth: number): never => JSON.parse("[".repeat(depth) + "]".repeat(depth)) as never;

test("a field 128 levels deep is saved whole, and a deeper one still gives a save that loads", () => {
  const { game, museum, unsaved } = startMuseum();
  museum.json = nested(128);
  expect([restart(game).entities(Museum)[0]!.json, unsaved]).toEqual([nested(128), []]);
  museum.json = nested(2000);
  expect(restart(game).entities(Museum)).toHaveLength(1);
  expect(unsaved).toEqual([expect.stringMatching(/^Museum.json.* is nested too deeply/)]);
});

test("deep data from a client in player.data still gives a save that loads", () => {
  const { game, unsaved } = startMuseum({ admit: (data: unknown) => data });
  game.connect({ data: { name: "Ann", look: nested(2000) } });
  expect(restart(game).players[0]!.data).toMatchObject({ name: "Ann" });
  expect(unsaved).toEqual([expect.stringMatching(/^player.data is nested too deeply/)]);
});

test("variants with no tag that hold each other are saved and loaded without trying every combination", () => {
  const { game } = startMuseum();
  let route: Route | null = null;
  for (let n = 0; n < 50; n++) route = n % 2 === 0 ? { rest: route, walk: n } : { rest: route, ride: "bus" };
  game.server.spawn(Pet).route = route;
  expect(restart(game).entities(Pet)[0]!.route).toStrictEqual(route);
});
