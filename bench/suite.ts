import { availableParallelism, cpus, totalmem } from "node:os";
import type {
  Capacity,
  FrameSamples,
  Heap,
  InputCost,
  Job,
  Outcomes,
  SideName,
  TickSamples,
  ValueCost,
} from "./jobs.js";
import { LINK_SCENARIOS, TUNNEL_SCENARIOS } from "./links/scenarios.js";
import { type LinkFigures, measureLinks } from "./links/suite.js";
import { measureSizes } from "./measure/sizes.js";
import { installedVersion } from "./prepare.js";
import { runJob } from "./run-job.js";
import { mean, percentile, takeTurns, typical } from "./statistics.js";
import { type WholeRow, compareWhole } from "./whole/suite.js";
import type { LinkKind, WorkloadName } from "./workloads/definitions.js";
import { TRACE_CREDIT } from "./workloads/trace.js";

export const COMPARED = ["arena", "owned", "sparse", "asleep", "aoi", "join", "jerky", "trace"] as const;
export const SLOW_PARTS = ["growth", "capacity"] as const;
export const WHOLE = ["rooms", "webrtc", "crowd", "slowcrowd"] as const;
export const PARTS = [
  ...WHOLE,
  ...COMPARED,
  "inventory",
  "inputs",
  "frame",
  "heap",
  "links",
  "tunnel",
  "size",
  ...SLOW_PARTS,
] as const;
export type Part = (typeof PARTS)[number];

const JOINS_IN_A_BLOCK = 4;

export interface Plan {
  readonly parts: readonly Part[];
  readonly rounds: number;
  readonly scale: number;
  readonly trace: string | undefined;
}

export interface Figures {
  /** For each player and tick. */
  readonly bytes: number;
  /** With the reading of the acks that came before the tick. */
  readonly tickMs: number;
  readonly p99TickMs: number;
  readonly decodeMs: number;
}

/** Colyseus needs a reliable link, so both of a workload's rows hold its figures for a stream. */
export interface Comparison extends Readonly<Record<SideName, Figures>> {
  readonly workload: WorkloadName;
  readonly link: LinkKind;
}

export interface Results {
  readonly machine: string;
  readonly peer: string;
  readonly rounds: number;
  readonly quick: boolean;
  readonly comparisons: Comparison[];
  readonly whole: WholeRow[];
  inventory?: Outcomes["inventory"];
  inputs?: InputCost[];
  sizes?: Record<string, number>;
  credit?: string;
  valueCost?: ValueCost;
  frame?: { frameMs: number; p99FrameMs: number; replayedTicks: number; rewindMs: number };
  heap?: Record<SideName, Heap>;
  growth?: Record<"small" | "large", { tickMs: number; heapBytes: number }>;
  capacity?: Capacity;
  links?: LinkFigures[];
  tunnel?: LinkFigures[];
}

type Entrant = readonly [side: string, workload: WorkloadName, link: LinkKind];

export async function runSuite(plan: Plan, onPart: (part: Part) => void): Promise<Results> {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const results: Results = {
    machine: `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${memory}, Node ${process.versions.node}`,
    peer: `@colyseus/schema ${installedVersion("@colyseus/schema")}`,
    rounds: plan.rounds,
    quick: plan.scale < 1,
    comparisons: [],
    whole: [],
  };
  for (const part of plan.parts) {
    onPart(part);
    if (isWhole(part)) results.whole.push(await compareWhole(plan, part));
    else if (part === "inventory") results.inventory = await runJob(part, jobOf(plan, part, "arena"));
    else if (part === "inputs") results.inputs = await runJob("netgen", jobOf(plan, "inputs", "arena"));
    else if (part === "size") results.sizes = await measureSizes();
    else if (part === "frame") results.frame = await measureFrame(plan);
    else if (part === "heap") results.heap = await measureHeap(plan);
    else if (part === "links") results.links = await measureLinks(LINK_SCENARIOS, plan.rounds, plan.scale);
    else if (part === "tunnel") results.tunnel = await measureLinks(TUNNEL_SCENARIOS, plan.rounds, plan.scale);
    else if (part === "growth") results.growth = await measureGrowth(plan);
    else if (part === "capacity") results.capacity = await runJob("netgen", jobOf(plan, "capacity", "aoi"));
    else results.comparisons.push(...(await compare(plan, part)));
    if (part === "jerky") results.valueCost = await runJob("netgen", jobOf(plan, "valueCost", part));
    if (part === "trace") results.credit = TRACE_CREDIT;
  }
  return results;
}

