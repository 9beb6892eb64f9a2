/** npm run fuzz:saves -- [--seeds 1000] [--first 1]. Each seed runs without moves, and then with them. */
import { parseArgs } from "node:util";
import generateFixtures from "../../generate-fixtures.js";
import { Counts } from "../../model/counts.js";

const { values } = parseArgs({
  options: { seeds: { type: "string", default: "1000" }, first: { type: "string", default: "1" } },
});
const [count, first] = [Number(values.seeds), Number(values.first)];
if (![count, first].every((value) => Number.isInteger(value) && value > 0))
  throw new Error("--first and --seeds must be whole numbers from 1.");

process.env.FIXTURES ??= "bank-1,bank-2";
await generateFixtures();
const { Story } = await import("./story.js");
const counts = new Counts();
let failures = 0;
for (let seed = first; seed < first + count; seed++) {
  const faults = [...(await new Story(seed, counts).play()), ...(await new Story(seed, counts, true).play())];
  if (faults.length === 0) continue;
  failures++;
  console.error(`${faults.slice(0, 3).join("\n")}\nRepeat it with: npm run fuzz:saves -- --first ${seed} --seeds 1`);
}
console.log(`${counts}\n${count} seeds, ${failures} disagreed with the ledger.`);
process.exitCode = failures > 0 ? 1 : 0;
