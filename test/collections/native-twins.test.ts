import fc from "fast-check";
import { SyncList, SyncMap, SyncSet } from "netgen";
import { describe, expect, test } from "vitest";
import { type Mirror, mirrorList, mirrorMap, mirrorSet } from "./mirrors.js";
import { INTEGER, type Joined, joinedLists, joinedMaps, joinedSets } from "./mock-ports.js";
import { type Edit, type Editable, applyEdit, listEdit, mapEdit, setEdit } from "./random-edits.js";

type Collection = SyncList<number> | SyncMap<number, number> | SyncSet<number>;

interface Twins {
  readonly name: string;
  readonly edit: fc.Arbitrary<Edit>;
  native(from?: Iterable<never>): Editable;
  unattached(): Collection;
  join(): Joined<Collection>;
  mirror(collection: never): Mirror<Editable>;
}

const TWINS: Twins[] = [
  {
    name: "SyncList",
    edit: listEdit,
    native: (from = []) => [...from],
    unattached: () => new SyncList(),
    join: () => joinedLists(INTEGER),
    mirror: mirrorList<number>,
  },
  {
    name: "SyncMap",
    edit: mapEdit,
    native: (from) => new Map(from),
    unattached: () => new SyncMap(),
    join: () => joinedMaps(INTEGER, INTEGER),
    mirror: mirrorMap<number, number>,
  },
  {
    name: "SyncSet",
    edit: setEdit,
    native: (from) => new Set(from),
    unattached: () => new SyncSet(),
    join: () => joinedSets(INTEGER),
    mirror: mirrorSet<number>,
  },
];

const RUNS = { seed: 3, numRuns: 400 };

describe.each(TWINS)("$name", ({ edit, native, unattached, join, mirror }) => {
  const edits = (maxLength: number) => fc.array(edit, { maxLength, size: "max" });
  const copyOf = (collection: Editable) => native(collection as Iterable<never>);

  test("returns and holds what its native twin does, with no world", () => {
    const property = fc.property(edits(40), (all) => {
      const [collection, twin] = [unattached(), native()];
      for (const each of all) {
        expect(applyEdit(collection, each)).toEqual(applyEdit(twin, each));
        expect([...collection]).toEqual([...twin]);
      }
    });
    fc.assert(property, RUNS);
  });

  test("iterates as its native twin does while it is edited", () => {
    const property = fc.property(edits(12), fc.array(edits(3), { maxLength: 12 }), (first, rounds) => {
      const [collection, twin] = [unattached(), native()];
      const applyAll = (all: Edit[]) =>
        all.forEach((each) => [collection, twin].forEach((one) => applyEdit(one, each)));
      const [ours, theirs] = [collection.entries(), twin.entries()];
      for (const round of [first, ...rounds]) {
        applyAll(round);
        expect(ours.next()).toEqual(theirs.next());
      }
    });
    fc.assert(property, RUNS);
  });

  test("a client and a mirror of its callbacks follow the server through predictions and resyncs", () => {
    const round = fc.record({ confirmed: edits(5), replayed: edits(3), predicted: edits(2), resync: fc.boolean() });
    const property = fc.property(fc.array(round, { maxLength: 12 }), (rounds) => {
      const joined = join();
      const twin = native();
      const { copy, faults } = mirror(joined.client as never);
      for (const { confirmed, replayed, predicted, resync } of rounds) {
        for (const each of confirmed) expect(applyEdit(joined.server, each)).toEqual(applyEdit(twin, each));
        const ahead = copyOf(twin);
        const predict = (all: Edit[]) =>
          all.forEach((each) => expect(applyEdit(joined.client, each)).toEqual(applyEdit(ahead, each)));
        joined[resync ? "resync" : "deliver"](() => predict(replayed));
        expect(copy).toEqual(ahead);
        predict(predicted);
        joined.remote.report();
        expect([...joined.client]).toEqual([...ahead]);
        expect(copy).toEqual(ahead);
      }
      joined.deliver();
      expect([...joined.client]).toEqual([...twin]);
      expect(faults).toEqual([]);
    });
    fc.assert(property, RUNS);
  });

  test.each([true, false])("confirming predictions one by one reports nothing (listeners: %s)", (listens) => {
    const property = fc.property(edits(10), edits(6), (first, pending) => {
      const joined = join();
      for (const each of first) applyEdit(joined.server, each);
      joined.deliver();
      const calls = listens ? mirror(joined.client as never).calls : [];
      const replay = (from: number) => pending.slice(from).forEach((each) => applyEdit(joined.client, each));
      replay(0);
      joined.remote.report();
      calls.length = 0;
      expect(joined.deliver(() => replay(0))).toBe(false);
      for (const [i, each] of pending.entries()) {
        applyEdit(joined.server, each);
        expect(joined.deliver(() => replay(i + 1))).toBe(false);
      }
      expect(joined.resync()).toBe(false);
      expect(calls).toEqual([]);
    });
    fc.assert(property, RUNS);
  });

  test.each([true, false])("a report owns up to every difference, in order too (listeners: %s)", (listens) => {
    const property = fc.property(fc.array(edits(4), { maxLength: 12 }), (rounds) => {
      const joined = join();
      if (listens) mirror(joined.client as never);
      for (const round of rounds) {
        const before = JSON.stringify([...joined.client]);
        for (const each of round) applyEdit(joined.server, each);
        expect(joined.deliver() || before === JSON.stringify([...joined.client])).toBe(true);
      }
    });
    fc.assert(property, RUNS);
  });
});

