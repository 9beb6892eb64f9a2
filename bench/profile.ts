import { readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { basename, join, relative } from "node:path";
import { summarize } from "./encoder/part.js";
import type { Phase } from "./jobs.js";
import { type Plan, jobOf } from "./plan.js";
import { DIST } from "./prepare.js";
import { runJob } from "./run-job.js";
import { mean } from "./statistics.js";
import { SHAPES, type ShapeName, WHOLE, isWhole } from "./whole/contract.js";
import { programOf } from "./whole/part.js";
import { runWhole } from "./whole/run.js";
import { type LinkKind, WORKLOADS, type WorkloadName } from "./workloads/definitions.js";

const FUNCTIONS_SHOWN = 25;

export interface Subject {
  readonly name: WorkloadName | ShapeName | "frame";
  readonly link: LinkKind;
  readonly phase: Phase;
}

/** Reads a workload with any of `:datagram` and `:client` after it. */
export function parseSubject(text: string): Subject {
  const [name = "", ...words] = text.split(":");
  const known = [...WHOLE, ...Object.keys(WORKLOADS), "frame"];
  if (!known.includes(name) || words.some((word) => word !== "datagram" && word !== "client")) {
    throw new Error(`--profile takes one of ${known.join(", ")}, and after it any of :datagram and :client.`);
  }
  if (isWhole(name) && words.length > 0) throw new Error(`--profile ${name} takes no :datagram or :client.`);
  const link = words.includes("datagram") ? "datagram" : "stream";
  return { name: name as Subject["name"], link, phase: words.includes("client") ? "client" : "server" };
}

/** Runs netgen alone under the CPU profiler, and returns a summary. */
export async function runProfile(plan: Plan, subject: Subject, nodeFlags: readonly string[]): Promise<string> {
  const { name, link, phase } = subject;
  const profile = { phase, file: join(DIST, `${name}-${link}-${phase}.cpuprofile`) };
  let figures: object;
  if (isWhole(name)) {
    const options = { scale: plan.scale, profile: { file: profile.file, nodeFlags } };
    figures = await runWhole(programOf(name, "netgen"), SHAPES[name], options);
  } else if (name === "frame") {
    const samples = await runJob("netgen", { ...jobOf(plan, "frame", "arena"), profile }, nodeFlags);
    figures = { frameMs: mean(samples.frameMs), rewindMs: mean(samples.rewindMs) };
  } else {
    figures = summarize(await runJob("netgen", { ...jobOf(plan, "ticks", name, link), profile }, nodeFlags));
  }
  const line = Object.entries(figures).map(([key, value]: [string, number]) => `${key} ${Number(value.toFixed(3))}`);
  return [line.join(", "), "", ...hottest(profile.file), "", `Written to ${relative(".", profile.file)}`].join("\n");
}

function hottest(file: string): string[] {
  const { nodes } = JSON.parse(readFileSync(file, "utf8")) as Profiler.Profile;
  const hits = new Map<string, number>();
  let total = 0;
  for (const { callFrame, hitCount = 0 } of nodes) {
    if (callFrame.functionName === "(idle)") continue;
    const place = callFrame.url ? `  ${basename(callFrame.url)}:${callFrame.lineNumber + 1}` : "";
    const key = (callFrame.functionName || "(anonymous)") + place;
    hits.set(key, (hits.get(key) ?? 0) + hitCount);
    total += hitCount;
  }
  const ranked = [...hits].sort((a, b) => b[1] - a[1]).slice(0, FUNCTIONS_SHOWN);
  return ranked.map(([key, count]) => `${((100 * count) / total).toFixed(1).padStart(5)}%  ${key}`);
}
