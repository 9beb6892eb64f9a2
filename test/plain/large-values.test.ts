import type { Client } from "netgen";
import { play, record } from "netgen/recording";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { describe, expect, test, vi } from "vitest";
import { inspect } from "../../generator/inspect/report.js";
import { Paged } from "../../runtime/store/paged.js";
import { Rows } from "../../runtime/store/rows.js";
import { OWNER } from "../../runtime/wire/access.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { type Schema, createClient, protocol } from "../fixtures/large/generated/index.js";
import { EMPTY_MAP, Flag, Level, Painter } from "../fixtures/large/schema/index.js";
import { copyIn, errorsOf, settledDifferences, warningsOf } from "../game.js";
import { Random } from "../model/script/random.js";
import { withHeader } from "../recording/edit-file.js";
import { editFields, editItems, furnish, spell } from "../scenes/large.js";

const LOSSY = { kind: "datagram", latencyMs: 60, jitterMs: 30, loss: 0.2 } as const;

function start(size: number, options: ConnectOptions<Schema> = {}, seed = 1) {
  const game = createTestGame(protocol, { seed });
  const flags = [game.server.spawn(Flag), game.server.spawn(Flag)];
  const level = game.server.spawn(Level, (each) => furnish(each, size, flags));
  const connection = game.connect(options);
  const problems = [errorsOf(game.server), errorsOf(connection.client), warningsOf(game.server, connection.client)];
  game.settle();
  return { game, level, flags, problems, copy: copyIn(connection.client, level)!, ...connection };
}

function differingFields(level: Level, expected: Record<string, string>) {
  return Object.entries(spell(level)).flatMap(([name, text]) => (text === expected[name] ? [] : name));
}

const FIELD_WRITES: Record<string, (level: Level) => unknown> = {
  "a Uint8Array": (level) => level.tiles[7001]!++,
  "a Uint8Array that may be null": (level) => level.spare![7001]!++,
  "a Uint16Array": (level) => level.heights[2001]!++,
  "a Float32Array": (level) => level.depths[2001]!++,
  "a Uint8Array in plain data": (level) => level.layers[1]!.tiles[7001]!++,
  "a Uint16Array in plain data": (level) => level.layers[1]!.heights[2001]!++,
  "an array of numbers": (level) => level.numbers[2001]!++,
  "an array of strings, at its front": (level) => level.names.unshift("new"),
  "an object in an array": (level) => level.units[2001]!.hp++,
  "an array that loses an object": (level) => level.units.splice(2001, 1),
  "a record": (level) => level.stock.key2001!++,
  "a record that gains a key": (level) => (level.stock.new = 1),
  "a record that loses a key": (level) => delete level.stock.key2001,
  "a record that gains a number as a key": (level) => (level.byNumber[2002] = 1),
  "a record whose items hold references": (level) => level.claims.key2001!.hp++,
  "a Map": (level) => level.byName.get("key2001")!.hp++,
  "a Set": (level) => level.visited.delete(2001),
};

const ITEM_WRITES: typeof FIELD_WRITES = {
  "a Uint8Array in a list's item": (level) => level.chunks.edit(0, (chunk) => chunk.tiles[2001]!++),
  "a Uint16Array in a list's item": (level) => level.chunks.edit(0, (chunk) => chunk.heights[2001]!++),
  "a record in a list's item that gains a key": (level) => level.chunks.edit(0, (chunk) => (chunk.stock.new = 1)),
  "a Uint8Array that is a map's item": (level) => level.fog.edit("red", (bytes) => bytes[7001]!++),
  "a Uint8Array in a set's item": (level) => level.loose.edit([...level.loose][0]!, (chunk) => chunk.tiles[2001]!++),
};

describe("among thousands of elements", () => {
  const { game, level, copy, link } = start(3000);

  test.each(Object.entries({ ...FIELD_WRITES, ...ITEM_WRITES }))(
    "a write to %s sends about that element",
    (_, write) => {
      const bytesOf = (change: () => unknown) => {
        const before = link.bytesToClient;
        level.beat++;
        change();
        game.step(2);
        return link.bytesToClient - before;
      };
      // Every sixth state has feedback for the clocks.
      game.step(6 - (game.server.tick % 6));
      const usual = bytesOf(() => {});
      expect(bytesOf(() => write(level)) - usual).toBeLessThan(24);
      game.step(5);
      expect(differingFields(copy, spell(level))).toEqual([]);
    },
  );
});

