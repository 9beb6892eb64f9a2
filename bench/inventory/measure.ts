import { isDeepStrictEqual } from "node:util";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { Rows } from "../../runtime/store/rows.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { protocol } from "../generated/inventory/index.js";
import { Hero, type Item } from "../schema/inventory/hero.js";
import { mean } from "../statistics.js";
import { colyseusInventories } from "./colyseus.js";
import { type Audience, Edits, type Inventories, PLAYERS, type Sword } from "./edits.js";
import type { InventoryFigures } from "./figures.js";
import { netgenInventories } from "./netgen.js";

/** Multiples of 6, since every sixth state carries clock feedback. */
const CYCLE_TICKS = 6;
const EDIT_TICKS = 30;
const WARM_UP_PASSES = 300;
const PASSES = 100;

const AS_GIVEN = { item: (item: Item) => item, gem: <T>(gem: T) => gem };

function run(side: Inventories, ticks: number): number {
  let bytes = 0;
  for (let left = ticks; left > 0; left--) bytes += side.tick();
  return bytes;
}

function check(side: Inventories, expected: readonly Item[][]): void {
  const decoded = side.decoded();
  const wrong = expected.findIndex((bag, index) => !isDeepStrictEqual(decoded[index], bag));
  if (wrong < 0 && decoded.length === expected.length) return;
  throw new Error(`Of ${decoded.length} bags, number ${wrong} was decoded as ${JSON.stringify(decoded[wrong])}.`);
}

/** For each player and tick, with the headers of messages. */
function editBytes(side: Inventories, audience: Audience): number {
  const expected = { ...AS_GIVEN, bags: side.bags.map((): Item[] => []) };
  const [edits, sameEdits] = [new Edits(), new Edits()];
  edits.fill(side);
  sameEdits.fill(expected);
  run(side, CYCLE_TICKS);
  let bytes = 0;
  for (let left = EDIT_TICKS; left > 0; left--) {
    edits.editEach(side);
    sameEdits.editEach(expected);
    bytes += side.tick();
  }
  check(
    side,
    expected.bags.map((bag, index) => (audience === "all" || index === 0 ? bag : [])),
  );
  return bytes / EDIT_TICKS / PLAYERS;
}

const NUMBER_EDITS: Readonly<Record<string, (sword: Sword) => unknown>> = {
  "A u16 of an item": (sword) => (sword.durability ^= 0xffff),
  "A u8 in a nested list": (sword) => (sword.gems.at(-1)!.power ^= 0xff),
  "A `number` that is a whole number below 2^28": (sword) => (sword.weight = 2 ** 28 - 1 - sword.weight),
  "A `number` with a full mantissa": (sword) => (sword.weight = Math.sqrt(sword.weight + 0.3)),
};

/** The most that one edit adds to what a player who sees all bags is sent, for bags from the first to the last. */
function oneNumberBytes(): Record<string, number> {
  const side = netgenInventories("all");
  new Edits().fill(side);
  run(side, 2 * CYCLE_TICKS);
  const idle = run(side, CYCLE_TICKS);
  const costOf = (edit: (sword: Sword) => unknown, player: number): number => {
    edit(side.bags[player]!.findLast((item) => item.kind === "sword")!);
    return (run(side, CYCLE_TICKS) - idle) / PLAYERS;
  };
  const costs = Object.entries(NUMBER_EDITS).map(([name, edit]): [string, number] => [
    name,
    Math.max(...[0, PLAYERS / 2, PLAYERS - 1].map((player) => costOf(edit, player))),
  ]);
  check(side, side.bags);
  return Object.fromEntries(costs);
}

/** What the heap has grown by, and what the collector has taken from it meanwhile. */
function allocatedBy(work: () => void): number {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  work();
  const grown = getHeapStatistics().used_heap_size - before;
  return profiler
    .stop()
    .statistics.reduce(
      (sum, each) => sum + each.beforeGC.heapStatistics.usedHeapSize - each.afterGC.heapStatistics.usedHeapSize,
      grown,
    );
}

function idleCost(rounds: number): InventoryFigures["idle"] {
  const heroes = Array.from({ length: PLAYERS }, () => new Hero());
  const bags = heroes.map(({ bag }) => bag);
  const edits = new Edits();
  edits.fill({ ...AS_GIVEN, bags });
  for (let left = EDIT_TICKS; left > 0; left--) edits.editEach({ ...AS_GIVEN, bags });
  const { codec } = protocol.entities.find(({ name }) => name === "Hero")!;
  const rows = new Rows();
  const spare = rows.allocate(codec.size);
  codec.fillDefaults(rows, spare);
  const known = heroes.map((hero) => {
    const row = rows.allocate(codec.size);
    codec.capture(hero, rows, spare, row, SILENT_GUARD);
    return row;
  });
  const compare = (): void => {
    for (let i = 0; i < heroes.length; i++) {
      if (codec.capture(heroes[i]!, rows, known[i]!, spare, SILENT_GUARD)) throw new Error("An idle bag has changed.");
    }
  };
  const repeat = (passes: number) => (): void => {
    for (let left = passes; left > 0; left--) compare();
  };
  const timeOf = (work: () => unknown): number => {
    const start = performance.now();
    work();
    return performance.now() - start;
  };
  repeat(WARM_UP_PASSES)();
  const timeRound = (work: () => unknown): number => mean(Array.from({ length: PASSES }, () => timeOf(work)));
  const times = Array.from({ length: rounds }, () => [compare, () => JSON.stringify(bags)].map(timeRound));
  const allocated = (passes: number): number => Math.min(...[0, 1, 2].map(() => allocatedBy(repeat(passes))));
  return {
    compareMs: times.map(([ms]) => ms!),
    stringifyMs: times.map(([, ms]) => ms!),
    // Reading the heap's size allocates too.
    allocatedBytes: Math.max(0, allocated(PASSES) - allocated(0)) / PASSES,
  };
}

export function measureInventory(rounds: number): InventoryFigures {
  const bytes = (audience: Audience): InventoryFigures["bytes"][Audience] => ({
    netgen: editBytes(netgenInventories(audience), audience),
    colyseus: editBytes(colyseusInventories(audience), audience),
  });
  return { idle: idleCost(rounds), oneNumber: oneNumberBytes(), bytes: { all: bytes("all"), owner: bytes("owner") } };
}
