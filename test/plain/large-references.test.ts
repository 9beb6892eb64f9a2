/** Large items in collections that can hold references, which a player may get with some of those masked. */
import type { Client, Server } from "netgen";
import { play, record } from "netgen/recording";
import { bridge } from "netgen/releases";
import { createTestGame } from "netgen/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { inspect } from "../../generator/inspect/report.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { protocol as laterProtocol } from "../fixtures/large-later/generated/index.js";
import { Realm as LaterRealm } from "../fixtures/large-later/schema/index.js";
import { createClient, protocol } from "../fixtures/large/generated/index.js";
import { Estate, Flag, HiddenFlag, Realm } from "../fixtures/large/schema/index.js";
import { SECOND, copyIn, forceResync, settledDifferences } from "../game.js";
import { Random } from "../model/script/random.js";
import { withHeader } from "../recording/edit-file.js";
import { overhear } from "../scenes/cards.js";
import { stockOf } from "../scenes/large.js";

const listOf = <T>(length: number, itemAt: (n: number) => T) => Array.from({ length }, (_, n) => itemAt(n));

function estateOf(size: number, flag: () => Flag, soil = 0) {
  return Object.assign(new Estate(), {
    lord: flag(),
    tiles: new Uint8Array(4 * size).fill(soil),
    heir: flag(),
    stock: stockOf(size),
    guards: listOf(size, flag),
    rows: listOf(Math.ceil(size / 100), () => listOf(100, flag)),
  });
}

/** The referred flag is in view, hidden, or gone, in which case clients are sent its id and read null. */
function start(fate: string) {
  const game = createTestGame(protocol);
  const open = game.server.spawn(Flag);
  const flag = game.server.spawn(fate === "hidden" ? HiddenFlag : Flag);
  const realm = game.server.spawn(Realm, ({ estates, byName, loose, fogs, posts }) => {
    estates.push(...listOf(3, (n) => estateOf(n === 0 ? 2048 : 200, () => flag, n)));
    byName.set(
      "north",
      estateOf(2048, () => flag),
    );
    loose.add(estateOf(2048, () => flag));
    fogs.set(flag, new Uint8Array(8192)).set(open, new Uint8Array(8192));
    posts.push(listOf(2048, () => flag));
  });
  const seat = game.connect();
  if (fate === "gone") flag.destroy();
  game.step(2 * SECOND);
  const calls = [vi.spyOn(BitWriter.prototype, "writeBits"), vi.spyOn(BitReader.prototype, "readBits")];
  /** The bytes that an action costs, and the calls of the side that makes more. To code a value whole takes 2,048 or more. */
  const costOf = (action: () => unknown, ticks = 5) => {
    for (const spy of calls) spy.mockClear();
    const sent = seat.link.bytesToClient;
    action();
    game.step(ticks);
    return { bytes: seat.link.bytesToClient - sent, calls: Math.max(...calls.map(({ mock }) => mock.calls.length)) };
  };
  return { game, realm, open, costOf, ...seat, copy: copyIn(seat.client, realm)! };
}

const WRITES: Record<string, (realm: Realm, open: Flag) => unknown> = {
  "a byte array": ({ estates }) => estates.edit(0, ({ tiles }) => tiles[5000]!++),
  "a record": ({ estates }) => estates.edit(0, ({ stock }) => stock.key1001!++),
  "a reference beside them": ({ estates }, open) => estates.edit(0, (estate) => (estate.lord = open)),
  "a list of references": ({ estates }, open) => estates.edit(0, ({ guards }) => (guards[1500] = open)),
  "a grid of references": ({ estates }, open) => estates.edit(0, ({ rows }) => (rows[9]![50] = open)),
  "two items": ({ estates }) => [0, 2].map((index) => estates.edit(index, ({ tiles }) => tiles[7]!++)),
  "an item whose neighbour leaves": ({ estates }) => (
    estates.edit(0, ({ tiles }) => tiles[7]!++),
    estates.splice(1, 1)
  ),
  "a map's item": ({ byName }) => byName.edit("north", ({ tiles }) => tiles[5000]!++),
  "a set's member": ({ loose }) => loose.edit([...loose][0]!, ({ tiles }) => tiles[5000]!++),
  "an item whose key is an entity": ({ fogs }, open) => fogs.edit(open, (bytes) => bytes[5000]!++),
  "an item that is a list": ({ posts }, open) => posts.edit(0, (post) => (post[1500] = open)),
};

afterEach(() => void vi.restoreAllMocks());

