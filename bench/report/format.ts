import { median, ratiosOf } from "../statistics.js";

/** Follows the name of a row whose run did not do what its workload asks for. */
export const INVALID = " (NOT VALID";

export interface Table {
  readonly title: string;
  /** The first row is the header. */
  readonly rows: readonly (readonly string[])[];
  /** How many columns, from the left, hold names. The rest are aligned to the right. */
  readonly nameColumns: number;
  /** A sentence for each target that the figures miss. */
  readonly misses?: readonly string[];
}

export function table(title: string, rows: Table["rows"], nameColumns: number = 1): Table {
  return { title, rows, nameColumns };
}

/** Makes one table of all that have the same title. */
export function joinTables(tables: readonly Table[]): Table[] {
  const joined = new Map<string, Table>();
  for (const each of tables) {
    const first = joined.get(each.title);
    joined.set(each.title, first ? { ...first, rows: [...first.rows, ...each.rows.slice(1)] } : each);
  }
  return [...joined.values()];
}

/** The rows of the table with this title, each by the names of its columns. */
export function recordsOf(tables: readonly Table[], title: string): Record<string, string>[] {
  const [header = [], ...rows] = tables.find((each) => each.title === title)?.rows ?? [];
  return rows.map((row) => Object.fromEntries(header.map((name, column) => [name, row[column]!])));
}

export function invalidMark(reason: string): string {
  return `${INVALID}: ${reason})`;
}

/** Three significant digits, or all the digits of a larger number. */
export function figure(value: number): string {
  return value >= 99.95 ? Math.round(value).toLocaleString("en-US") : value.toPrecision(3);
}

export function ratio(value: number): string {
  return value >= 10 ? figure(value) : value >= 0.1 ? value.toFixed(2) : value.toPrecision(2);
}

/** The median of the rounds, and their range. */
export function spread(rounds: readonly number[], format: (value: number) => string = figure): string {
  const [least, most] = [Math.min(...rounds), Math.max(...rounds)].map((value) => format(value));
  return least === most ? least! : `${format(median(rounds))} (${least}–${most})`;
}

export function spreadOfRatios(ours: readonly number[], theirs: readonly number[]): string {
  return spread(ratiosOf(ours, theirs), ratio);
}

export function textOf({ title, rows, nameColumns }: Table): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const pad = (cell: string, column: number): string =>
    column < nameColumns ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  const rule = widths.map((width) => "-".repeat(width));
  return [title, ...rows.toSpliced(1, 0, rule).map((row) => row.map(pad).join("  ").trimEnd())].join("\n");
}

export function markdownOf({ rows, nameColumns }: Table): string {
  const rule = rows[0]!.map((_, column) => (column < nameColumns ? "---" : "--:"));
  return rows
    .toSpliced(1, 0, rule)
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}
