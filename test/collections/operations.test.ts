import { describe, expect, test } from "vitest";
import { Depot } from "../fixtures/collections/schema/depot.js";
import { SECOND, errorsOf, fail, forceResync } from "../game.js";
import { lot, ownedDepot, watchedDepot } from "./depot.js";
import { mirrorList, mirrorMap, mirrorSet } from "./mirrors.js";

describe("what is sent", () => {
  test("a list of more items than a call can take as arguments arrives whole", () => {
    const { game, depot, seen } = watchedDepot(({ list }) => {
      for (let i = 0; i < 300_000; i++) list.push(i);
    });
    depot.list.reverse();
    game.settle();
    expect([seen.list.length, seen.list.every((item, i) => item === 299_999 - i)]).toEqual([300_000, true]);
  });

  test("an edit that changes nothing on the wire sends nothing, and the server keeps its precision", () => {
    const [edited, untouched] = [0, 1].map(() =>
      watchedDepot((depot) => [depot.tenthList.push(1, 2), depot.tenthMap.set(1, 1), depot.lotList.push(lot(1))]),
    );
    const { tenthList, tenthMap, set, lotList } = edited.depot;
    tenthList.set(0, 1.01).sort().fill(2, 1).splice(1, 0);
    tenthMap.set(1, 1.01).delete(2);
    set.clear();
    lotList.edit(0, (item) => (item.count += 0.01));
    for (const { game } of [edited, untouched]) game.step(2 * SECOND);
    expect(edited.connection.link.bytesToClient).toBe(untouched.connection.link.bytesToClient);
    expect([tenthList.at(0), tenthMap.get(1), lotList.at(0)!.count]).toEqual([1.01, 1.01, 1.01]);
  });

  test("a struct that is held in several places changes in all of them", () => {
    const shared = lot(1);
    const { game, depot, seen } = watchedDepot(({ lotList, lotMap }) => {
      lotList.push(shared, lot(5), shared);
      lotMap.set(1, shared).set(2, shared);
    });
    depot.lotList.edit(0, (item) => item.count++);
    depot.lotMap.set(1, shared);
    game.step(5);
    expect([...seen.lotList]).toEqual([lot(2), lot(5), lot(2)]);
    expect([...seen.lotMap.values()]).toEqual([lot(2), lot(2)]);
  });

  test("an edit that throws halfway sends what it did", () => {
    const { game, depot, seen } = watchedDepot(({ lotList }) => lotList.push(lot(1)));
    expect(() => depot.lotList.edit(0, (item) => ((item.count = 2), fail()))).toThrow("boom");
    game.step(5);
    expect([...seen.lotList]).toEqual([lot(2)]);
  });

  test("an edit that the server refuses leaves the collection as it was", () => {
    const { game, depot } = watchedDepot(({ list, set }) => [list.push(1), set.add(1)]);
    const { list, set, bell } = depot;
    const errors = errorsOf(game.server);
    for (const edit of [() => list.set(0, 2), () => list.pop(), () => set.add(2), () => set.clear()]) {
      bell.rung = edit;
      game.connect();
      expect(errors.splice(0).map(({ message }) => message)).toEqual([expect.stringContaining("cannot change during")]);
    }
    expect([...list, ...set]).toEqual([1, 1]);
  });

  test("keys that round to one value show once, until the last of them is deleted", () => {
    const { game, depot, seen } = watchedDepot(({ byTenth }) => byTenth.set(1.01, 1).set(2, 2).set(1.02, 3));
    const { calls } = mirrorMap(seen.byTenth);
    expect([...seen.byTenth]).toEqual([
      [1, 1],
      [2, 2],
    ]);
    depot.byTenth.delete(1.01);
    game.settle();
    expect([...seen.byTenth]).toEqual([
      [2, 2],
      [1, 3],
    ]);
    depot.byTenth.delete(1.02);
    game.settle();
    expect(calls).toEqual([
      ["change", 3, 1, 1],
      ["remove", 3, 1],
    ]);
  });

  test("equal structs are separate members of a set", () => {
    const members = [lot(1), lot(2), lot(1)];
    const { game, depot, seen } = watchedDepot(({ lotSet }) => members.forEach((each) => lotSet.add(each)));
    depot.lotSet.delete(members[2]!);
    game.settle();
    expect([...seen.lotSet]).toEqual([lot(1), lot(2)]);
  });
});