describe("a version with one write shares all but a page or two with the last", () => {
  const { codec } = protocol.entities.find(({ name }) => name === "Level")!;
  const access = { role: OWNER, groups: [] };
  const rows = new Rows();
  const level = createTestGame(protocol).server.spawn(Level, (each) => furnish(each, 3000));
  const resolver = { resolve: () => null, require: () => null };
  const copy = new Level();
  let [sent, received] = [rows.allocate(codec.size), rows.allocate(codec.size)];
  for (const row of [sent, received]) codec.fillDefaults(rows, row);

  function pagesIn(row: number) {
    const pagesOf = (tree: unknown): unknown[] =>
      tree instanceof Paged ? [...tree.pages] : Array.isArray(tree) ? tree.flatMap(pagesOf) : [];
    return codec.blobs.flatMap((word) => pagesOf(rows.blobs.get(row + word)));
  }

  function newPages(row: number, base: number) {
    const old = new Set(pagesIn(base));
    return pagesIn(row).filter((page) => !old.has(page)).length;
  }

  /** Counts the new pages of a client that predicts the write, of the server, and of a client that reads it. */
  function send(write: (level: Level) => unknown) {
    const [blank, predicted, now, got] = Array.from({ length: 4 }, () => rows.allocate(codec.size)) as [0, 0, 0, 0];
    for (const each of [level, copy]) write(each);
    codec.fillDefaults(rows, blank);
    codec.capture(copy, rows, blank, predicted, SILENT_GUARD);
    codec.capture(level, rows, sent, now, { ...SILENT_GUARD, followsItems: true });
    const out = new BitWriter();
    codec.writeDelta(out, rows, now, sent, sent, 0, access);
    codec.readDelta(BitReader.fromPayload(out), rows, got, received, received, 0, access);
    codec.apply(copy, rows, got, resolver);
    const counts = [newPages(predicted, received), newPages(now, sent), newPages(got, received)];
    [sent, received] = [now, got];
    return counts;
  }
  send(() => {});

  test.each(Object.entries(FIELD_WRITES))("%s", (_, write) => {
    for (const count of send(write)) expect([1, 2]).toContain(count);
  });
});

test.each([
  [150, 1],
  [500, 2],
])("under loss, clients hold random edits of about %i elements at every tick, in the same objects", (size, seed) => {
  const random = new Random(seed);
  const { game, level, flags, client, problems } = start(size, LOSSY, seed);
  const clients = [client];
  const history = new Map<number, { texts: Record<string, string>; units: object[] }>();
  const twins = new Map<object, object>();
  let compared = 0;
  for (let left = 50; left > 0; left--) {
    editFields(level, random, flags);
    editItems(level, random);
    game.step();
    history.set(game.server.tick, { texts: spell(level), units: [...level.units] });
    if (left === 30) {
      const { texts, units } = history.get(game.server.tick)!;
      const from = game.server.tick;
      clients.push(game.connect().client);
      for (let tick = from; tick <= game.server.tick; tick++) history.set(tick, { texts, units });
    }
    for (const each of clients) {
      const [expected, copy] = [history.get(each.serverTick), copyIn(each, level)!];
      if (!expected) continue;
      compared++;
      expect(differingFields(copy, expected.texts), `tick ${each.serverTick}`).toEqual([]);
      if (each !== client) continue;
      expect(copy.units.filter((unit, n) => (twins.get(expected.units[n]!) ?? unit) !== unit)).toEqual([]);
      copy.units.forEach((unit, n) => twins.set(expected.units[n]!, unit));
    }
  }
  expect(compared).toBeGreaterThan(50);
  expect(problems.flat()).toEqual([]);
});

test("the next state undoes whatever a client has written", () => {
  const random = new Random(3);
  const { game, level, flags, client, copy } = start(400);
  for (let left = 10; left > 0; left--) {
    editFields(copy, random, client.entities(Flag));
    editFields(level, random, flags);
    game.step(8);
    expect(differingFields(copy, spell(level))).toEqual([]);
  }
});

