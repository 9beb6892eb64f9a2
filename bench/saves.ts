/** How long `saveWorld` holds the tick, beside `JSON.stringify` of its result. It fails if a target is missed. */
import { saveWorld } from "netgen/saves";
import { createServer } from "../generated/index.js";
import { Bolt } from "../schema/bolt.js";
import { Fighter } from "../schema/fighter.js";

const MAX_RATIO = 2;
/** Ten times the entities may take this many times as long, which allows for caches and the collector. */
const MAX_GROWTH = 20;

/** The mean, so that the pauses of the collector count. */
function measure(type: new () => Fighter | Bolt, count: number, rounds: number): { saveMs: number; textMs: number } {
  const server = createServer({ seed: 1 });
  for (let i = 0; i < count; i++) {
    server.spawn(type, (entity) => Object.assign(entity, { x: server.random() * 10, y: server.random() * 10 }));
  }
  let [saveMs, textMs] = [0, 0];
  for (let round = -2; round < rounds; round++) {
    const start = performance.now();
    const save = saveWorld(server);
    const saved = performance.now();
    JSON.stringify(save);
    if (round < 0) continue;
    saveMs += (saved - start) / rounds;
    textMs += (performance.now() - saved) / rounds;
  }
  return { saveMs, textMs };
}

for (const type of [Bolt, Fighter]) {
  const [small, large] = [measure(type, 10_000, 15), measure(type, 100_000, 3)];
  const [ratio, growth] = [small.saveMs / small.textMs, large.saveMs / small.saveMs];
  console.log(
    `${type.name}: 10,000 in ${small.saveMs.toFixed(1)} ms, ${ratio.toFixed(2)} of JSON.stringify. ` +
      `100,000 take ${growth.toFixed(1)} times as long, ${(large.saveMs / large.textMs).toFixed(2)} of JSON.stringify.`,
  );
  if (ratio > MAX_RATIO || growth > MAX_GROWTH) process.exitCode = 1;
}
