import { type Table, figure } from "../report/format.js";
import { DELAY_MS } from "./scenarios.js";
import type { LinkFigures } from "./suite.js";

export function linksTable(links: readonly LinkFigures[]): Table {
  const rows = links.map((figures) => [
    figures.scenario.name,
    figures.scenario.units.toLocaleString("en-US"),
    figure(figures.statesPerSecond),
    `${(100 * figures.reliableShare).toFixed(1)}%`,
    ...[figures.medianAge, figures.p99Age, figures.joinAge].map((age) => age.toFixed(2)),
    String(figures.transportChanges),
    String(figures.furtherBaselines),
  ]);
  const ages = ["Median", "p99", "Worst on joining"];
  const header = [
    "Link",
    "Units",
    "States a second",
    "On the WebSocket",
    ...ages,
    "Transport changes",
    "Further baselines",
  ];
  const title = `The picture's age in seconds, ${links[0]?.scenario.tunnel ? "through a tunnel" : "on real sockets"} with ${DELAY_MS} ms each way`;
  return { title, rows: [header, ...rows], nameColumns: 1 };
}