describe("references among thousands of elements", () => {
  test("follow an entity that leaves the view and comes back, and a client's own writes are undone", () => {
    const { game, level, flags, client, player, copy } = start(600);
    const claims = Object.values(copy.claims);
    const expectFlags = (seen: (Flag | null | undefined)[]) => {
      const isWrong = (flag: Flag | null, n: number) => flag !== (seen[n % 3] ?? null);
      expect(copy.flags.filter(isWrong)).toEqual([]);
      expect(claims.filter((claim, n) => claim !== copy.claims[`key${n}`] || isWrong(claim.flag, n))).toEqual([]);
    };
    for (const hidden of [0, 1, 0]) {
      game.server.setVisible(player, flags[hidden]!, false);
      game.settle();
      expectFlags(flags.map((flag, n) => (n === hidden ? null : copyIn(client, flag))));
      game.server.setVisible(player, flags[hidden]!, true);
      game.settle();
      expectFlags(flags.map((flag) => copyIn(client, flag)));
    }
    claims[300]!.flag = copy.flags[300] = null;
    level.beat++;
    game.settle();
    expectFlags(flags.map((flag) => copyIn(client, flag)));
  });

  test("follow an entity that has left and come back within one frame", () => {
    const { game, flags, client, player, copy } = start(600, { frameRate: 5 });
    for (let round = 0; round < 6; round++) {
      for (const isVisible of [false, true]) {
        game.server.setVisible(player, flags[0]!, isVisible);
        game.step();
      }
      game.settle();
      const flag = copyIn(client, flags[0]!);
      expect([copy.claims.key300!.flag === flag, copy.flags[300] === flag]).toEqual([true, true]);
    }
  });

  test.each([true, false])("a write makes a client build only the items near it (all flags visible: %s)", (isSeen) => {
    const { game, level, flags, player, copy } = start(3000);
    game.server.setVisible(player, flags[0]!, isSeen);
    game.settle();
    let writes = 0;
    for (const claim of Object.values(copy.claims)) {
      let { hp } = claim;
      Object.defineProperty(claim, "hp", { get: () => hp, set: (value: number) => void (writes++, (hp = value)) });
    }
    level.claims.key2001!.hp = 9;
    game.settle();
    expect(copy.claims.key2001!.hp).toBe(9);
    expect(writes).toBeLessThanOrEqual(128);
  });

  test("a write makes a client read each item once, and look up each entity once a page", () => {
    const { game, level, client, copy } = start(3000);
    let reads = 0;
    for (const claim of Object.values(copy.claims)) {
      let { hp } = claim;
      Object.defineProperty(claim, "hp", { get: () => (reads++, hp), set: (value: number) => void (hp = value) });
    }
    let puts = 0;
    for (const [key, claim] of Object.entries(copy.claims)) {
      Object.defineProperty(copy.claims, key, { get: () => claim, set: () => void puts++ });
    }
    const lookUps = vi.spyOn(Map.prototype, "get");
    level.claims.key2001!.hp = 9;
    game.step(8);
    const ids = client.entities(Flag).map(({ id }) => id);
    const count = lookUps.mock.calls.filter(([key]) => ids.includes(key)).length;
    lookUps.mockRestore();
    expect([reads, copy.claims.key2001!.hp]).toEqual([3000, 9]);
    expect(puts).toBeLessThanOrEqual(128);
    // The two containers have 4,000 references.
    expect(count).toBeLessThan(2000);
  });

  test("send the same bytes, whichever hidden entities they name and wherever the pages end", () => {
    const [first, second] = [0, 1].map((twin) => {
      const random = new Random(5);
      const { game, level, player, link } = start(600);
      const secrets = [game.server.spawn(Flag), game.server.spawn(Flag)];
      for (const secret of secrets) game.server.setVisible(player, secret, false);
      const sent: string[] = [];
      link.on("toClient", (bytes) => sent.push(bytes.join()));
      // The twins' lists lose and regain different items, which all read null.
      level.flags = Array.from({ length: 600 }, (_, n) => secrets[twin * (n % 2)]!);
      game.step();
      level.flags.splice(twin * 300, 70);
      game.step();
      for (let round = 0; round < 40; round++) {
        const [at, flag] = [random.below(500), random.pick(game.server.entities(Flag).slice(0, 2))];
        if (round % 4 === 0) level.flags.splice(at, 0, flag);
        else level.flags.fill(flag, at, at + random.pick([1, 3, 5, 40]));
        game.step();
      }
      return sent;
    });
    expect(first).toEqual(second);
  });
});

