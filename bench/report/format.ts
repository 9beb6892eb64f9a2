export interface Table {
  readonly title: string;
  /** The first row is the header. */
  readonly rows: readonly (readonly string[])[];
  /** How many columns, from the left, hold names. The rest are aligned to the right. */
  readonly nameColumns: number;
}

export function table(title: string, rows: Table["rows"], nameColumns: number = 1): Table {
  return { title, rows, nameColumns };
}

/** Three significant digits, or all the digits of a larger number. */
export function figure(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString("en-US") : value.toPrecision(3);
}

export function ratio(value: number): string {
  return value < 0.995 ? `1/${Number((1 / value).toPrecision(3))}` : `${Number(value.toPrecision(3))}×`;
}

export function formatTable({ title, rows, nameColumns }: Table, markdown: boolean): string {
  const widths = rows[0]!.map((_, column) => Math.max(3, ...rows.map((row) => row[column]!.length)));
  const pad = (cell: string, column: number): string =>
    column < nameColumns ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  const rule = widths.map((width, column) => "-".repeat(width - 1) + (markdown && column >= nameColumns ? ":" : "-"));
  const lines = rows.toSpliced(1, 0, rule).map((row) => row.map(pad));
  if (markdown) return [`### ${title}`, "", ...lines.map((cells) => `| ${cells.join(" | ")} |`)].join("\n");
  return [title, ...lines.map((cells) => cells.join("  ").trimEnd())].join("\n");
}
