import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/unbounded/generated/index.js";
import { Army, Card, General, Unit } from "../fixtures/unbounded/schema/army.js";

const unit = (name: string, x = 0) => Object.assign(new Unit(), { name, x });
const rotate = (list: unknown[]) => list.push(list.shift());
/** For each item, where it stood among `before`. */
const placesIn = (before: unknown[], items: Iterable<unknown>) => [...items].map((item) => before.indexOf(item));

function start(init: (army: Army) => unknown = (army) => (army.units = ["a", "b", "c", "d"].map(unit))) {
  const game = createTestGame(protocol);
  const army = game.server.spawn(Army);
  init(army);
  const { client, player } = game.connect({ latencyMs: 50 });
  game.settle();
  return { game, army, client, player, seen: client.entities(Army)[0]! };
}

const EDITS: [string, (army: Army) => unknown, number[]][] = [
  ["a rotation", ({ units }) => rotate(units), [1, 2, 3, 0]],
  ["a sorted copy", (army) => (army.units = army.units.toReversed()), [3, 2, 1, 0]],
  ["a removal and an insertion", ({ units }) => units.push(unit("e")) && units.shift(), [1, 2, 3, -1]],
  ["a replacement", ({ units }) => (units[1] = unit("e")), [0, -1, 2, 3]],
];

test.each(EDITS)("each of a client's objects stays its item through %s in which all move", (_name, edit, places) => {
  const { game, army, seen } = start();
  const before = [...seen.units];
  edit(army);
  for (const each of army.units) each.x++;
  game.settle();
  expect(seen.units).toEqual(army.units);
  expect(placesIn(before, seen.units)).toEqual(places);
  expect(before.map(({ name }) => name).join("")).toBe("abcd");
});

test("equal items that change places are told apart", () => {
  const { game, army, seen } = start((army) => (army.units = [unit("twin"), unit("twin")]));
  const before = [...seen.units];
  army.units.reverse();
  game.settle();
  expect(placesIn(before, seen.units)).toEqual([1, 0]);
});

test("the items of a constant initializer are followed from the start, in each entity", () => {
  const { game, army, seen } = start((army) => army);
  game.server.spawn(Army);
  game.settle();
  const before = [...seen.lanes];
  army.lanes.reverse();
  for (const lane of army.lanes) lane.x += 5;
  game.settle();
  expect(placesIn(before, seen.lanes)).toEqual([1, 0]);
});

test("equal copies take the place of the objects that they replace, and are followed from then on", () => {
  const { game, army, seen } = start();
  const before = [...seen.units];
  army.units = army.units.map(({ name, x }) => unit(name, x));
  game.settle();
  rotate(army.units);
  for (const each of army.units) each.x++;
  game.settle();
  expect(placesIn(before, seen.units)).toEqual([1, 2, 3, 0]);
});

test("a set inside a map keeps its objects while the keys around it come and go", () => {
  const [a, b] = [unit("a"), unit("b")];
  const { game, army, seen } = start(({ camps }) => camps.set("old", new Set()).set("main", new Set([a, b])));
  const before = [...seen.camps.get("main")!];
  army.camps.delete("old");
  army.camps.set("main", new Set([b, a])).set("new", new Set());
  a.x = b.x = 9;
  game.settle();
  expect(placesIn(before, seen.camps.get("main")!)).toEqual([1, 0]);
});

test("an item that turns into another variant stays the same object, with only its new members", () => {
  const { game, army, seen } = start(({ stances }) => stances.push({ kind: "casting", spell: 3 }));
  const [held] = seen.stances;
  army.stances[0]!.kind = "idle";
  game.settle();
  expect(seen.stances[0]).toBe(held);
  expect(held).toStrictEqual({ kind: "idle" });
});

test("a player's objects do not tell whether an item refers to the same hidden entity as before", () => {
  const outcomes = [0, 1].map((choice) => {
    const { game, army, seen, player } = start();
    const cards = [game.server.spawn(Card), game.server.spawn(Card)];
    for (const card of cards) game.server.setVisible(player, card, false);
    army.hand = [{ card: cards[0]! }];
    game.settle();
    const before = [...seen.hand];
    army.hand = [{ card: cards[choice]! }];
    game.settle();
    return placesIn(before, seen.hand);
  });
  expect(outcomes).toEqual([[-1], [-1]]);
});

const SPELLS: Record<string, (army: Army) => unknown> = {
  "a variant with more members": ({ sword }) => Object.assign(sword, { charm: 3 }),
  "a variant with another tag": ({ stance }) => Object.assign(stance, { kind: "casting", spell: 3 }),
  "an item's variant": ({ stances }) => Object.assign(stances[0]!, { kind: "casting", spell: 3 }),
  "a longer tuple": ({ pairs }) => pairs[0]!.push(pairs[0]![0]++),
  "a rotation in which all move": ({ units }) => rotate(units) && units.forEach((each) => each.x++),
  "an emptied list": (army) => (army.units = []),
};

test.each(Object.entries(SPELLS))("a rollback undoes %s, and keeps the client's objects", (_name, spell) => {
  const { game, army, client, player, seen } = start((army) => {
    Object.assign(army, { units: ["a", "b", "c"].map(unit), stances: [{ kind: "idle" }], pairs: [[1, 2]] });
  });
  game.server.spawnController(General, player, army);
  game.step(60);
  const valuesOf = ({ units, stances, sword, stance, pairs }: Army) => [...units, ...stances, sword, stance, ...pairs];
  const before = valuesOf(seen);
  const general = Object.assign(client.controller(General)!, { spell });
  army.mana = 0;
  general.pendingInput.cast = true;
  game.step(60);
  expect(client.stats.corrections).toBeGreaterThan(0);
  expect(valuesOf(seen)).toStrictEqual(valuesOf(army));
  expect(placesIn(before, valuesOf(seen))).toEqual([...before.keys()]);
  expect(game.differences(client)).toEqual([]);
});

test("a predicted list keeps its objects, and lets go of an entity, when that entity leaves", () => {
  const { game, army, client, player, seen } = start();
  const card = game.server.spawn(Card);
  army.hand = [{ card }, { card: null }, { card: null }];
  game.server.spawnController(General, player, army);
  game.step(60);
  const before = [...seen.hand];
  const held: unknown[] = [];
  client.onDespawn(Card, () => held.push(...seen.hand));
  const general = Object.assign(client.controller(General)!, { spell: ({ hand }: Army) => hand.reverse().shift() });
  card.destroy();
  general.pendingInput.cast = true;
  game.step(60);
  expect(placesIn(before, held)).toEqual([1, 0]);
  expect(placesIn(before, seen.hand)).toEqual([0, 1, 2]);
  expect(seen.hand).toEqual(Array(3).fill({ card: null }));
});

test("the harness sees a member that another variant has left behind, and not one of the page's own", () => {
  const { game, client, seen } = start(({ stances }) => stances.push({ kind: "idle" }));
  Object.assign(seen.stances[0]!, { spell: 3, sprite: {} });
  expect(game.differences(client)).toEqual(["Army 1: stances.0.spell should be undefined, but is 3"]);
});
