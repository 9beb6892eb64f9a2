import type { Capacity } from "../jobs.js";
import { linksTable } from "../links/report.js";
import type { Comparison, Results } from "../suite.js";
import { type Table, figure, formatTable, ratio } from "./format.js";
import { type Metric, type Verdict, judgeAll, judgeGrowth, judgeRatio, judgeValueCost } from "./targets.js";

export function formatReport(results: Results, markdown: boolean): string {
  const { machine, peer, rounds, quick, credit } = results;
  const verdicts = judgeAll(results);
  const missed = verdicts.filter(({ met }) => !met).map(({ name }) => name);
  const length = quick ? "A quick run, so its times are rough" : `Medians over ${rounds} rounds`;
  return [
    `netgen beside quantized ${peer}, on ${machine}. ${length}. Decoded state was checked.`,
    ...tablesOf(results).map((table) => formatTable(table, markdown)),
    verdicts.length > 0 && `Targets met: ${verdicts.length - missed.length} of ${verdicts.length}.`,
    missed.length > 0 && `Missed: ${missed.join(", ")}.`,
    credit,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function tablesOf(results: Results): Table[] {
  const { comparisons, frame, heap, growth, valueCost, capacity, links } = results;
  const decoded = comparisons.filter(({ workload }) => workload !== "join");
  const tables = [
    comparisonTable("Bytes for each player and tick (join: once)", comparisons, "bytes"),
    comparisonTable("Server time, ms a tick (join: once)", comparisons, "tickMs", {
      "netgen p99": ({ netgen }) => figure(netgen.p99TickMs),
      "Colyseus p99": ({ colyseus }) => figure(colyseus.p99TickMs),
      "netgen acks, between ticks": ({ netgen }) => (netgen.ackMs > 0 ? figure(netgen.ackMs) : ""),
    }),
    comparisonTable("Client decoding, ms a tick", decoded, "decodeMs"),
    valueCost &&
      table(`Jerky: the dearest of ${figure(valueCost.values)} changed values`, [
        ["Compared with", "Extra bits", "Target"],
        ["The bare width of its type", String(valueCost.overWidth), target(judgeValueCost(valueCost), String)],
      ]),
    frame &&
      table("Prediction and lag compensation, with 1,000 remote entities", [
        ["Work", "ms"],
        [
          `A frame: one state, ${Number(frame.replayedTicks.toFixed(1))} replayed ticks, all views`,
          figure(frame.frameMs),
        ],
        ["The same, 99th percentile", figure(frame.p99FrameMs)],
        ["A rewind of all, and putting them back", figure(frame.rewindMs)],
      ]),
    heap &&
      table("Server heap on aoi, bytes", [
        ["For each", "netgen", "Colyseus"],
        ["Entity", figure(heap.netgen.perEntity), figure(heap.colyseus.perEntity)],
        ["Player", figure(heap.netgen.perPlayer), figure(heap.colyseus.perPlayer)],
      ]),
    links && linksTable(links),
    growth && growthTable(growth),
    capacity && capacityTable(capacity),
  ];
  return tables.filter((each): each is Table => each !== undefined && each.rows.length > 1);
}

function table(title: string, rows: Table["rows"], nameColumns: number = 1): Table {
  return { title, rows, nameColumns };
}

function target({ limit, met }: Verdict, format: (limit: number) => string = ratio): string {
  return limit === null ? "" : `${format(limit)} ${met ? "met" : "MISSED"}`;
}

function comparisonTable(
  title: string,
  comparisons: readonly Comparison[],
  metric: Metric,
  extras: Record<string, (comparison: Comparison) => string> = {},
): Table {
  const rows = comparisons.map((comparison) => {
    const { workload, link, netgen, colyseus } = comparison;
    const verdict = judgeRatio(comparison, metric);
    const cells = [figure(netgen[metric]), figure(colyseus[metric]), ratio(verdict.value), target(verdict)];
    return [workload, link, ...cells, ...Object.values(extras).map((cell) => cell(comparison))];
  });
  const header = ["Workload", "Link", "netgen", "Colyseus", "Ratio", "Target", ...Object.keys(extras)];
  return table(title, [header, ...rows], 2);
}

function growthTable(growth: NonNullable<Results["growth"]>): Table {
  const row = (name: string, metric: "tickMs" | "heapBytes", unit: number): string[] => {
    const verdict = judgeGrowth(growth, metric);
    const sizes = [growth.small, growth.large].map((size) => figure(size[metric] / unit));
    return [name, ...sizes, ratio(verdict.value), target(verdict)];
  };
  return table("Growth: aoi at ten times the units, players and area", [
    ["Cost", "aoi", "Ten times", "Ratio", "Target"],
    row("Server time, ms a tick", "tickMs", 1),
    row("Heap, MB", "heapBytes", 1e6),
  ]);
}

function capacityTable({ best, trials }: Capacity): Table {
  const percent = (share: number): string => `${Math.round(100 * share)}%`;
  const rows = trials
    .toSorted((a, b) => a.clients - b.clients)
    .map((trial) => [
      String(trial.clients),
      trial.held ? "yes" : "no",
      percent(trial.delivered),
      figure(trial.p99FinishMs),
      percent(trial.serverCpu),
      percent(trial.loadCpu),
    ]);
  const header = ["Clients", "Held", "Fewest states", "p99 ms from due to sent", "Server CPU", "Load CPU"];
  return table(`WebSocket clients held at 30 Hz on aoi: ${best?.clients ?? "none of these"}`, [header, ...rows], 0);
}
