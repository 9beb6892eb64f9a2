/** Runs netgen's side of each row by turns with another checkout's. */
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { COMPARED, linksOf, summarize } from "./encoder/part.js";
import type { Job, Outcomes } from "./jobs.js";
import { type Plan, jobOf } from "./plan.js";
import { BENCH, DIST, bundle, generateSchemas } from "./prepare.js";
import { type Table, spread, spreadOfRatios, table } from "./report/format.js";
import { runByTurns, runJob } from "./run-job.js";
import { mean, repeat } from "./statistics.js";
import { SHAPES, isWhole } from "./whole/contract.js";
import { programOf, raceWhole, validityOf } from "./whole/part.js";

/** Inside this checkout, so that the copy finds its packages. */
const COPY = join(BENCH, "../.scratch/against");
const BUILT = join(COPY, "dist");
const THEIRS = join(BUILT, "netgen");
const SOURCES = ["runtime", "generator", "bench", "package.json", "tsconfig.json"];
/** What measures. It is ours on both sides, so that only the runtime, the generator and `bench/sides/` differ. */
const MEASURING = ["jobs.ts", "measure", "workloads", "entries/stepped.ts"];
const NOT_SOURCES = ["node_modules", "dist", "generated"];

/** The figures are those of each round. */
type Row = readonly [name: string, ours: number[], theirs: number[]];

export function isComparable(part: string): boolean {
  return isWhole(part) || [...COMPARED, "frame", "heap", "growth"].includes(part);
}

export async function compareCheckouts(
  plan: Plan,
  parts: readonly string[],
  checkout: string,
  onPart: (part: string) => void,
): Promise<Table> {
  await buildCopy(checkout, parts);
  const lines: string[][] = [];
  for (const part of parts) {
    onPart(part);
    try {
      for (const [name, ours, theirs] of await rowsOf(plan, part))
        lines.push([name, spread(ours), spread(theirs), spreadOfRatios(ours, theirs)]);
    } catch (error) {
      // An older checkout may be unable to play a part, which must not cost the figures of the others.
      console.error(error);
      process.exitCode = 1;
      lines.push([part, "", "", "failed"]);
    }
  }
  return table(`This checkout beside ${checkout}`, [["Figure", "This", "Other", "Ratio"], ...lines]);
}

/** The other checkout is only read. */
async function buildCopy(checkout: string, parts: readonly string[]): Promise<void> {
  const missing = SOURCES.find((name) => !existsSync(join(checkout, name)));
  if (missing) throw new Error(`--against takes a checkout of netgen, but ${checkout} has no ${missing}.`);
  for (const name of SOURCES) replace(join(checkout, name), join(COPY, name));
  if (parts.some(isWhole)) {
    const ours = join(COPY, "our-bench");
    replace(BENCH, ours);
    await generateSchemas(ours, ["steered", "tables"]);
    await bundle(ours, ["whole/netgen", "whole/tables/netgen"], join(BUILT, "whole"));
  }
  if (parts.every(isWhole)) return;
  const theirs = join(COPY, "bench");
  await generateSchemas(theirs, readdirSync(join(theirs, "schema")));
  await bundle(theirs, ["entries/netgen"], BUILT);
  for (const name of MEASURING) cpSync(join(BENCH, name), join(theirs, name), { recursive: true });
  await bundle(theirs, ["entries/stepped"], BUILT);
}

/** Returns our rounds and theirs. Each round has the other go first. */
async function runBoth<Task extends "ticks" | "frame">(plan: Plan, job: Job<Task>): Promise<Outcomes[Task][][]> {
  const builds = [DIST, BUILT].map((folder) => join(folder, "stepped.js"));
  const rounds = await repeat(plan.rounds, async (round) =>
    round % 2 === 0 ? runByTurns(builds, job) : (await runByTurns(builds.toReversed(), job)).toReversed(),
  );
  return builds.map((_, side) => rounds.map((round) => round[side]!));
}

/** Generated code stays, since its stamp says whether it is still good. */
function replace(from: string, to: string): void {
  const stale = existsSync(join(to, "generated")) ? readdirSync(to).filter((name) => name !== "generated") : [""];
  for (const name of stale) rmSync(join(to, name), { recursive: true, force: true });
  const isSource = (path: string): boolean =>
    !NOT_SOURCES.includes(basename(path)) || path !== join(from, basename(path));
  cpSync(from, to, { recursive: true, filter: isSource });
}

function rowOf<Round>(name: string, [ours, theirs]: Round[][], figureOf: (round: Round) => number): Row {
  return [name, ours!.map(figureOf), theirs!.map(figureOf)];
}

async function rowsOf(plan: Plan, part: string): Promise<Row[]> {
  if (isWhole(part)) {
    const { unit, webrtc } = SHAPES[part];
    const both = await raceWhole(plan, part, [programOf(part, "netgen"), programOf(part, "netgen", BUILT)]);
    const name = (what: string): string => `${part}: ${what} a player and ${unit}${validityOf(both)}`;
    const cpu = rowOf(name("µs"), both, (round) => round.microseconds);
    if (webrtc) return [cpu];
    return [
      cpu,
      rowOf(name("bytes down"), both, (round) => round.bytesDown),
      rowOf(name("bytes up"), both, (round) => round.bytesUp),
    ];
  }
  if (part === "frame") {
    const both = await runBoth(plan, jobOf(plan, part, "arena"));
    return [
      rowOf("frame: client ms", both, (round) => mean(round.frameMs)),
      rowOf("frame: rewind ms", both, (round) => mean(round.rewindMs)),
    ];
  }
  if (part === "heap") {
    const job = jobOf(plan, part, "aoi");
    const both = [[await runJob("netgen", job)], [await runJob(THEIRS, job)]];
    return [
      rowOf("heap: bytes an entity", both, (heap) => heap.perEntity),
      rowOf("heap: bytes a player", both, (heap) => heap.perPlayer),
    ];
  }
  const workload = COMPARED.find((name) => name === part) ?? "growth";
  const rows: Row[] = [];
  for (const link of linksOf(workload)) {
    const both = (await runBoth(plan, jobOf(plan, "ticks", workload, link))).map((rounds) => rounds.map(summarize));
    rows.push(rowOf(`${part}, ${link}: bytes`, both, (round) => round.bytes));
    rows.push(rowOf(`${part}, ${link}: server ms`, both, (round) => round.tickMs));
    if (part !== "join") rows.push(rowOf(`${part}, ${link}: client ms`, both, (round) => round.decodeMs));
  }
  return rows;
}
