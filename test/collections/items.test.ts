import type { SyncList, SyncMap, SyncSet } from "netgen";
import { expect, test } from "vitest";
import { Chest, Pad, Ship, Stack } from "../fixtures/writes/schema/index.js";
import { SECOND } from "../game.js";
import { start } from "../scenes/writes.js";

const stack = (count: number) => Object.assign(new Stack(), { count });
const counts = (items: Iterable<{ count: number }>) => [...items].map(({ count }) => count);

const CHANGES: Record<string, (list: SyncList<Stack>) => unknown> = {
  "an edit": (list) => list.edit(1, (item) => (item.count = 9)),
  "a write that the sweep finds": (list) => (list.get(1)!.count = 9),
  "a sort of changed items": (list) => {
    for (const item of list) item.count = 10 - item.count;
    list.sort((a, b) => a.count - b.count);
  },
  "a rotation of changed items": (list) => {
    for (const item of list) item.count++;
    list.push(list.shift()!);
    list.unshift(...list.splice(1, 2));
  },
  "a swap of changed items": (list) => {
    const [first, last] = [list.get(0)!, list.get(3)!];
    [first.count, last.count] = [last.count, first.count];
    list.set(0, last).set(3, first);
  },
  "a replacement": (list) => list.set(2, stack(7)).reverse(),
};

test.each(Object.entries(CHANGES))("each item of a list keeps its own object through %s", (_, change) => {
  const { game, chest, seen } = start();
  chest.list.push(...[1, 2, 3, 4].map(stack));
  game.step(10);
  const [originals, copies] = [[...chest.list], [...seen.list]];
  const sprites = new Set(copies);
  Object.assign(copies[1]!, { sprite: "mine" });
  seen.list.onAdd((item) => sprites.add(item));
  seen.list.onRemove((item) => sprites.delete(item));
  seen.list.onChange((item, _index, old) => sprites.has(item) || (sprites.delete(old), sprites.add(item)));
  change(chest.list);
  game.step(2 * SECOND);
  expect(counts(seen.list)).toEqual(counts(chest.list));
  expect(seen.list.map((item) => copies.indexOf(item))).toEqual(chest.list.map((item) => originals.indexOf(item)));
  expect([sprites.size, seen.list.every((item) => sprites.has(item))]).toEqual([4, true]);
  expect(copies[1]).toHaveProperty("sprite", "mine");
});

test("a map's and a set's objects change in place, and onChange gets a copy of what they were", () => {
  const { game, chest, seen } = start();
  const [first, second] = [stack(1), stack(2)];
  chest.map.set("a", first);
  chest.set.add(first).add(second);
  game.step(10);
  const copies = [seen.map.get("a")!, ...seen.set];
  const heard: number[][] = [];
  seen.map.onChange((item, _key, old) => heard.push([copies.indexOf(item), old.count, item.count]));
  seen.set.onChange((item, old) => heard.push([copies.indexOf(item), old.count, item.count]));
  chest.map.edit("a", (item) => item.count++);
  chest.set.edit(first, () => {});
  chest.set.edit(second, (item) => item.count--);
  game.step(10);
  expect(heard.map(String)).toEqual(["0,1,2", "1,1,2", "2,2,1"]);
});

/** One shot, at which the owner does `predict` and the server `confirm`. */
function shoot(predict: (ship: Ship) => void, confirm: (ship: Ship) => void = () => {}) {
  const { game, client, pad } = start({ latencyMs: 100 });
  const ship = pad.pawn!;
  ship.chambered = stack(50);
  ship.belt.push(stack(5), stack(6));
  ship.pouches.set("left", { count: 5 });
  ship.spares.add(stack(5));
  game.step(SECOND);
  const seen = client.entities(Ship)[0]!;
  const itemsOf = ({ belt, pouches, spares }: Ship) => [...belt, ...pouches.values(), ...spares];
  const objects = itemsOf(seen);
  const heard: number[] = [];
  seen.belt.onChange(({ count }) => heard.push(count));
  ship.onShot = () => confirm(ship);
  seen.onShot = () => predict(seen);
  const { pendingInput } = client.controller(Pad)!;
  pendingInput.fire = true;
  game.step(2);
  pendingInput.fire = false;
  game.step(2 * SECOND);
  expect(ship.shots).toBe(1);
  expect(itemsOf(seen)).toEqual(itemsOf(ship));
  expect(itemsOf(seen).map((item) => objects.indexOf(item))).toEqual([0, 1, 2, 3]);
  return heard;
}

