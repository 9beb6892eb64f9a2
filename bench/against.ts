/** Runs netgen's side of each row by turns with another checkout's. */
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Job, Outcomes } from "./jobs.js";
import { BENCH, DIST, bundle, generateSchemas } from "./prepare.js";
import { type Table, figure, table } from "./report/format.js";
import { runByTurns, runJob } from "./run-job.js";
import { COMPARED, type Part, type Plan, isWhole, jobOf, linksOf, summarize, summarizeFrames } from "./suite.js";
import { programOf, raceWhole } from "./whole/suite.js";

/** Inside this checkout, so that the copy finds its packages. */
const COPY = join(BENCH, "../.scratch/against");
const BUILT = join(COPY, "dist");
const THEIRS = join(BUILT, "netgen");
const SOURCES = ["runtime", "generator", "bench", "package.json", "tsconfig.json"];
/** What measures. It is ours on both sides, so that only the runtime, the generator and `bench/sides/` differ. */
const MEASURING = ["jobs.ts", "measure", "workloads", "entries/stepped.ts"];
const NOT_SOURCES = ["node_modules", "dist", "generated"];

type Row = readonly [name: string, ours: number, theirs: number];

export async function compareCheckouts(plan: Plan, checkout: string, onPart: (part: Part) => void): Promise<Table> {
  await buildCopy(checkout, plan.parts);
  const lines: string[][] = [];
  for (const part of plan.parts) {
    onPart(part);
    try {
      for (const [name, ours, theirs] of await rowsOf(plan, part))
        lines.push([name, figure(ours), figure(theirs), (ours / theirs).toFixed(2)]);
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
async function buildCopy(checkout: string, parts: readonly Part[]): Promise<void> {
  const missing = SOURCES.find((name) => !existsSync(join(checkout, name)));
  if (missing) throw new Error(`--against takes a checkout of netgen, but ${checkout} has no ${missing}.`);
  for (const name of SOURCES) replace(join(checkout, name), join(COPY, name));
  if (parts.some(isWhole)) {
    const ours = join(COPY, "our-bench");
    replace(BENCH, ours);
    await generateSchemas(ours, ["steered"]);
    await bundle(ours, ["whole/netgen"], join(BUILT, "whole"));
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
  const rounds: Outcomes[Task][][] = [];
  while (rounds.length < plan.rounds) {
    if (rounds.length % 2 === 0) rounds.push(await runByTurns(builds, job));
    else rounds.push((await runByTurns(builds.toReversed(), job)).toReversed());
  }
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

/** The parts that time nothing, and the search for capacity, give no rows. */
async function rowsOf(plan: Plan, part: Part): Promise<Row[]> {
  if (isWhole(part)) {
    const [ours, theirs] = await raceWhole(plan, part, [programOf("netgen"), join(BUILT, "whole/netgen.js")]);
    return [[`${part}: µs a player and tick`, ours!.microseconds, theirs!.microseconds]];
  }
  if (part === "frame") {
    const [ours, theirs] = (await runBoth(plan, jobOf(plan, part, "arena"))).map(summarizeFrames);
    return [
      ["frame: client ms", ours!.frameMs, theirs!.frameMs],
      ["frame: rewind ms", ours!.rewindMs, theirs!.rewindMs],
    ];
  }
  if (part === "heap") {
    const job = jobOf(plan, part, "aoi");
    const [ours, theirs] = [await runJob("netgen", job), await runJob(THEIRS, job)];
    return [
      ["heap: bytes an entity", ours.perEntity, theirs.perEntity],
      ["heap: bytes a player", ours.perPlayer, theirs.perPlayer],
    ];
  }
  const workload = part === "growth" ? part : COMPARED.find((name) => name === part);
  const rows: Row[] = [];
  for (const link of workload ? linksOf(workload) : []) {
    const both = await runBoth(plan, jobOf(plan, "ticks", workload!, link));
    const [ours, theirs] = both.map((rounds) => summarize(workload!, rounds));
    rows.push([`${part}, ${link}: bytes`, ours!.bytes, theirs!.bytes]);
    rows.push([`${part}, ${link}: server ms`, ours!.tickMs, theirs!.tickMs]);
    if (part !== "join") rows.push([`${part}, ${link}: client ms`, ours!.decodeMs, theirs!.decodeMs]);
  }
  return rows;
}
