/** npm run soak -- [--minutes 60] [--clients 200] [--seed 1] */
import { parseArgs } from "node:util";
import generateFixtures from "../generate-fixtures.js";

/** Each ends with a comparison of every client with the server, and a measurement of the heap. */
const ROUNDS = 12;
/** Queues and pools reach their working size in this share of the run. */
const WARM_UP = 0.25;
const MAX_GROWTH = 0.05;
/** A player stays for about five minutes, so a shorter run is still warming up when it is measured. */
const MIN_MINUTES_TO_JUDGE_HEAP = 20;

const option = (value: string) => ({ type: "string", default: value }) as const;
const { values } = parseArgs({ options: { minutes: option("60"), clients: option("200"), seed: option("1") } });
const [minutes, clients, seed] = [Number(values.minutes), Number(values.clients), Number(values.seed)];
if (!(minutes >= 4 && clients >= 1)) throw new Error("--minutes must be at least 4, and --clients at least 1.");

function heapMegabytes() {
  // The buffers that one collection frees are only counted as free after the next.
  for (let i = 0; i < 2; i++) gc!();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 2 ** 20;
}

function mean(samples: number[]) {
  return samples.reduce((sum, sample) => sum + sample) / samples.length;
}

process.env.FIXTURES ??= "hostile";
await generateFixtures();
const { Soak } = await import("./soak.js");
const soak = new Soak(clients, seed);
const heaps: number[] = [];
for (let round = 1; round <= ROUNDS; round++) {
  await soak.play((60 * minutes) / ROUNDS);
  soak.check();
  heaps.push(heapMegabytes());
  const minute = ((round * minutes) / ROUNDS).toFixed(1);
  const seconds = (process.cpuUsage().user / 1e6).toFixed(0);
  console.log(`Minute ${minute}: heap ${heaps.at(-1)!.toFixed(1)} MB, ${soak.summary}, ${seconds} s of CPU`);
}
const steady = heaps.slice(Math.ceil(heaps.length * WARM_UP));
const third = Math.floor(steady.length / 3);
const growth = mean(steady.slice(-third)) / mean(steady.slice(0, third)) - 1;
console.log(`No client diverged. After warming up, the heap changed by ${(100 * growth).toFixed(1)}%.`);
if (minutes < MIN_MINUTES_TO_JUDGE_HEAP)
  console.log(`The heap is judged from ${MIN_MINUTES_TO_JUDGE_HEAP} minutes up.`);
else if (growth > MAX_GROWTH) throw new Error(`The heap may grow by ${100 * MAX_GROWTH}% at most.`);