test("a list reads as an array does", () => {
  const array = [3, 1, 4, 1, 5];
  const list = new SyncList(array);
  const odd = (n: number, i: number) => (n + i) % 2 === 1;
  const minus = (a: number, b: number) => a - b;
  const reads: Edit[] = [
    ...["find", "findLast", "findIndex", "findLastIndex", "some", "every", "filter", "map", "flatMap"].map(
      (name): Edit => [name, odd],
    ),
    ...["reduce", "reduceRight", "toSorted"].flatMap((name): Edit[] => [
      [name, minus],
      [name, minus, 9],
    ]),
    ...["at", "includes", "indexOf", "lastIndexOf", "slice", "toSpliced", "concat"].flatMap((name): Edit[] => [
      [name, 1],
      [name, -2],
      [name, 1, 2],
    ]),
    ...["flat", "join", "toReversed", "toString", "toLocaleString"].map((name): Edit => [name]),
    ["with", -1, 7],
  ];
  for (const read of reads) expect(applyEdit(list, read), read[0]).toEqual(applyEdit(array, read));
  expect([[...list.keys()], [...list.values()]]).toEqual([[...array.keys()], array]);
  expect([list.get(-1), list.get(2), list.concat(list).length]).toEqual([undefined, 4, 10]);
  expect(JSON.stringify(list)).toBe(JSON.stringify(array));
});

test("a list can be shortened through its length, and refuses holes", () => {
  const list = new SyncList([1, 2, 3]);
  list.length = 1;
  expect([...list]).toEqual([1]);
  expect(() => (list.length = 2)).toThrow("SyncList.length was given 2, but it must be an integer from 0 to 1.");
  expect(() => list.set(2, 0)).toThrow(RangeError);
  expect(() => new SyncList().edit(0, () => {})).toThrow("the list is empty");
});

test("maps and sets treat NaN and -0 as their twins do, and pass themselves to forEach", () => {
  const set = new SyncSet([NaN, NaN, -0, 0]);
  expect([...set]).toEqual([...new Set([NaN, NaN, -0, 0])]);
  const map = new SyncMap([["a", 1]]);
  const calls: unknown[] = [];
  map.forEach((item, key, self) => calls.push([item, key, self === map]));
  expect(calls).toEqual([[1, "a", true]]);
});