function spend({ belt, pouches, spares }: Ship) {
  belt.get(0)!.count--;
  Object.assign(pouches.get("left")!, { count: 0, wet: true });
  for (const spare of spares) spare.count--;
}

test("a predicted write inside an item is undone if the server does not make it", () => {
  expect(shoot(spend)).toEqual([4, 5]);
  expect(shoot(({ belt }) => belt.find(({ count }) => count > 5)!.count++)).toEqual([7, 6]);
});

test("a predicted write inside an item counts once, and is reported once, if the server makes it too", () => {
  expect(shoot(spend, spend)).toEqual([4]);
});

test("an item that prediction has moved into a field comes back whole", () => {
  shoot((ship) => (ship.chambered = ship.belt.shift()!));
});

test("a predicted write to an entity that is played back does not last", () => {
  let chest!: Chest;
  const scores = new Set<number>();
  shoot(({ world }) => scores.add(++(chest = world.entities(Chest)[0]!).score));
  expect([scores.has(1), chest.score]).toEqual([true, 0]);
});

test.each(["an update", "a rollback hook"])("a write by %s is undone after the writer has gone", (writer) => {
  const { game, server, client, pad, seen } = start({ latencyMs: 100 });
  for (let i = 0; i < 200; i++) server.spawn(Chest);
  game.step(SECOND);
  const chests = client.entities(Chest);
  const ship = client.entities(Ship)[0]!;
  ship[writer === "an update" ? "update" : "onRollback"] = () => chests.forEach((chest) => (chest.score = 7));
  game.step(7);
  expect(seen.score).toBe(7);
  pad.pawn!.destroy();
  pad.destroy();
  game.step(2 * SECOND);
  expect(chests.filter(({ score }) => score !== 0).length).toBe(0);
});

/** The objects that a listener holds after it has followed the callbacks. */
function follow(items: SyncList<Stack> | SyncMap<string, Stack> | SyncSet<Stack>) {
  const known = new Set<Stack>(items.values());
  items.onAdd((item: Stack) => known.add(item));
  items.onRemove((item: Stack) => known.delete(item));
  items.onChange((item: Stack, ...rest: unknown[]) => (known.delete(rest.at(-1) as Stack), known.add(item)));
  return () => [known.size, ...[...items.values()].map((item) => known.has(item))];
}

test("an item that changes, and gives way to one like its old self, leaves listeners with the right object", () => {
  const { game, chest, seen } = start();
  const member = stack(1);
  chest.list.push(stack(1));
  chest.map.set("a", stack(1));
  chest.set.add(member);
  game.step(10);
  const collections = [seen.list, seen.map, seen.set];
  const listeners = collections.map(follow);
  chest.list.edit(0, (item) => item.count++);
  chest.list.set(0, stack(1));
  chest.map.edit("a", (item) => item.count++);
  chest.map.delete("a");
  chest.map.set("a", stack(1));
  chest.set.edit(member, (item) => item.count++);
  chest.set.delete(member);
  chest.set.add(stack(1));
  game.step(10);
  expect(collections.map((items) => counts(items.values()))).toEqual([[1], [1], [1]]);
  for (const heard of listeners) expect(heard()).toEqual([1, true]);
});

test("an item that prediction has taken out does not lend its object to an equal one", () => {
  const { game, client, pad } = start({ latencyMs: 100 });
  const load = () => (pad.pawn!.belt.push(stack(5)), pad.pawn!.spares.add(stack(5)));
  load();
  game.step(SECOND);
  const seen = client.entities(Ship)[0]!;
  const listeners = [seen.belt, seen.spares].map(follow);
  // The shot is predicted with one item, and replayed in the frame in which the second arrives.
  seen.onShot = () => seen.belt.length > 1 && (seen.belt.shift(), seen.spares.delete([...seen.spares][0]!));
  const { pendingInput } = client.controller(Pad)!;
  pendingInput.fire = true;
  game.step(2);
  pendingInput.fire = false;
  load();
  game.step(SECOND);
  expect([new Set(seen.belt).size, seen.spares.size]).toEqual([2, 2]);
  for (const heard of listeners) expect(heard()).toEqual([2, true, true]);
});
