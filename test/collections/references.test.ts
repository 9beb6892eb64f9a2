import fc from "fast-check";
import { expect, test } from "vitest";
import { mirrorList, mirrorMap, mirrorSet } from "./mirrors.js";
import { INTEGER, REFERENCE, STACK, joinedLists, joinedMaps, joinedSets, stack } from "./mock-ports.js";

const ENTITIES = [1, 2, 3, 4].map((id) => ({ id }));
const [ONE, TWO] = ENTITIES as [{ id: number }, { id: number }];

test("an item reads null while its entity is out of view, and each turn is a change", () => {
  const joined = joinedLists(REFERENCE, [TWO, ONE]);
  const { calls } = mirrorList(joined.client);
  const one = joined.reveal(1);
  joined.remote.report();
  expect(joined.client.at(1)).toBe(one);
  joined.conceal(1);
  joined.remote.report();
  expect(calls).toEqual([
    ["change", one, 1, null],
    ["change", null, 1, one],
  ]);
});

test("a member that is out of view is left out, and comes back in its place", () => {
  const joined = joinedSets(REFERENCE, [ONE, null, TWO]);
  const two = joined.reveal(2);
  expect([joined.client.size, ...joined.client]).toEqual([2, null, two]);
  const one = joined.reveal(1);
  expect([...joined.client]).toEqual([one, null, two]);
});

test("a resync that swaps one unseen entity for another resolves to the new one", () => {
  const joined = joinedLists(REFERENCE, [ONE]);
  joined.server.set(0, TWO);
  expect(joined.resync()).toBe(false);
  const two = joined.reveal(2);
  expect(joined.client.at(0)).toBe(two);
});

test("relinking costs the work of the items that refer to those entities", () => {
  const items = Array.from({ length: 10_000 }, (_, i) => stack(0, { id: i + 1 }));
  for (const joined of [joinedLists(STACK, items), joinedMaps(INTEGER, STACK, items.entries())]) {
    joined.work = 0;
    const entity = joined.reveal(5000);
    expect(joined.remote.relink(new Set([7, 20_000]))).toBe(false);
    expect(joined.remote.report()).toBe(true);
    expect(joined.client.get(4999)!.holder).toBe(entity);
    expect(joined.work).toBeLessThan(12);
  }
});

test("a predicted reference to a predicted spawn is not reported again when the spawn gets its real id", () => {
  const joined = joinedLists(STACK);
  const spawn = { id: 900 };
  joined.inView.set(900, spawn);
  joined.client.push(stack(1, spawn));
  joined.remote.report();
  joined.inView.clear();
  joined.inView.set((spawn.id = 1), spawn);
  joined.server.push(stack(1, ONE));
  expect(joined.deliver()).toBe(false);
});

test("collections and their mirrors hold the very entities in view, whatever comes, goes and is predicted", () => {
  const action = fc.constantFrom("add", "delete", "reveal", "conceal", "predict", "deliver", "resync", "report");
  const steps = fc.array(fc.tuple(action, fc.constantFrom(...ENTITIES), fc.constantFrom(...ENTITIES)), {
    maxLength: 50,
    size: "max",
  });
  const property = fc.property(steps, (all) => {
    const [lists, sets, maps] = [joinedLists(REFERENCE), joinedSets(REFERENCE), joinedMaps(REFERENCE, REFERENCE)];
    const [list, set, map] = [mirrorList(lists.client), mirrorSet(sets.client), mirrorMap(maps.client)];
    const each = [lists, sets, maps];
    for (const [name, entity, other] of all) {
      if (name === "add") {
        lists.server.splice(other.id - 1, 0, entity);
        sets.server.add(entity);
        maps.server.set(entity, other);
      } else if (name === "delete") {
        lists.server.splice(other.id - 1, 1);
        sets.server.delete(entity);
        maps.server.delete(entity);
      } else if (name === "predict") {
        lists.client.splice(entity.id - 1, 1, lists.inView.get(other.id) ?? null);
        sets.client.delete(sets.inView.get(entity.id) ?? null);
        maps.client.delete(maps.inView.get(entity.id) ?? null);
        maps.client.set(maps.inView.get(other.id) ?? null, null);
      } else {
        for (const joined of each) {
          if (name === "reveal" || name === "conceal") joined[name](entity.id);
          else if (name === "report") joined.remote.report();
          else joined[name]();
        }
      }
    }
    for (const joined of each) joined.deliver();

    const seenBy =
      ({ inView }: (typeof each)[number]) =>
      (entity: { id: number } | null) =>
        inView.get(entity!.id) ?? null;
    const expectSame = (actual: unknown[], expected: unknown[]) =>
      expect(actual.map((one, i) => one === expected[i])).toEqual(expected.map(() => true));
    expectSame([...lists.client], lists.server.map(seenBy(lists)));
    expectSame([...sets.client], [...sets.server].map(seenBy(sets)).filter(Boolean));
    expectSame(
      [...maps.client].flat(),
      [...maps.server]
        .map((pair) => pair.map(seenBy(maps)))
        .filter(([key]) => key)
        .flat(),
    );
    expectSame(list.copy, [...lists.client]);
    expectSame(
      [...sets.client].filter((member) => set.copy.has(member)),
      [...sets.client],
    );
    expectSame(
      [...maps.client.keys()].map((key) => map.copy.get(key)),
      [...maps.client.values()],
    );
    expect([set.copy.size, map.copy.size]).toEqual([sets.client.size, maps.client.size]);
    expect([list.faults, set.faults, map.faults].flat()).toEqual([]);
  });
  fc.assert(property, { seed: 11, numRuns: 1000 });
});
