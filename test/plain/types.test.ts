import { Quaternion } from "netgen";
import { expect, test } from "vitest";
import { Hero, Museum, NO_STATS, Pet, Puppet } from "../fixtures/plain/schema/hero.js";
import { Blade, Gear, Landmark, Pose, Tile, Vector } from "../fixtures/plain/schema/items.js";
import { potion, start, sword } from "../scenes/plain.js";

const blade = (edge: number) => Object.assign(new Blade(), { name: "blade", edge });

const VALUES: { [Field in keyof Museum]?: Museum[Field][] } = {
  hand: [blade(2.5), new Gear(), blade(7)],
  tile: [new Tile(9), Object.assign(new Tile(0), { marks: ["a", "b"] })],
  spare: [Object.assign(new Tile(2), { marks: ["c"] }), null],
  tiles: [[new Tile(3), new Tile(4)], [new Tile(4)]],
  skill: [{ name: "a", next: [{ name: "b", next: [{ name: "c", next: [] }] }] }],
  json: [{ a: [1, "2", null, { b: true }] }, { a: [1.5, { b: false }] }, [[]], "", -0, null],
  either: ["7", 7, true, NaN],
  loose: [{ a: 1 }, { a: 1, b: 2 }, { a: 1 }, ["x"], [1], []],
  byNumber: [{ 3: "c", 1: "a", [-1.5]: "b" }, {}],
  tags: [new Set(["b", "a"]), new Set(["c", "a"])],
  heights: [new Int16Array([-5, 9]), new Int16Array([-5, 8]), new Int16Array(3)],
  weights: [new Float32Array([0.1, Infinity])],
  pairs: [[[-3, undefined, 2n ** 62n, new Uint8Array([1])]], [[-3, 0.5, -1n, new Uint8Array([2])]]],
  path: [[new Vector(0.25, 10)], [new Vector(1, 2), new Vector(0.25, 10)]],
  turns: [[new Quaternion(0, 1, 0, 0)]],
  place: [{ x: 3, y: 4 }],
};

test.each(Object.entries(VALUES))("%s arrives with its classes, as a change and whole", (field, values) => {
  const { game, museum, seenMuseum, sync, warnings } = start();
  for (const value of values) {
    Reflect.set(museum, field, value);
    sync();
    expect(Reflect.get(seenMuseum, field)).toStrictEqual(value);
    expect(Reflect.get(game.connect().client.entities(Museum)[0]!, field)).toStrictEqual(value);
  }
  expect(warnings).toEqual([]);
});

test("a collection's items may be subclasses and arrays", () => {
  const { museum, seenMuseum, sync } = start();
  museum.rack.push(new Gear(), blade(1));
  museum.shelves.set("top", [sword(1)]);
  sync();
  museum.shelves.edit("top", (items) => items.push(potion(2)));
  sync();
  expect([...seenMuseum.rack]).toStrictEqual([new Gear(), blade(1)]);
  expect(seenMuseum.shelves.get("top")).toStrictEqual([sword(1), potion(2)]);
});

test("an interpolated struct cannot change its class, and says so", () => {
  const { game, museum, warnings } = start();
  museum.spot = new Landmark();
  game.settle();
  expect(warnings).toEqual([expect.stringContaining("Museum.spot must be a Spot and no subclass")]);
});

test("a struct that has subclasses glides inside an interpolated struct or syncable", () => {
  const { game, client } = start();
  const puppet = game.server.spawn(Puppet);
  game.settle();
  const view = () => client.view(client.entities(Puppet)[0]!);

  const shown: number[][] = [];
  for (let tick = 1; tick <= 30; tick++) {
    puppet.pose.spot.x = puppet.pose.size.width = puppet.rig.spot.x = tick;
    game.step();
    shown.push([view().pose.spot.x, view().pose.size.width, view().rig.spot.x]);
  }

  const [x] = shown.at(-1)!;
  expect(x).toBeGreaterThan(20);
  expect(Number.isInteger(x)).toBe(false);
  expect(shown.at(-1)).toEqual([x, x, x]);
});