describe.each(["in view", "hidden", "gone"])("a large item that refers to an entity which is %s", (fate) => {
  test("codes about one element for each write, and keeps the client's objects", () => {
    const { game, realm, open, client, copy, costOf } = start(fate);
    const objects = () => [copy.estates.get(0)!, copy.estates.get(0)!.guards, copy.posts.get(0), ...copy.loose];
    const before = objects();
    const costs = Object.entries(WRITES).map(([place, write]) => ({ place, ...costOf(() => write(realm, open)) }));
    expect(costs.filter(({ bytes, calls }) => bytes > 40 || calls > 500)).toEqual([]);
    expect(settledDifferences(game, client)).toEqual([]);
    expect(objects().map((each, n) => each === before[n])).toEqual([true, true, true, true]);
  });

  test("is not coded whole for a predicted write", () => {
    const { game, realm, player, client, costOf } = start(fate);
    game.server.setOwner(realm, player);
    realm.isGrowing = true;
    game.step(SECOND);
    expect(costOf(() => {}, 1).calls).toBeLessThan(1000);
    realm.isGrowing = false;
    expect(settledDifferences(game, client)).toEqual([]);
  });
});

describe("on a client, a write builds no copy of the whole", () => {
  /** Each copy of a value with references looks up all of them. The updates in place look up a few for each page. */
  function lookUpsOf(action: () => unknown) {
    const spy = vi.spyOn(Map.prototype, "get");
    action();
    const { length } = spy.mock.calls;
    spy.mockRestore();
    return length;
  }

  test("of a field with references and exact values, to tell of a change or to judge a prediction", () => {
    const { game, realm, open, player, client, copy } = start("gone");
    Object.assign(
      realm.capital,
      estateOf(2048, () => open),
    );
    game.server.setOwner(realm, player);
    game.step(SECOND);
    const version = client.version(copy, "capital");
    expect(lookUpsOf(() => (realm.capital.tiles[9]!++, game.step(5)))).toBeLessThan(4096);
    expect(client.version(copy, "capital")).not.toBe(version);
    // Physics listens so in every game.
    const corrected = new Set<string>();
    const stop = client.on("correction", ({ field }) => corrected.add(field));
    expect(lookUpsOf(() => (realm.capital.tiles[9]!++, game.step(5)))).toBeLessThan(4096);
    expect([...corrected]).toEqual(["capital"]);
    stop();

    const heard: unknown[] = [];
    const summary = (estate: unknown) => [(estate as Estate).tax, (estate as Estate).guards[9]?.id];
    client.onChange(copy, "capital", (now, old) => heard.push(summary(old), summary(now)));
    client.on("correction", ({ predicted, server }) => heard.push(summary(predicted), summary(server)));
    realm.capital.tax = 0.25;
    realm.capital.guards[9] = null;
    game.settle();
    const [before, after] = [
      [0, open.id],
      [0.25, undefined],
    ];
    expect(heard).toEqual([before, after, before, after]);
  });

  test("of an item, to undo predicted writes", () => {
    const { game, realm, player, link } = start("in view");
    link.configure({ latencyMs: 100 });
    game.server.setOwner(realm, player);
    realm.isGrowing = true;
    game.step(SECOND);
    expect(lookUpsOf(() => game.step())).toBeLessThan(4096);
  });
});

test("through the bridge, a write to an item of another type is not coded whole, and lands in the same objects", () => {
  const game = createTestGame(protocol, { release: 1, oldestRelease: 1 });
  const flag = game.server.spawn(Flag);
  const { estates, byName } = game.server.spawn(Realm);
  estates.push(...listOf(2, (n) => estateOf(2048, () => flag, n)));
  byName.set(
    "north",
    estateOf(2048, () => flag),
  );
  const { client } = game.connect({ protocol: laterProtocol, release: 2, bridge });
  game.settle();
  const copy = client.entities(LaterRealm)[0]!;
  const items = [copy.estates.get(1)!, copy.byName.get("north")!];
  const parts = items.flatMap(({ tiles, stock }) => [tiles, stock]);
  const reads = vi.spyOn(BitReader.prototype, "readBits");
  const write = (estate: Estate) => (estate.tiles[5000] = estate.stock.key700 = 77);
  estates.edit(1, write);
  byName.edit("north", write);
  game.step(5);
  expect(reads.mock.calls.length).toBeLessThan(500);
  expect(items.map(({ tiles, stock, guards }) => [tiles[0], tiles[5000], stock.key700, guards[9]!.id])).toEqual([
    [1, 77, 77, flag.id],
    [0, 77, 77, flag.id],
  ]);
  expect(items.flatMap(({ tiles, stock }) => [tiles, stock]).filter((part, n) => part !== parts[n])).toEqual([]);
});

test.each(["in view", "hidden"])("a recording keeps the patches of items whose entity is %s", (fate) => {
  const { game, realm, open, player } = start(fate);
  const pieces: Uint8Array[] = [];
  const recording = record(game.server, { write: (bytes) => pieces.push(bytes) }, { player });
  game.step(2);
  for (const write of Object.values(WRITES)) write(realm, open);
  game.step(10);
  recording.stop();
  const file = new Uint8Array(Buffer.concat(pieces));
  expect(inspect(file).deltas.unmeasuredBits).toBe(0);
  const summary = ({ estates, posts }: Realm) => {
    const { tiles, guards } = estates.get(0)!;
    return [tiles[5000], tiles[7], guards[1500]?.id, posts.get(0)![1500]?.id, guards[0] === null];
  };
  for (const each of [file, withHeader(file, () => ({ schemaHash: "other" }))]) {
    const client = createClient({ clock: { now: () => 0 } }) as Client;
    play(client, each).seek(10 / SECOND);
    client.update();
    expect(summary(client.entities(Realm)[0]!)).toEqual([1, 2, open.id, open.id, fate === "hidden"]);
  }
});

