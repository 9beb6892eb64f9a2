import { createTestGame } from "netgen/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { protocol } from "../fixtures/large/generated/index.js";
import { type Chunk, World } from "../fixtures/large/schema/index.js";
import { SECOND, copyIn, settledDifferences, warningsOf } from "../game.js";
import { Random } from "../model/script/random.js";
import { chunkOf, stockOf } from "../scenes/large.js";

const rowsOf = (size: number) => Array.from({ length: size }, () => Array<number>(size).fill(1));

function start(size: number, playerCount = 1) {
  const game = createTestGame(protocol);
  const world = game.server.spawn(World, ({ chunks, ledgers, grids }) => {
    chunks.set("0,0", chunkOf(size));
    ledgers.set("bank", stockOf(size >> 3));
    grids.push({ rows: rowsOf(size >> 7) });
  });
  const [seat] = Array.from({ length: playerCount }, (_, n) => game.connect({ latencyMs: 20 * n }));
  game.settle();
  return { game, world, ...seat!, copy: copyIn(seat!.client, world)! };
}

afterEach(() => void vi.restoreAllMocks());

describe("a write to a large value in an item", () => {
  test.each<[string, (world: World) => unknown]>([
    ["a Uint8Array", ({ chunks }) => chunks.edit("0,0", ({ tiles }) => tiles[9001]!++)],
    ["a Uint16Array", ({ chunks }) => chunks.edit("0,0", ({ heights }) => heights[9001]!++)],
    ["a record", ({ chunks }) => chunks.edit("0,0", ({ stock }) => stock.key1001!++)],
    ["a name beside them", ({ chunks }) => chunks.edit("0,0", (chunk) => (chunk.name = "cave"))],
    ["a record that is the item", ({ ledgers }) => ledgers.edit("bank", (stock) => stock.key1001!++)],
    ["an array of arrays", ({ grids }) => grids.edit(0, ({ rows }) => rows[70]![70]!++)],
    ["a Uint8Array, without edit()", ({ chunks }) => chunks.get("0,0")!.tiles[9001]!++],
  ])("codes about that element on both sides, in %s", (_, write) => {
    const { game, world, client, link } = start(16_384);
    const calls = [vi.spyOn(BitWriter.prototype, "writeBits"), vi.spyOn(BitReader.prototype, "readBits")];
    const cost = (action: () => unknown) => {
      for (const spy of calls) spy.mockClear();
      const sent = link.bytesToClient;
      action();
      game.step(SECOND + 5);
      return [link.bytesToClient - sent, ...calls.map(({ mock }) => mock.calls.length)];
    };
    game.step(3 * SECOND);
    const [bytes, writes, reads] = cost(() => write(world));
    expect(bytes).toBeLessThan(40);
    // The smallest of these values takes 4,096 calls to code whole.
    expect(Math.max(writes!, reads!)).toBeLessThan(500);
    expect(settledDifferences(game, client)).toEqual([]);
  });

  test.each<[string, (world: World, chunk: Chunk) => unknown]>([
    ["edit", ({ chunks }) => chunks.edit("0,0", ({ tiles }) => tiles[9]!++)],
    ["set", ({ chunks }, chunk) => (chunk.tiles[9]!++, chunks.set("0,0", chunk))],
  ])("is compared once by %s, however many players there are", (_, write) => {
    const { world } = start(2048, 3);
    const chunk = world.chunks.get("0,0")!;
    const read = vi.fn(() => 200);
    Object.defineProperty(chunk.stock, "key200", { get: read });
    write(world, chunk);
    expect(read).toHaveBeenCalledTimes(1);
  });

  test("goes into the client's own objects, and touches one page of them", () => {
    const { game, world, copy } = start(8192);
    const chunk = copy.chunks.get("0,0")!;
    const { tiles, heights, stock } = chunk;
    const puts = vi.fn();
    for (const key of Object.keys(stock)) {
      let count = stock[key];
      Object.defineProperty(stock, key, { get: () => count, set: (value) => puts((count = value)) });
    }
    const fills = vi.spyOn(tiles, "set");
    world.chunks.edit("0,0", (each) => (each.tiles[5000] = each.heights[5000] = each.stock.key700 = 77));
    game.settle();
    expect([chunk.tiles === tiles, chunk.heights === heights, chunk.stock === stock]).toEqual([true, true, true]);
    expect([tiles[5000], heights[5000], stock.key700, fills.mock.calls.length]).toEqual([77, 77, 77, 1]);
    expect(puts.mock.calls.length).toBeLessThanOrEqual(128);
  });

  test("gives onChange the old item, and undoes what the page has written", () => {
    const { game, world, client, copy } = start(2048);
    const heard: unknown[] = [];
    copy.chunks.onChange((now, _, old) => heard.push([old.tiles[0], now.tiles[0], old.heights[0], now.heights[0]]));
    for (const value of [1, 2]) {
      Object.assign(copy.chunks.get("0,0")!.stock, { key3: 9, stray: 1 });
      copy.chunks.get("0,0")!.tiles[7000] = 99;
      world.chunks.edit("0,0", ({ tiles, heights }) => (tiles[0] = heights[0] = value));
      expect(settledDifferences(game, client)).toEqual([]);
    }
    expect(heard).toEqual([
      [0, 1, 0, 1],
      [1, 2, 1, 2],
    ]);
  });

  test("warns of an element that does not fit, also without edit()", () => {
    const { game, world } = start(2048);
    const warnings = warningsOf(game.server);
    world.chunks.get("0,0")!.stock.key9 = -1;
    game.step(2 * SECOND);
    expect(warnings).toHaveLength(1);
  });
});

test("items follow random edits that make their parts large, small, new and absent", () => {
  const random = new Random(1);
  const { game, world, client, copy } = start(1024);
  const { ledgers, grids } = world;
  const bank = copy.ledgers.get("bank");
  const edits = [
    () => ledgers.set("bank", stockOf(random.pick([2, 60, 300]))),
    () => ledgers.edit("bank", (stock) => (stock[`key${random.below(400)}`] = random.below(999))),
    () => ledgers.edit("bank", (stock) => delete stock[`key${random.below(400)}`]),
    () => grids.edit(0, (grid) => (grid.rows = rowsOf(random.pick([2, 20])))),
    () => grids.edit(0, ({ rows }) => (random.pick(rows)[1] = random.below(256))),
    () => grids.edit(0, (grid) => (grid.mask = random.pick([undefined, new Uint8Array(random.pick([3, 2000]))]))),
    () => grids.edit(0, ({ mask }) => mask?.fill(random.below(256), 1, 3)),
    () => (grids.length < 3 ? grids.push({ rows: rowsOf(20) }) : grids.reverse()),
  ];
  for (let round = 0; round < 80; round++) {
    for (let left = random.between(1, 4); left > 0; left--) random.pick(edits)();
    expect(settledDifferences(game, client)).toEqual([]);
    expect(copy.ledgers.get("bank")).toBe(bank);
  }
});