test("the same struct keeps its subclass where it is not interpolated", () => {
  const { game, client, sync, warnings } = start();
  const puppet = game.server.spawn(Puppet);
  const landmark = Object.assign(new Landmark(), { name: "well" });
  puppet.rest.spot = puppet.pose.goal = landmark;
  puppet.rig.visited.push(landmark);
  sync();
  const { rest, pose, rig } = client.entities(Puppet)[0]!;
  expect([rest.spot, pose.goal, ...rig.visited]).toStrictEqual([landmark, landmark, landmark]);
  expect(warnings).toEqual([]);
});

test("the harness compares only a struct's synced members", () => {
  const { game, client, sync } = start();
  game.server.spawn(Puppet).poses.push(new Pose());
  sync();
  client.entities(Puppet)[0]!.poses[0]!.size.width = 7;
  expect(game.differences(client)).toEqual([expect.stringMatching(/poses should be .*width: 0.*but is .*width: 7/)]);
});

test("arguments and replies take plain data", async () => {
  const { game, hero, seenHero } = start();
  const page = { title: "loot", rows: [sword(3), potion(1)] };
  hero.show(page, [blade(4), new Gear()]);
  game.settle();
  expect(seenHero.heard).toStrictEqual([page, [blade(4), new Gear()]]);
  expect(await game.until(seenHero.appraise(new Map([["a", { colour: "red" }]])))).toStrictEqual({ ok: true });
  expect(await game.until(seenHero.appraise(new Map()))).toStrictEqual({ ok: false, why: "no gems" });
});

test("an optional member comes and goes", () => {
  const { hero, seenHero, sync } = start();
  const item = sword(5);
  hero.bag.push(item);
  hero.title = "Sir";
  sync();
  expect(seenHero.title).toBe("Sir");
  delete item.gems[0]!.power;
  delete hero.title;
  sync();
  expect(seenHero.bag).toStrictEqual([{ kind: "sword", damage: 5, gems: [{ colour: "red" }] }]);
  expect(seenHero.title).toBeUndefined();
});

test("a hidden field reads its initializer, and a shared initializer is never written to", () => {
  const { game, hero, seenHero, player, sync, takeControl } = start();
  game.server.setSyncGroup(player, hero, "detail", false);
  hero.secrets = ["gold"];
  hero.stats = { strength: 9, wit: 9 };
  sync();
  expect([seenHero.secrets, seenHero.stats]).toEqual([["none"], { strength: 1, wit: 2 }]);
  game.server.setSyncGroup(player, hero, "detail", true);
  takeControl();
  sync();
  expect([seenHero.secrets, seenHero.stats]).toEqual([["gold"], { strength: 9, wit: 9 }]);
  expect(NO_STATS).toEqual({ strength: 1, wit: 2 });
});

test("references inside resolve as their entities come and go", () => {
  const { game, hero, seenHero, client, player, sync } = start();
  const pet = game.server.spawn(Pet);
  hero.party.push(pet);
  hero.grudges.set(pet, 3);
  hero.quest = { goal: pet, seen: new Set([pet]) };
  for (const isVisible of [true, false, true]) {
    game.server.setVisible(player, pet, isVisible);
    sync();
    const seen = client.entities(Pet)[0];
    expect(seen !== undefined).toBe(isVisible);
    expect(seenHero.party[0]).toBe(seen ?? null);
    expect(seenHero.quest.goal).toBe(seen);
    expect(seenHero.grudges.get(seen!)).toBe(seen && 3);
    expect([seenHero.grudges.size, seenHero.quest.seen.size]).toEqual(isVisible ? [1, 1] : [0, 0]);
  }
});

test("a late joiner gets a bag that has been edited in place", () => {
  const { game, hero, sync } = start();
  const item = sword(1);
  hero.bag.push(item);
  sync();
  item.gems.push({ colour: "blue" });
  sync();
  expect(game.connect().client.entities(Hero)[0]!.bag).toStrictEqual([item]);
});
