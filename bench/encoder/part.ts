/** The parts that are jobs of `entries/netgen.ts` and `entries/colyseus.ts`. */
import type { TickSamples } from "../jobs.js";
import { type Plan, jobOf } from "../plan.js";
import { type Table, figure, invalidMark, ratio, spread, spreadOfRatios, table } from "../report/format.js";
import { runJob } from "../run-job.js";
import { mean, percentile, repeat, takeTurns } from "../statistics.js";
import type { LinkKind, WorkloadName } from "../workloads/definitions.js";

export const COMPARED = ["arena", "owned", "sparse", "asleep", "aoi", "join", "jerky", "trace"] as const;
export const ENCODER_BYTES = "Without sockets: bytes for each player and tick";
export const ENCODER_TIME = "Without sockets: server time, ms a tick";

/** One round. Times are means, so that they count the collector, and all work that comes only every few ticks. */
export interface Figures {
  /** For each player and tick. */
  readonly bytes: number;
  /** With the reading of the acks that came before the tick. */
  readonly tickMs: number;
  readonly p99TickMs: number;
  readonly decodeMs: number;
}

type Entrant = readonly [side: string, workload: WorkloadName, link: LinkKind];

export function summarize({ bytes, tickMs, ackMs, decodeMs }: TickSamples): Figures {
  const ticks = tickMs.map((ms, tick) => ms + (ackMs[tick] ?? 0));
  return { bytes, tickMs: mean(ticks), p99TickMs: percentile(ticks, 0.99), decodeMs: mean(decodeMs) };
}

/** A baseline goes on the reliable channel of either link. */
export function linksOf(workload: WorkloadName): LinkKind[] {
  return workload === "join" ? ["stream"] : ["stream", "datagram"];
}

/** Returns a function for each entrant, which gives one figure of all its rounds. */
async function race(plan: Plan, entrants: readonly Entrant[]): Promise<((key: keyof Figures) => number[])[]> {
  const outcomes = await takeTurns(plan.rounds, entrants, async ([side, workload, link]) =>
    summarize(await runJob(side, jobOf(plan, "ticks", workload, link))),
  );
  return outcomes.map((rounds) => (key) => rounds.map((round) => round[key]));
}

/** Colyseus needs a reliable link, so both of a workload's rows hold its figures for a stream. */
export async function compareEncoders(plan: Plan, workload: WorkloadName): Promise<Table[]> {
  const links = linksOf(workload);
  const entrants = links.map((link): Entrant => ["netgen", workload, link]);
  const [theirs, ...ours] = await race(plan, [["colyseus", workload, "stream"], ...entrants]);
  const tableOf = (title: string, cellsOf: (link: number) => string[], ...extras: string[]): Table => {
    const rows = links.map((link, index) => [workload, link, ...cellsOf(index)]);
    return table(title, [["Workload", "Link", "netgen", "Colyseus", "Ratio", ...extras], ...rows], 2);
  };
  const bytes = (link: number): string[] => {
    const [netgen, colyseus] = [mean(ours[link]!("bytes")), mean(theirs!("bytes"))];
    return [figure(netgen), figure(colyseus), ratio(netgen / colyseus)];
  };
  const times = (link: number, key: keyof Figures): string[] => {
    const [netgen, colyseus] = [ours[link]!(key), theirs!(key)];
    return [spread(netgen), spread(colyseus), spreadOfRatios(netgen, colyseus)];
  };
  const tables = [
    tableOf(ENCODER_BYTES, bytes),
    tableOf(ENCODER_TIME, (link) => [...times(link, "tickMs"), times(link, "p99TickMs")[2]!], "Ratio at p99"),
  ];
  if (workload !== "join") tables.push(tableOf("Client decoding, ms a tick", (link) => times(link, "decodeMs")));
  if (workload === "jerky") tables.push(await measureValueCost(plan));
  return tables;
}

