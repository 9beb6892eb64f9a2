/** How long `saveWorld` holds the tick, beside `JSON.stringify` of its result. It fails if a running world misses a target. */
import { join } from "node:path";
import type { Entity, Server } from "netgen";
import { formatDiagnostics, generate } from "netgen/generator";
import { loadWorld, saveWorld } from "netgen/saves";
import { createServer } from "../generated/index.js";
import { Bolt } from "../schema/bolt.js";
import { Fighter } from "../schema/fighter.js";
import { percentile } from "./statistics.js";

const MAX_RATIO = 2;
/** Ten times the entities may take this many times as long, which allows for caches and the collector. */
const MAX_GROWTH = 20;
const SAMPLES = 7;
/** One sample is the mean over this many entities in all, so that the pauses of the collector count. */
const ENTITIES_PER_SAMPLE = 100_000;

interface Workload {
  readonly name: string;
  world(count: number): Server;
}

function flat(type: new () => Entity): Workload {
  const world = (count: number): Server => {
    const server = createServer({ seed: 1 }) as unknown as Server;
    for (let i = 0; i < count; i++) {
      server.spawn(type, (entity) => Object.assign(entity, { x: server.random() * 10, y: server.random() * 10 }));
    }
    return server;
  };
  return { name: type.name, world };
}

async function inventories(): Promise<Workload[]> {
  const inBench = (path: string): string => join(import.meta.dirname, path);
  const folders = { schema: inBench("schema/inventory"), out: inBench("generated/inventory") };
  const { diagnostics } = generate({ ...folders, tsconfig: inBench("tsconfig.json") });
  if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
  const [game, { Hero }] = [await import("./generated/inventory/index.js"), await import("./schema/inventory/hero.js")];
  const world = (count: number, shares: boolean): Server => {
    const server = game.createServer({ seed: 1 });
    for (let i = 0; i < count; i++) {
      const { bag } = server.spawn(Hero);
      bag.push({
        kind: "sword",
        model: i % 99,
        durability: 80,
        weight: server.random(),
        gems: [{ colour: "red", power: 1 }],
      });
      for (const model of [1, 2]) bag.push({ kind: "potion", model, count: i % 9, effects: [3, 4] });
      if (shares) bag.push(bag[0]!);
    }
    return server as unknown as Server;
  };
  return [
    { name: "Hero with three items", world: (count) => world(count, false) },
    { name: "Hero with one of them in two places", world: (count) => world(count, true) },
  ];
}

interface Sample {
  readonly saveMs: number;
  readonly textMs: number;
}

function sample(server: Server, rounds: number): Sample {
  let [saveMs, textMs] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    const save = saveWorld(server);
    const saved = performance.now();
    JSON.stringify(save);
    saveMs += (saved - start) / rounds;
    textMs += (performance.now() - saved) / rounds;
  }
  return { saveMs, textMs };
}

function withRange(values: readonly number[], digits: number): string {
  const [least, median, most] = [0, 0.5, 1].map((share) => percentile(values, share).toFixed(digits));
  return `${median} (${least} to ${most})`;
}

function report(what: string, samples: readonly Sample[]): { ms: number; ratio: number } {
  const [times, ratios] = [samples.map(({ saveMs }) => saveMs), samples.map(({ saveMs, textMs }) => saveMs / textMs)];
  console.log(`${what}: ${withRange(times, 1)} ms, which is ${withRange(ratios, 2)} times JSON.stringify.`);
  return { ms: percentile(times, 0.5), ratio: percentile(ratios, 0.5) };
}

const repeat = (take: () => Sample): Sample[] => Array.from({ length: SAMPLES }, take);

console.log(`Medians of ${SAMPLES} samples, with their ranges.`);
for (const { name, world } of [flat(Bolt), flat(Fighter), ...(await inventories())]) {
  // Such a save meets all objects for the first time. A game pays that once, and only if it builds them all at once.
  report(
    `${name}, 10,000, first save of a new world`,
    repeat(() => sample(world(10_000), 1)),
  );
  const saved = saveWorld(world(10_000));
  const loaded = report(
    `${name}, 10,000, first save after a load`,
    repeat(() => {
      const server = world(0);
      loadWorld(server, saved);
      return sample(server, 1);
    }),
  );
  const [small, large] = [10_000, 100_000].map((count) => {
    const server = world(count);
    saveWorld(server);
    return report(
      `${name}, ${count.toLocaleString("en")}, later saves`,
      repeat(() => sample(server, ENTITIES_PER_SAMPLE / count)),
    );
  });
  const growth = large!.ms / small!.ms;
  console.log(`${name}: ten times as many take ${growth.toFixed(1)} times as long.`);
  if (Math.max(loaded.ratio, small!.ratio) <= MAX_RATIO && growth <= MAX_GROWTH) continue;
  console.error(`${name} misses a target.`);
  process.exitCode = 1;
}
