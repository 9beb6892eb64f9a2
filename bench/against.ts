/** Runs netgen's side of each row by turns with another checkout's. */
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { BENCH, bundle, generateSchemas } from "./prepare.js";
import { type Table, figure, table } from "./report/format.js";
import { runJob } from "./run-job.js";
import { takeTurns } from "./statistics.js";
import { COMPARED, type Part, type Plan, isWhole, jobOf, linksOf, race, summarizeFrames } from "./suite.js";
import { programOf, raceWhole } from "./whole/suite.js";

/** Inside this checkout, so that the copy finds its packages. */
const COPY = join(BENCH, "../.scratch/against");
const BUILT = join(COPY, "dist");
const THEIRS = join(BUILT, "netgen");
const SOURCES = ["runtime", "generator", "bench", "package.json", "tsconfig.json"];
const NOT_SOURCES = ["node_modules", "dist", "generated"];

type Row = readonly [name: string, ours: number, theirs: number];

export async function compareCheckouts(plan: Plan, checkout: string, onPart: (part: Part) => void): Promise<Table> {
  await buildCopy(checkout, plan.parts);
  const rows: Row[] = [];
  for (const part of plan.parts) {
    onPart(part);
    rows.push(...(await rowsOf(plan, part)));
  }
  const lines = rows.map(([name, ours, theirs]) => [name, figure(ours), figure(theirs), (ours / theirs).toFixed(2)]);
  return table(`This checkout beside ${checkout}`, [["Figure", "This", "Other", "Ratio"], ...lines]);
}

/**
 * The other checkout is only read. Rows without sockets reach into the runtime, so they come from its own benchmark.
 * The whole-server rows come from ours, built on its runtime and its generator.
 */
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
    const rounds = await takeTurns(plan.rounds, ["netgen", THEIRS], (side) => runJob(side, jobOf(plan, part, "arena")));
    const [ours, theirs] = rounds.map(summarizeFrames);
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
    const [ours, theirs] = await race(plan, [
      ["netgen", workload!, link],
      [THEIRS, workload!, link],
    ]);
    rows.push([`${part}, ${link}: bytes`, ours!.bytes, theirs!.bytes]);
    rows.push([`${part}, ${link}: server ms`, ours!.tickMs, theirs!.tickMs]);
    if (part !== "join") rows.push([`${part}, ${link}: client ms`, ours!.decodeMs, theirs!.decodeMs]);
  }
  return rows;
}