async function measureValueCost(plan: Plan): Promise<Table> {
  const { values, overWidth } = await runJob("netgen", jobOf(plan, "valueCost", "jerky"));
  return table("The dearest changed value", [
    ["Workload", "Values", "Most bits beyond the width of the type"],
    ["jerky", figure(values), String(overWidth)],
  ]);
}

export async function measureInputs(plan: Plan): Promise<Table[]> {
  const costs = await runJob("netgen", jobOf(plan, "inputs", "arena"));
  const rows = costs.map((cost) => [cost.hasViews ? "yes" : "no", cost.link, figure(cost.held), figure(cost.changing)]);
  const header = ["Lag compensated", "Link", "Held input", "Changing input"];
  return [table("Bytes that a client sends in a tick", [header, ...rows], 2)];
}

export async function measureFrame(plan: Plan): Promise<Table[]> {
  const rounds = await repeat(plan.rounds, () => runJob("netgen", jobOf(plan, "frame", "arena")));
  const replayed = Number(rounds[0]!.replayedTicks.toFixed(1));
  return [
    table("Prediction and lag compensation", [
      ["With 1,000 remote entities", "ms"],
      [`A frame: one state, ${replayed} replayed ticks, all views`, spread(rounds.map(({ frameMs }) => mean(frameMs)))],
      ["The same, 99th percentile", spread(rounds.map(({ frameMs }) => percentile(frameMs, 0.99)))],
      ["One `withLagCompensation` on the server", spread(rounds.map(({ rewindMs }) => mean(rewindMs)))],
    ]),
  ];
}

export async function measureHeap(plan: Plan): Promise<Table[]> {
  const job = jobOf(plan, "heap", "aoi");
  const [netgen, colyseus] = await Promise.all([runJob("netgen", job), runJob("colyseus", job)]);
  return [
    table("Server heap", [
      ["Bytes on aoi, for each", "netgen", "Colyseus"],
      ["Entity", figure(netgen.perEntity), figure(colyseus.perEntity)],
      ["Player", figure(netgen.perPlayer), figure(colyseus.perPlayer)],
    ]),
  ];
}

export async function measureGrowth(plan: Plan): Promise<Table[]> {
  const workloads = ["aoi", "growth"] as const;
  const entrants = workloads.map((workload): Entrant => ["netgen", workload, "stream"]);
  const [smallMs, largeMs] = (await race(plan, entrants)).map((rounds) => rounds("tickMs"));
  const heaps = await Promise.all(workloads.map((workload) => runJob("netgen", jobOf(plan, "heap", workload))));
  const [smallMB, largeMB] = heaps.map(({ total }) => total / 1e6);
  return [
    table("Growth", [
      ["Cost", "aoi", "Ten times the units, players and area", "Ratio"],
      ["Server time, ms a tick", spread(smallMs!), spread(largeMs!), spreadOfRatios(largeMs!, smallMs!)],
      ["Heap, MB", figure(smallMB!), figure(largeMB!), ratio(largeMB! / smallMB!)],
    ]),
  ];
}

export async function measureCapacity(plan: Plan): Promise<Table[]> {
  const rounds = await repeat(plan.rounds, () => runJob("netgen", jobOf(plan, "capacity", "aoi")));
  const mark = rounds.every(({ best }) => best) ? "" : invalidMark("no trial held");
  const row = (name: string, key: "clients" | "p99FinishMs" | "serverCpu" | "loadCpu"): string[] => [
    name + mark,
    spread(rounds.map(({ best }) => best?.[key] ?? 0)),
  ];
  return [
    table("WebSocket clients held at 30 Hz on aoi", [
      ["In the largest trial that held", "Figure"],
      row("Clients", "clients"),
      row("From a tick being due to its last packet, ms at p99", "p99FinishMs"),
      row("The server's share of a core", "serverCpu"),
      row("The clients' share of a core", "loadCpu"),
    ]),
  ];
}
