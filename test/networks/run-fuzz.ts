/** npm run fuzz -- [--seeds 1000] [--first 1] */
import { parseArgs } from "node:util";
import { generateFixture } from "./generate-fixture.js";

const { values } = parseArgs({
  options: { seeds: { type: "string", default: "1000" }, first: { type: "string", default: "1" } },
});
const [seeds, first] = [Number(values.seeds), Number(values.first)];
if (!Number.isInteger(first) || !(seeds >= 1))
  throw new Error("--first must be a whole number, and --seeds at least 1.");

await generateFixture();
const { fuzz } = await import("./fuzzing.js");
let damaged = 0;
let failures = 0;
for (let seed = first; seed < first + seeds; seed++) {
  for (const target of ["server", "client"] as const) {
    try {
      damaged += (await fuzz(target, seed)).damaged;
    } catch (error) {
      failures++;
      console.error(`The ${target} failed. Repeat it with: npm run fuzz -- --first ${seed} --seeds 1`);
      for (let each = error; each instanceof Error; each = each.cause) console.error(each.stack);
    }
  }
  if (seed % 100 === 0) console.log(`Seed ${seed}: ${damaged} damaged messages so far.`);
}
console.log(`${seeds} seeds, ${damaged} damaged messages, ${failures} failures.`);
process.exitCode = failures > 0 ? 1 : 0;
