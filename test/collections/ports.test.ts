/** What a game cannot observe or bring about: the count of coded items, and a client's steps in any order. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { mirrorList, mirrorMap, mirrorSet } from "./mirrors.js";
import { INTEGER, REFERENCE, STACK, TENTHS, joinedLists, joinedMaps, joinedSets, stack } from "./mock-ports.js";

const ENTITIES = [1, 2, 3, 4].map((id) => ({ id }));
const stacks = (length: number) => Array.from({ length }, (_, i) => stack(i));

test("one edit among 10,000 items costs a few bytes and the work of one item", () => {
  const lists = joinedLists(STACK, stacks(10_000));
  const maps = joinedMaps(INTEGER, STACK, stacks(10_000).entries());
  const members = stacks(10_000);
  const sets = joinedSets(STACK, members);
  const mirrors = [mirrorList(lists.client), mirrorMap(maps.client), mirrorSet(sets.client)];
  lists.work = maps.work = sets.work = 0;
  lists.server.edit(5000, (item) => (item.count = 1));
  maps.server.edit(5000, (item) => (item.count = 1));
  sets.server.edit(members[5000]!, (item) => (item.count = 1));
  for (const joined of [lists, maps, sets]) {
    expect(joined.sent.map((payload) => payload.bitLength <= 48)).toEqual([true]);
    joined.deliver();
    expect(joined.work).toBeLessThan(12);
  }
  expect(mirrors.map(({ calls }) => calls.length)).toEqual([1, 1, 1]);
});

test("edits at both ends of a long list leave its middle alone", () => {
  const joined = joinedLists(TENTHS, stacks(10_000).keys());
  const { calls } = mirrorList(joined.client);
  joined.work = 0;
  joined.server.push(joined.server.shift()!);
  joined.deliver();
  expect(calls).toEqual([
    ["remove", 0, 0],
    ["add", 0, 9999],
  ]);
  expect(joined.work).toBeLessThan(12);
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
  joined.server.push(stack(1, ENTITIES[0]));
  expect(joined.deliver()).toBe(false);
});

test("random bits from a bad server apply or throw WireError, and add no more items than there are bits", () => {
  const nothing = { hasReferences: false, write: () => {}, read: () => 0 };
  const property = fc.property(fc.uint8Array({ maxLength: 24 }), fc.constantFrom(INTEGER, nothing), (bytes, codec) => {
    for (const joined of [joinedLists(codec, [1, 2]), joinedSets(codec, [1, 2]), joinedMaps(codec, codec, [[1, 2]])]) {
      const before = [...joined.client];
      try {
        joined.remote.receive(BitReader.fromBytes(bytes));
      } catch (error) {
        expect(error).toBeInstanceOf(WireError);
        expect([...joined.client]).toEqual(before);
      }
      joined.remote.report();
      expect([...joined.client].length).toBeLessThanOrEqual(2 + bytes.length * 8);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 2000 });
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
