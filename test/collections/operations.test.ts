import fc from "fast-check";
import { SyncList, SyncSet } from "netgen";
import { describe, expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { mirrorList, mirrorMap, mirrorSet } from "./mirrors.js";
import { INTEGER, Joined, STACK, TENTHS, joinedLists, joinedMaps, joinedSets, stack } from "./mock-ports.js";

const stacks = (length: number) => Array.from({ length }, (_, i) => stack(i));

describe("what is sent", () => {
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

  test("a list of more items than a call can take as arguments arrives whole", () => {
    const joined = joinedLists(INTEGER, Array(300_000).keys());
    joined.server.reverse();
    joined.deliver();
    expect(joined.client.every((item, i) => item === 299_999 - i)).toBe(true);
  });

  test("an edit that changes nothing on the wire sends nothing, and the server keeps its precision", () => {
    const lists = joinedLists(TENTHS, [1, 2]);
    lists.server.set(0, 1.01).sort().fill(2, 1).splice(1, 0);
    const maps = joinedMaps(INTEGER, TENTHS, [[1, 1]]);
    maps.server.set(1, 1.01).delete(2);
    const sets = joinedSets(INTEGER);
    sets.server.clear();
    const structs = joinedLists(STACK, [stack(1)]);
    structs.server.edit(0, (item) => (item.count += 0.01));
    expect([lists, maps, sets, structs].flatMap((joined) => joined.sent)).toEqual([]);
    expect([lists.server.at(0), maps.server.get(1), structs.server.at(0)!.count]).toEqual([1.01, 1.01, 1.01]);
  });

  test("a struct that is held in several places changes in all of them", () => {
    const shared = stack(1);
    const lists = joinedLists(STACK, [shared, stack(5), shared]);
    const maps = joinedMaps(INTEGER, STACK, [
      [1, shared],
      [2, shared],
    ]);
    lists.server.edit(0, (item) => item.count++);
    maps.server.set(1, shared);
    lists.deliver();
    maps.deliver();
    expect([...lists.client]).toEqual([stack(2), stack(5), stack(2)]);
    expect([...maps.client.values()]).toEqual([stack(2), stack(2)]);
  });

  test("an edit that throws halfway sends what it did", () => {
    const joined = joinedLists(STACK, [stack(1)]);
    const halfway = () =>
      joined.server.edit(0, (item) => {
        item.count = 2;
        throw new Error("halfway");
      });
    expect(halfway).toThrow("halfway");
    joined.deliver();
    expect([...joined.client]).toEqual([stack(2)]);
  });

  test("an edit that the server refuses leaves the collection as it was", () => {
    const [lists, sets] = [joinedLists(INTEGER, [1]), joinedSets(INTEGER, [1])];
    lists.frozen = sets.frozen = true;
    for (const edit of [
      () => lists.server.set(0, 2),
      () => lists.server.pop(),
      () => sets.server.add(2),
      () => sets.server.clear(),
    ]) {
      expect(edit).toThrow("frozen");
    }
    expect([...lists.server, ...sets.server]).toEqual([1, 1]);
  });

  test("keys that round to one value show once, until the last of them is deleted", () => {
    const joined = joinedMaps(TENTHS, INTEGER, [
      [1.01, 1],
      [2, 2],
      [1.02, 3],
    ]);
    const { calls } = mirrorMap(joined.client);
    expect([...joined.client]).toEqual([
      [1, 1],
      [2, 2],
    ]);
    joined.server.delete(1.01);
    joined.deliver();
    expect([...joined.client]).toEqual([
      [2, 2],
      [1, 3],
    ]);
    joined.server.delete(1.02);
    joined.deliver();
    expect(calls).toEqual([
      ["change", 3, 1, 1],
      ["remove", 3, 1],
    ]);
  });

  test("equal structs are separate members of a set", () => {
    const members = [stack(1), stack(2), stack(1)];
    const joined = joinedSets(STACK, members);
    joined.server.delete(members[2]!);
    joined.deliver();
    expect([...joined.client]).toEqual([stack(1), stack(2)]);
  });
});

describe("what is reported", () => {
  test("removals come first, from the back, each with the index that the item had", () => {
    const joined = joinedLists(INTEGER, [10, 11, 12, 13]);
    const { calls } = mirrorList(joined.client);
    joined.server.shift();
    joined.server.set(0, 21).splice(2, 1, 30);
    joined.deliver();
    expect(calls).toEqual([
      ["remove", 13, 3],
      ["remove", 10, 0],
      ["change", 21, 0, 11],
      ["add", 30, 2],
    ]);
  });

  test("listeners wait for the report, survive each other's errors and can unsubscribe", () => {
    const joined = joinedSets(INTEGER);
    const heard: unknown[][] = [];
    joined.client.onAdd(() => {
      throw new Error("listener");
    });
    const unsubscribe = joined.client.onAdd((...args) => heard.push(args));
    joined.client.add(1);
    expect(heard).toEqual([]);
    joined.remote.report();
    unsubscribe();
    joined.client.add(2);
    joined.remote.report();
    expect([heard, joined.errors.length]).toEqual([[[1]], 2]);
  });

  test("an edit made by a listener belongs to the next report", () => {
    const joined = joinedLists(INTEGER);
    const { copy } = mirrorList(joined.client);
    joined.client.onAdd((item) => item === 1 && joined.client.push(3));
    joined.server.push(1, 2);
    joined.deliver();
    expect(copy).toEqual([1, 2]);
    joined.remote.report();
    expect(copy).toEqual([1, 2, 3]);
  });

  test("a resync keeps the objects that it does not change", () => {
    const [lists, sets] = [joinedLists(STACK, stacks(3)), joinedSets(STACK, stacks(3))];
    const before = [...lists.client, ...sets.client];
    expect([lists.resync(), sets.resync()]).toEqual([false, false]);
    expect([...lists.client, ...sets.client].filter((item) => !before.includes(item))).toEqual([]);
  });

  test("items from an initializer are there once, and are reported as added", () => {
    const lists = new Joined(new SyncList([1, 2]), new SyncList([1, 2]), INTEGER);
    const sets = new Joined(new SyncSet([1, 2]), new SyncSet([1, 2]), INTEGER);
    const added: number[] = [];
    for (const joined of [lists, sets]) {
      joined.client.onAdd((item) => added.push(item));
      joined.resync();
    }
    expect(added).toEqual([1, 2, 1, 2]);
    expect([...lists.client, ...sets.client]).toEqual(added);
  });

  test("hiding a collection reports that its items have left", () => {
    const [lists, maps] = [joinedLists(INTEGER, [5]), joinedMaps(INTEGER, INTEGER, [[1, 5]])];
    const mirrors = [mirrorList(lists.client), mirrorMap(maps.client)];
    for (const { remote } of [lists, maps]) {
      remote.hide();
      remote.report();
    }
    expect(mirrors.map(({ calls }) => calls)).toEqual([[["remove", 5, 0]], [["remove", 5, 1]]]);
  });
});

describe("what is predicted", () => {
  test("a confirmation that differs only by rounding reports nothing", () => {
    const [lists, sets, structs] = [joinedLists(TENTHS), joinedSets(TENTHS), joinedSets(STACK)];
    const mirrors = [mirrorList(lists.client), mirrorSet(sets.client), mirrorSet(structs.client)];
    const all = [lists, sets, structs];
    for (const side of ["client", "server"] as const) {
      lists[side].push(1.23);
      sets[side].add(1.23);
      structs[side].add(stack(1.23));
      expect(all.map((joined) => (side === "client" ? joined.remote.report() : !joined.deliver()))).toEqual([
        true,
        true,
        true,
      ]);
      expect(sets.client.has(1.23)).toBe(true);
    }
    for (const joined of all) {
      joined.server.clear();
      joined.deliver();
    }
    expect(mirrors.map(({ calls, faults }) => [calls.length, faults.length])).toEqual([
      [2, 0],
      [2, 0],
      [2, 0],
    ]);
  });

  test("a predicted edit of a struct is reported with the old value, and rolled back", () => {
    const joined = joinedMaps(INTEGER, STACK, [[1, stack(1)]]);
    const { calls } = mirrorMap(joined.client);
    expect(joined.client.edit(1, (item) => item.count++)).toBe(joined.client.get(1));
    expect(joined.client.edit(2, (item) => item.count++)).toBeUndefined();
    expect(joined.edits).toBe(1);
    joined.remote.report();
    expect(calls.splice(0)).toEqual([["change", stack(2), 1, stack(1)]]);
    joined.deliver();
    expect(calls).toEqual([["change", stack(1), 1, stack(2)]]);
  });

  test("a struct that is changed in place and then set is rolled back too", () => {
    const [lists, maps] = [joinedLists(STACK, [stack(1)]), joinedMaps(INTEGER, STACK, [[0, stack(1)]])];
    for (const joined of [lists, maps]) {
      const changes: number[][] = [];
      joined.client.onChange((item, _where, old) => changes.push([old.count, item.count]));
      const bump = () => {
        const item = joined.client.get(0)!;
        item.count++;
        joined.client.set(0, item);
      };
      bump();
      joined.remote.report();
      expect(joined.deliver(bump)).toBe(false);
      joined.deliver();
      expect(changes).toEqual([
        [1, 2],
        [2, 1],
      ]);
    }
  });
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
