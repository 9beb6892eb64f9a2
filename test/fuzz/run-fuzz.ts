/** npm run fuzz -- [--seeds 1000] [--first 1] [--only games|schemas|releases|decoders] */
import { parseArgs } from "node:util";
import generateFixtures from "../generate-fixtures.js";

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "1000" },
    first: { type: "string", default: "1" },
    only: { type: "string" },
  },
});
const [count, first] = [Number(values.seeds), Number(values.first)];
if (!Number.isInteger(first) || first < 0 || !Number.isInteger(count) || count < 1)
  throw new Error("--first must be a whole number from 0, and --seeds one from 1.");
if (values.only !== undefined && !["games", "schemas", "releases", "decoders"].includes(values.only))
  throw new Error(`--only must be games, schemas, releases or decoders, not ${values.only}.`);
const seeds = Array.from({ length: count }, (_, index) => first + index);

process.env.FIXTURES ??= "games,hostile";
await generateFixtures();
if ((values.only ?? "games") === "games") await playGames();
if ((values.only ?? "schemas") === "schemas") await playRandomSchemas();
if ((values.only ?? "releases") === "releases") await playReleases();
if ((values.only ?? "decoders") === "decoders") await damageMessages();

async function playGames() {
  const { Counts } = await import("../model/counts.js");
  const { RandomGame } = await import("../model/random-game.js");
  const { playTwins } = await import("../model/twins.js");
  const counts = new Counts();
  let failures = 0;
  for (const seed of seeds) {
    try {
      const disagreements = await new RandomGame(seed, { counts }).play();
      if (disagreements.length === 0 && seed % 7 === 0) disagreements.push(...(await playTwins(seed, { counts })));
      if (disagreements.length > 0) throw disagreements.slice(0, 3).join("\n");
    } catch (error) {
      failures++;
      fail("A game disagreed with the model", "games", seed, error);
    }
    if (seed % 100 === 0) console.log(`Seed ${seed}: ${counts.of("checked: frames")} frames so far.`);
  }
  console.log(`${counts}\n${count} games, ${failures} disagreed with the model.`);
}

async function playRandomSchemas() {
  const { playRandomWrites } = await import("../plain/random/play.js");
  const { randomSchema } = await import("../plain/random/schema.js");
  const schemas = new Map<number, Awaited<ReturnType<typeof randomSchema>>>();
  let compared = 0;
  let failures = 0;
  for (const seed of seeds) {
    try {
      // Twenty games share a schema, since generating one takes seconds.
      const schemaSeed = Math.ceil(seed / 20);
      if (!schemas.has(schemaSeed)) schemas.set(schemaSeed, await randomSchema(schemaSeed, 16));
      const result = await playRandomWrites(schemas.get(schemaSeed)!, seed);
      compared += result.compared;
      if (result.faults.length > 0) throw result.faults.slice(0, 3).join("\n");
    } catch (error) {
      failures++;
      fail("A client of a random schema held a wrong value", "schemas", seed, error);
    }
  }
  console.log(`${count} games of ${schemas.size} random schemas, ${compared} values compared, ${failures} failures.`);
}

async function playReleases() {
  const { Counts } = await import("../model/counts.js");
  const { playAcross } = await import("../releases/random/play.js");
  const { randomReleases } = await import("../releases/random/releases.js");
  const counts = new Counts();
  let failures = 0;
  for (let start = 0; start < count; start += 20) {
    for (const pair of await randomReleases(seeds.slice(start, start + 20))) {
      try {
        await playAcross(pair, counts);
      } catch (error) {
        failures++;
        fail("A client of another release disagreed with the oracle", "releases", pair.seed, error);
        if (count === 1)
          console.error([...pair.releases.map(({ source }) => source), pair.changes.join("\n")].join("\n\n"));
      }
      if (pair.seed % 100 === 0) console.log(`Seed ${pair.seed}: ${counts.of("checked: field")} fields so far.`);
    }
  }
  console.log(`${counts}\n${count} pairs of releases, ${failures} disagreed with the oracle.`);
}

async function damageMessages() {
  const { fuzz } = await import("./fuzzing.js");
  let damaged = 0;
  let failures = 0;
  for (const seed of seeds) {
    for (const target of ["server", "client"] as const) {
      try {
        damaged += (await fuzz(target, seed)).damaged;
      } catch (error) {
        failures++;
        fail(`The ${target} failed`, "decoders", seed, error);
      }
    }
    if (seed % 100 === 0) console.log(`Seed ${seed}: ${damaged} damaged messages so far.`);
  }
  console.log(`${count} seeds, ${damaged} damaged messages, ${failures} failures.`);
}

function fail(what: string, part: string, seed: number, error: unknown) {
  process.exitCode = 1;
  console.error(`${what}. Repeat it with: npm run fuzz -- --only ${part} --first ${seed} --seeds 1`);
  console.error(error);
}
