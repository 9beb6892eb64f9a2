/** Puts the figures into the manual. They are also kept as data, so that one part can be taken again alone. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { PARTS } from "../parts.js";
import { BENCH } from "../prepare.js";
import { drawChart } from "./chart.js";
import { type Table, joinTables, markdownOf, table } from "./format.js";
import { headlineOf } from "./headline.js";

const RECORD = join(BENCH, "published.json");
const PAGES = ["../docs/performance.md", "../README.md"].map((page) => join(BENCH, page));
const CHART = join(BENCH, "../docs/images/performance.svg");
const SLOT = /<!-- bench: (.+?) -->[^]*?<!-- \/bench -->/g;

/** What one part has measured, and how. */
export interface Report {
  readonly machine: string;
  readonly peer: string;
  readonly rounds: number;
  readonly tables: readonly Table[];
}

/** Returns the titles of the part's tables that no page has a place for. */
export async function publish(part: string, report: Report): Promise<string[]> {
  const before = existsSync(RECORD) ? (JSON.parse(readFileSync(RECORD, "utf8")) as Record<string, Report>) : {};
  const kept = { ...before, [part]: report };
  const reports = Object.keys(PARTS).flatMap((name): [string, Report][] => (kept[name] ? [[name, kept[name]]] : []));
  await writeFormatted(RECORD, JSON.stringify(Object.fromEntries(reports)));
  const measured = joinTables(reports.flatMap(([, { tables }]) => tables));
  const tables = [...measured, headlineOf(measured), machinesOf(reports)];
  const placed = new Set<string>();
  for (const page of PAGES) {
    const text = readFileSync(page, "utf8").replace(SLOT, (slot, title: string) => {
      const found = tables.find((each) => each.title === title);
      placed.add(title);
      return found && found.rows.length > 1
        ? `<!-- bench: ${title} -->\n\n${markdownOf(found)}\n\n<!-- /bench -->`
        : slot;
    });
    await writeFormatted(page, text);
  }
  const chart = drawChart(measured);
  if (chart) writeFileSync(CHART, chart);
  return report.tables.map(({ title }) => title).filter((title) => !placed.has(title));
}

/** One row, unless the parts were not all taken in the same way. */
function machinesOf(reports: readonly [string, Report][]): Table {
  const groups = new Map<string, string[]>();
  for (const [name, { machine, peer, rounds }] of reports) {
    const key = [machine, peer, rounds].join("\n");
    groups.set(key, [...(groups.get(key) ?? []), name]);
  }
  const rows = [...groups].map(([key, names]) => [groups.size === 1 ? "All" : names.join(", "), ...key.split("\n")]);
  return table("Machine", [["Parts", "Machine", "Peer", "Rounds"], ...rows], 3);
}

async function writeFormatted(filepath: string, text: string): Promise<void> {
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}