describe("what is reported", () => {
  test("removals come first, from the back, each with the index that the item had", () => {
    const { game, depot, seen } = watchedDepot(({ list }) => list.push(10, 11, 12, 13));
    const { calls } = mirrorList(seen.list);
    depot.list.shift();
    depot.list.set(0, 21).splice(2, 1, 30);
    game.settle();
    expect(calls).toEqual([
      ["remove", 13, 3],
      ["remove", 10, 0],
      ["change", 21, 0, 11],
      ["add", 30, 2],
    ]);
  });

  test("listeners wait for the report, survive each other's errors and can unsubscribe", () => {
    const { client, seen, predict } = ownedDepot();
    const errors = errorsOf(client);
    const heard: unknown[] = [];
    seen.set.onAdd(fail);
    const unsubscribe = seen.set.onAdd((...args) => heard.push(args));
    predict(({ set }) => [set.add(1), heard.includes("added") || heard.push("added")]);
    unsubscribe();
    predict(({ set }) => set.add(2));
    expect([heard, errors.length]).toEqual([["added", [1]], 2]);
  });

  test("an edit made by a listener belongs to the next report", () => {
    const { game, depot, client, seen } = watchedDepot();
    const { copy } = mirrorList(seen.list);
    const reports: number[][] = [];
    client.onChange(seen, "list", () => reports.push([...copy]));
    seen.list.onAdd((item) => item === 1 && seen.list.push(3));
    depot.list.push(1, 2);
    game.step(10);
    expect(reports.slice(0, 2)).toEqual([
      [1, 2],
      [1, 2, 3],
    ]);
  });

  test("a resync keeps the objects that it does not change", () => {
    const { game, connection, client, seen } = watchedDepot(({ lotList, lotSet }) => {
      lotList.push(lot(0), lot(1), lot(2));
      lotSet.add(lot(0)).add(lot(1)).add(lot(2));
    });
    const before = [...seen.lotList, ...seen.lotSet];
    const heard: string[] = [];
    client.on("resync", () => heard.push("resync"));
    for (const name of ["lotList", "lotSet"] as const) client.onChange(seen, name, () => heard.push(name));
    forceResync(game, connection);
    expect(heard).toEqual(["resync"]);
    expect([...seen.lotList, ...seen.lotSet].map((item) => before.indexOf(item))).toEqual([0, 1, 2, 3, 4, 5]);
  });

  test("items from an initializer are there once, and are reported as added", () => {
    const { game } = watchedDepot();
    const added: number[] = [];
    /** Its listeners are there before the first state. */
    class Listening extends Depot {
      constructor() {
        super();
        for (const collection of [this.startList, this.startSet]) collection.onAdd((item) => added.push(item));
      }
    }
    const [seen] = game.connect({ classes: [Listening] }).client.entities(Depot);
    expect(added).toEqual([1, 2, 1, 2]);
    expect([...seen.startList, ...seen.startSet]).toEqual(added);
  });

  test("hiding a collection reports that its items have left", () => {
    const { game, depot, connection, seen } = watchedDepot(({ list, map }) => [list.push(5), map.set(1, 5)]);
    const mirrors = [mirrorList(seen.list), mirrorMap(seen.map)];
    game.server.setSyncGroup(connection.player, depot, "map", false);
    game.settle();
    expect(mirrors.map(({ calls }) => calls)).toEqual([[["remove", 5, 0]], [["remove", 5, 1]]]);
  });
});

describe("what is predicted", () => {
  test("a confirmation that differs only by rounding reports nothing", () => {
    const { game, depot, client, seen, predict } = ownedDepot();
    const names = ["tenthList", "tenthSet", "lotSet"] as const;
    const mirrors = [mirrorList(seen.tenthList), mirrorSet(seen.tenthSet), mirrorSet(seen.lotSet)];
    const changed: string[] = [];
    for (const name of names) client.onChange(seen, name, () => changed.push(name));
    predict(({ tenthList, tenthSet, lotSet }) => [tenthList.push(1.23), tenthSet.add(1.23), lotSet.add(lot(1.23))]);
    expect([changed, seen.tenthSet.has(1.23), depot.tenthSet.size]).toEqual([names, true, 0]);
    game.step(SECOND);
    expect([changed, seen.tenthSet.has(1.23), depot.tenthSet.size]).toEqual([names, true, 1]);
    for (const name of names) depot[name].clear();
    game.settle();
    expect(mirrors.map(({ calls, faults }) => [calls.length, faults.length])).toEqual([
      [2, 0],
      [2, 0],
      [2, 0],
    ]);
  });

  test("a predicted edit of a struct is reported with the old value, and rolled back", () => {
    const { game, seen, predict } = ownedDepot(({ lotMap }) => lotMap.set(1, lot(1)));
    const { calls } = mirrorMap(seen.lotMap);
    let results: unknown[] = [];
    const bump = ({ lotMap }: Depot) => (results = [1, 2].map((key) => lotMap.edit(key, (item) => item.count++)));
    predict(bump, { serverAgrees: false });
    expect(results[0]).toBe(seen.lotMap.get(1));
    expect(results[1]).toBeUndefined();
    expect(calls.splice(0)).toEqual([["change", lot(2), 1, lot(1)]]);
    game.step(SECOND);
    expect(calls).toEqual([["change", lot(1), 1, lot(2)]]);
  });

  test("a struct that is changed in place and then set is rolled back too", () => {
    for (const name of ["lotList", "lotMap"] as const) {
      const { game, seen, predict } = ownedDepot((depot) => depot[name].set(0, lot(1)));
      const changes: number[][] = [];
      seen[name].onChange((item, _where, old) => changes.push([old.count, item.count]));
      const bump = (depot: Depot) => {
        const item = depot[name].get(0)!;
        item.count++;
        depot[name].set(0, item);
      };
      predict(bump, { serverAgrees: false });
      game.step(SECOND);
      expect(changes).toEqual([
        [1, 2],
        [2, 1],
      ]);
    }
  });
});