test("a large item follows its entity into view and out, and onChange hears of each", () => {
  const { game, realm, player, copy, costOf } = start("hidden");
  const flag = realm.estates.get(0)!.lord!;
  const heard: unknown[] = [];
  copy.posts.onChange((now, _, old) => heard.push([old[9]?.id, now[9]?.id]));
  for (const isShown of [true, false]) costOf(() => game.server.setVisible(player, flag, isShown));
  expect(heard).toEqual([
    [undefined, flag.id],
    [flag.id, undefined],
  ]);
});

/** `twin` chooses among the hidden flags, and all else is the same in both twins. */
function playTwin(seed: number, twin: number) {
  const [random, secret] = [new Random(seed), new Random(twin)];
  const game = createTestGame(protocol, { seed, sendEvery: 1 + (seed % 2) });
  const { server } = game;
  const [open, hidden] = [Flag, HiddenFlag].map((type) => listOf(3, () => server.spawn(type))) as [Flag[], Flag[]];
  const flag = () => (random.chance(0.3) ? random.pick(open) : secret.pick(hidden));
  const fresh = () => estateOf(random.pick([2, 140, 300]), flag, random.below(2));
  const realm = server.spawn(Realm);
  const { estates, byName, loose, posts, capital } = realm;
  const editPost = (post: (Flag | null)[]) => post.splice(random.below(post.length), random.below(2), flag());
  const changes: ((estate: Estate) => unknown)[] = [
    (estate) => (estate[random.pick(["lord", "heir"] as const)] = flag()),
    ({ tiles }) => tiles[random.below(tiles.length)]!++,
    ({ guards }) => editPost(guards),
    ({ rows }) => rows.forEach((row) => random.chance(0.5) && editPost(row)),
    ({ rows }) => rows.splice(random.below(rows.length), rows.length >> 2, listOf(random.pick([9, 300]), flag)),
    ({ visitors }) => visitors.add(flag()),
  ];
  const change = (estate: Estate) => listOf(random.between(1, 4), () => random.pick(changes)(estate));
  const edits = [
    () => estates.splice(random.below(estates.length), estates.length >> 2, fresh()),
    () => estates.length > 0 && estates.edit(random.below(estates.length), change),
    () => estates.reverse(),
    () => byName.set(random.pick(["north", "south"]), fresh()),
    () => byName.edit(random.pick(["north", "south"]), change),
    () => loose.add(fresh()).size > 2 && loose.delete(random.pick([...loose])),
    () => loose.size > 0 && loose.edit(random.pick([...loose]), change),
    () => (posts.length < 2 ? posts.push(listOf(200, flag)) : posts.edit(random.below(2), editPost)),
    () => change(capital),
  ];
  Object.assign(capital, estateOf(300, flag));
  const run = (ticks: number) => {
    for (let left = ticks; left > 0; left--, game.step()) listOf(random.below(5), () => random.pick(edits)());
  };
  run(4);
  const heard = overhear(server as unknown as Server<never>);
  const seat = game.connect({ kind: "datagram", latencyMs: 40, loss: 0.1 });
  run(30);
  const differences = [settledDifferences(game, seat.client)];
  forceResync(game, seat, () => run(2));
  run(10);
  differences.push(settledDifferences(game, seat.client));
  listOf(9, () => random.pick(edits)());
  seat.player.kick();
  return { heard, differences };
}

test.each([1, 2, 3])("in game %i, no byte tells which hidden entities large items refer to", (seed) => {
  const first = playTwin(seed, 1);
  expect(first.differences).toEqual([[], []]);
  expect(playTwin(seed, 2)).toEqual(first);
});

test("no byte tells whether the hidden entities in a long row have changed, while the rows around it move", () => {
  const [kept, changed] = [0, 1].map((twin) => {
    const game = createTestGame(protocol, { seed: 1 });
    const { server } = game;
    const [open, ...hidden] = [Flag, HiddenFlag, HiddenFlag].map((type) => server.spawn(type));
    const { estates } = server.spawn(Realm);
    const rows = [open!, hidden[0]!, open!].map((flag, n) => listOf<Flag | null>(300 + n, () => flag));
    estates.push(Object.assign(new Estate(), { rows }));
    const heard = overhear(server as unknown as Server<never>);
    game.connect();
    estates.edit(0, () => ((rows[0] = rows.pop()!), rows[1]!.fill(hidden[twin]!).fill(open!, 0, 1)));
    game.settle();
    return heard;
  });
  expect(changed).toEqual(kept);
});