test("an owner predicts writes, and is corrected only when the server does something else", () => {
  const { game, level, client, player, copy, problems } = start(400, { latencyMs: 80 });
  game.server.spawnController(Painter, player, level);
  game.step(60);
  const corrections: { field: string; predicted: unknown; server: unknown }[] = [];
  client.on("correction", (correction) => corrections.push(correction));
  const [units, tiles] = [new Set(copy.units), copy.tiles];
  const paint = (meanwhile: (at: number) => unknown) => {
    for (let at = 20; at >= 0; at--) {
      client.controller(Painter)!.pendingInput.at = 19 * at;
      meanwhile(at);
      game.step();
    }
    game.step(20);
    expect(differingFields(copy, spell(level))).toEqual([]);
  };
  paint(() => {});
  expect(corrections).toEqual([]);
  paint((at) => at === 10 && (level.tiles[1500] = 99));
  expect(corrections.map(({ field }) => field)).toEqual(["tiles"]);
  expect(corrections[0]).toMatchObject({ predicted: { 1500: (1500 * 1500) % 7 }, server: { 1500: 99 } });
  paint((at) => (level.units[at]!.hp += 5));
  expect(copy.tiles).toBe(tiles);
  expect(copy.units.filter((unit) => !units.has(unit))).toEqual([]);
  expect(problems.flat()).toEqual([]);
});

test("onChange gets a copy of the old value, and runs only for the field that has changed", () => {
  const { game, level, client, copy } = start(400);
  const heard: unknown[] = [];
  client.onChange(copy, "tiles", (now, old) => heard.push(["tiles", now[0], old[0], old.length]));
  client.onChange(copy, "stock", (now, old) => heard.push(["stock", now.key1, old.key1]));
  const versionOfHeights = () => client.version(copy, "heights");
  const version = versionOfHeights();
  for (const write of [
    () => level.tiles[0]!++,
    () => level.beat++,
    () => level.stock.key1!++,
    () => level.tiles[0]!++,
  ]) {
    write();
    game.settle();
  }
  expect(heard).toEqual([
    ["tiles", 1, 0, 1600],
    ["stock", 2, 1],
    ["tiles", 2, 1, 1600],
  ]);
  expect(versionOfHeights()).toBe(version);
  level.heights[0]!++;
  game.settle();
  expect(versionOfHeights()).not.toBe(version);
});

test("a client writes to no Uint8Array of the game's own, and to none that two fields hold", () => {
  const { game, level, client, copy } = start(500);
  expect(level.tiles.length).toBe(EMPTY_MAP.length);
  copy.spare = copy.tiles;
  level.tiles[5] = 77;
  expect(settledDifferences(game, client)).toEqual([]);
  expect([copy.tiles[5], copy.spare[5], EMPTY_MAP.some(Boolean)]).toEqual([77, 4, false]);
});

test("an input's and an argument's Uint8Array can be kept", () => {
  const { game, level, client, player, copy } = start(10, { kind: "datagram", latencyMs: 30 });
  const painter = game.server.spawnController(Painter, player, level);
  game.step(30);
  const stencil = (client.controller(Painter)!.pendingInput.stencil = new Uint8Array(1100));
  const kept = [1, 2].map((value) => {
    stencil[1050] = value;
    level.tell(stencil);
    game.step(30);
    return painter.currentInput.stencil;
  });
  expect([...kept, ...copy.heard].map((bytes) => bytes[1050])).toEqual([1, 2, 1, 2]);
});

test("a recording plays every state, also through its layout alone, and all its bits are accounted for", () => {
  const random = new Random(4);
  const { game, level, flags } = start(300);
  const pieces: Uint8Array[] = [];
  const recording = record(game.server, { write: (bytes) => pieces.push(bytes) }, { keyframeSeconds: 0.3 });
  const history = new Map<number, Record<string, string>>();
  for (let left = 20; left > 0; left--) {
    editFields(level, random, flags);
    editItems(level, random);
    game.step();
    history.set(game.server.tick, spell(level));
  }
  recording.stop();
  const file = new Uint8Array(Buffer.concat(pieces));
  expect(inspect(file).deltas.unmeasuredBits).toBe(0);
  for (const each of [file, withHeader(file, () => ({ schemaHash: "other" }))]) {
    const client = createClient({ clock: { now: () => 0 } }) as Client;
    const replay = play(client, each);
    for (const tick of [3, 4, 8, 17, 12]) {
      replay.seek(tick / 30);
      client.update();
      expect(differingFields(client.entities(Level)[0]!, history.get(client.serverTick)!)).toEqual([]);
    }
  }
});