export function isWhole(name: string): name is (typeof WHOLE)[number] {
  return WHOLE.some((each) => each === name);
}

export function jobOf<Task extends keyof Outcomes>(
  { scale, trace }: Plan,
  task: Task,
  workload: WorkloadName,
  link: LinkKind = "stream",
): Job<Task> {
  return { task, workload, link, scale, trace };
}

export function summarize(workload: WorkloadName, rounds: readonly TickSamples[]): Figures {
  const ticks = rounds.map(({ tickMs, ackMs }) => tickMs.map((ms, tick) => ms + (ackMs[tick] ?? 0)));
  return {
    bytes: mean(rounds.map((round) => round.bytes)),
    tickMs: workload === "join" ? typical(ticks, JOINS_IN_A_BLOCK) : typical(ticks),
    p99TickMs: percentile(ticks.flat(), 0.99),
    decodeMs: typical(rounds.map((round) => round.decodeMs)),
  };
}

async function race(plan: Plan, entrants: readonly Entrant[]): Promise<Figures[]> {
  const samples = await takeTurns(plan.rounds, entrants, ([side, workload, link]) =>
    runJob(side, jobOf(plan, "ticks", workload, link)),
  );
  return entrants.map(([, workload], index) => summarize(workload, samples[index]!));
}

/** A baseline goes on the reliable channel of either link. */
export function linksOf(workload: WorkloadName): LinkKind[] {
  return workload === "join" ? ["stream"] : ["stream", "datagram"];
}

async function compare(plan: Plan, workload: WorkloadName): Promise<Comparison[]> {
  const links = linksOf(workload);
  const ours = links.map((link): Entrant => ["netgen", workload, link]);
  const [colyseus, ...figures] = await race(plan, [["colyseus", workload, "stream"], ...ours]);
  return links.map((link, index) => ({ workload, link, netgen: figures[index]!, colyseus: colyseus! }));
}

async function measureFrame(plan: Plan): Promise<NonNullable<Results["frame"]>> {
  const [rounds] = await takeTurns(plan.rounds, ["netgen"], (side) => runJob(side, jobOf(plan, "frame", "arena")));
  return summarizeFrames(rounds!);
}

export function summarizeFrames(rounds: readonly FrameSamples[]): NonNullable<Results["frame"]> {
  const frames = rounds.map((round) => round.frameMs);
  return {
    frameMs: typical(frames),
    p99FrameMs: percentile(frames.flat(), 0.99),
    replayedTicks: rounds[0]!.replayedTicks,
    rewindMs: typical(rounds.map((round) => round.rewindMs)),
  };
}

async function measureHeap(plan: Plan): Promise<Record<SideName, Heap>> {
  const job = jobOf(plan, "heap", "aoi");
  return { netgen: await runJob("netgen", job), colyseus: await runJob("colyseus", job) };
}

async function measureGrowth(plan: Plan): Promise<NonNullable<Results["growth"]>> {
  const heapOf = async (workload: WorkloadName): Promise<number> =>
    (await runJob("netgen", jobOf(plan, "heap", workload))).total;
  const [small, large] = await race(plan, [
    ["netgen", "aoi", "stream"],
    ["netgen", "growth", "stream"],
  ]);
  return {
    small: { tickMs: small!.tickMs, heapBytes: await heapOf("aoi") },
    large: { tickMs: large!.tickMs, heapBytes: await heapOf("growth") },
  };
}
