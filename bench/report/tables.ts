import type { Capacity, InputCost } from "../jobs.js";
import { inventoryTables } from "../inventory/figures.js";
import { linksTable } from "../links/report.js";
import type { Comparison, Figures, Results } from "../suite.js";
import { wholeTables } from "../whole/suite.js";
import { type Table, figure, formatTable, ratio, table } from "./format.js";

export function formatReport(results: Results, markdown: boolean): string {
  const { machine, peer, rounds, quick, credit } = results;
  const length = quick ? "A quick run, so its times are rough" : `Medians over up to ${rounds} rounds`;
  return [
    `netgen beside quantized ${peer}, on ${machine}. ${length}. Decoded state was checked.`,
    ...tablesOf(results).map((each) => formatTable(each, markdown)),
    credit,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function tablesOf(results: Results): Table[] {
  const { comparisons, frame, heap, growth, valueCost, capacity, whole, inputs, sizes, links, tunnel } = results;
  const decoded = comparisons.filter(({ workload }) => workload !== "join");
  const tables = [
    ...wholeTables(whole),
    inputs && inputTable(inputs),
    comparisonTable("Bytes for each player and tick (join: once)", comparisons, "bytes"),
    comparisonTable("Server time without sockets, ms a tick (join: once)", comparisons, "tickMs", {
      "netgen p99": ({ netgen }) => figure(netgen.p99TickMs),
      "Colyseus p99": ({ colyseus }) => figure(colyseus.p99TickMs),
    }),
    comparisonTable("Client decoding, ms a tick", decoded, "decodeMs"),
    valueCost &&
      table(`Jerky: the dearest of ${figure(valueCost.values)} changed values`, [
        ["Compared with", "Extra bits"],
        ["The bare width of its type", String(valueCost.overWidth)],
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
    ...(results.inventory ? inventoryTables(results.inventory) : []),
    links && linksTable(links),
    tunnel && linksTable(tunnel),
    growth && growthTable(growth),
    capacity && capacityTable(capacity),
    sizes &&
      table("Browser download", [
        ["Bundle", "kB"],
        ...Object.entries(sizes).map(([name, kB]) => [name, kB.toFixed(1)]),
      ]),
  ];
  return tables.filter((each): each is Table => each !== undefined && each.rows.length > 1);
}

function inputTable(costs: readonly InputCost[]): Table {
  const rows = costs.map((cost) => [cost.hasViews ? "yes" : "no", cost.link, figure(cost.held), figure(cost.changing)]);
  const header = ["Lag compensated", "Link", "Held input", "Changing input"];
  return table("Bytes that a client sends in a tick", [header, ...rows], 2);
}

function comparisonTable(
  title: string,
  comparisons: readonly Comparison[],
  metric: keyof Figures,
  extras: Record<string, (comparison: Comparison) => string> = {},
): Table {
  const rows = comparisons.map((comparison) => {
    const { workload, link, netgen, colyseus } = comparison;
    const cells = [figure(netgen[metric]), figure(colyseus[metric]), ratio(netgen[metric] / colyseus[metric])];
    return [workload, link, ...cells, ...Object.values(extras).map((cell) => cell(comparison))];
  });
  const header = ["Workload", "Link", "netgen", "Colyseus", "Ratio", ...Object.keys(extras)];
  return table(title, [header, ...rows], 2);
}

function growthTable(growth: NonNullable<Results["growth"]>): Table {
  const row = (name: string, metric: "tickMs" | "heapBytes", unit: number): string[] => {
    const sizes = [growth.small, growth.large].map((size) => figure(size[metric] / unit));
    return [name, ...sizes, ratio(growth.large[metric] / growth.small[metric])];
  };
  return table("Growth: aoi at ten times the units, players and area", [
    ["Cost", "aoi", "Ten times", "Ratio"],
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
