/** How long `saveWorld` holds the tick, beside `JSON.stringify` of its result. It fails if a target is missed. */
import type { Entity, Server } from "netgen";
import { saveWorld } from "netgen/saves";
import { createServer } from "../generated/index.js";
import { Bolt } from "../schema/bolt.js";
import { Fighter } from "../schema/fighter.js";

const MAX_RATIO = 2;
/** Ten times the entities may take this many times as long, which allows for caches and the collector. */
const MAX_GROWTH = 20;
const SAMPLES = 7;
/** One sample is the mean over this many entities in all, so that the pauses of the collector count. */
const ENTITIES_PER_SAMPLE = 100_000;

interface Sample {
  readonly saveMs: number;
  readonly textMs: number;
}

function measure(type: new () => Entity, count: number): Sample[] {
  const server = createServer({ seed: 1 }) as unknown as Server;
  for (let i = 0; i < count; i++) {
    server.spawn(type, (entity) => Object.assign(entity, { x: server.random() * 10, y: server.random() * 10 }));
  }
  const rounds = ENTITIES_PER_SAMPLE / count;
  const sample = (): Sample => {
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
  };
  // The first warms up.
  return Array.from({ length: SAMPLES + 1 }, sample).slice(1);
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

function withRange(values: readonly number[], digits: number): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)];
  return `${middle.toFixed(digits)} (${least.toFixed(digits)} to ${most.toFixed(digits)})`;
}

console.log(`Medians of ${SAMPLES} samples, with their ranges.`);
for (const type of [Bolt, Fighter]) {
  const [small, large] = [10_000, 100_000].map((count) => {
    const samples = measure(type, count);
    const [times, ratios] = [samples.map(({ saveMs }) => saveMs), samples.map(({ saveMs, textMs }) => saveMs / textMs)];
    const what = `${count.toLocaleString("en")} of ${type.name}`;
    console.log(`${what}: ${withRange(times, 1)} ms, which is ${withRange(ratios, 2)} times JSON.stringify.`);
    return { ms: median(times), ratio: median(ratios) };
  });
  const growth = large!.ms / small!.ms;
  console.log(`Ten times as many take ${growth.toFixed(1)} times as long.`);
  if (small!.ratio > MAX_RATIO || growth > MAX_GROWTH) process.exitCode = 1;
}
