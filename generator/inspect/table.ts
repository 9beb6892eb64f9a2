import { type Item, type Report, bitsOf } from "./report.js";

type Row = readonly string[];

function decimal(value: number, digits: number): string {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

function share(part: number, whole: number): string {
  return whole === 0 ? "" : `${decimal((100 * part) / whole, 1)}%`;
}

/** The first `textColumns` are aligned left, and the numbers after them right. */
function align(rows: readonly Row[], textColumns: number): string {
  const widths = rows[0]!.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]!.length), 0));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

function summary(report: Report): string {
  const { playerId, seconds, tickRate, sendEvery, formatVersion, wireVersion, schemaHash, isComplete } = report;
  const who = playerId === null ? "A spectator" : `Player ${playerId}`;
  const rate = Number((tickRate / sendEvery).toFixed(2));
  return (
    `${who}, ${decimal(seconds, 1)} s at ${rate} states a second${isComplete ? "" : ", cut short"}\n` +
    `Schema ${schemaHash}, format ${formatVersion}, wire version ${wireVersion}`
  );
}

function deltaTable({ deltas, seconds }: Report): string {
  const row = (name: string, bits: number, kind: string = "", count: number | null = null): Row => [
    name,
    kind,
    count === null ? "" : decimal(count, 0),
    decimal(bits / 8, 1),
    seconds === 0 ? "" : decimal(bits / 8 / seconds, 1),
    share(bits, deltas.bits),
  ];
  const group = (name: string, items: readonly Item[]): Row[] =>
    items.length === 0
      ? []
      : [row(name, bitsOf(items)), ...items.map((item) => row(`  ${item.name}`, item.bits, item.kind, item.count))];
  return align(
    [
      ["DELTAS", "KIND", "COUNT", "BYTES", "BYTES/S", "SHARE"],
      ...deltas.classes.flatMap(({ name, items }) => group(name, items)),
      ...group("(framing)", deltas.framing),
      ...(deltas.unmeasuredBits > 0 ? [row("(not measured)", deltas.unmeasuredBits)] : []),
      row("Total", deltas.bits, "", deltas.count),
    ],
    2,
  );
}

function fileTable({ file }: Report): string {
  const row = (name: string, bytes: number): Row => [name, decimal(bytes, 0), share(bytes, file.total)];
  return align(
    [
      ["FILE", "BYTES", "SHARE"],
      row("What a player would receive", file.baseline + file.deltas),
      row("  first baseline", file.baseline),
      row("  deltas", file.deltas),
      row("Keyframes, for seeking", file.keyframes),
      row("Header, checksums and costs", file.container),
      ...(file.cutOff > 0 ? [row("Cut off", file.cutOff)] : []),
      row("Total", file.total),
    ],
    1,
  );
}

export function formatReport(report: Report): string {
  return [summary(report), deltaTable(report), fileTable(report)].join("\n\n");
}
