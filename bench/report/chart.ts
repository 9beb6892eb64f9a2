import { ENCODER_BYTES, ENCODER_TIME } from "../encoder/part.js";
import { WHOLE_CPU, WHOLE_DOWN } from "../whole/part.js";
import { TRACE_CREDIT } from "../workloads/trace.js";
import { INVALID, type Table, recordsOf } from "./format.js";

const WIDTH = 900;
const LABEL_WIDTH = 210;
const PANEL_WIDTH = 340;
const BAR_WIDTH = 215;
const BAR_HEIGHT = 11;
const ROW_HEIGHT = 34;
const TOP = 40;
const HEADING_HEIGHT = 36;
const LINE_HEIGHT = 15;
// The chart brings its own background, so it reads the same on light and dark pages.
const COLOURS = { paper: "#ffffff", ink: "#1f2328", faint: "#59636e", netgen: "#0969da", colyseus: "#afb8c1" };
/** The titles of the tables in the left and the right panel. */
const SECTIONS = [
  [WHOLE_DOWN, WHOLE_CPU],
  [ENCODER_BYTES, ENCODER_TIME],
] as const;

const NOTES = [
  "Medians. Shorter is better. Each pair of bars has its own scale.",
  "A whole server's figures are for each player and tick, but on tables for each player and second.",
];

type Row = Record<string, string>;

/**
 * A pair of bars for each valid row that both panels have, or null if there is none. Each pair has its own scale, since
 * the workloads differ a thousandfold.
 */
export function drawChart(tables: readonly Table[]): string | null {
  const parts: string[] = [];
  const notes = [...NOTES];
  let y = TOP;
  for (const titles of SECTIONS) {
    const [left, right] = titles.map((title) => recordsOf(tables, title));
    const rows = left!.filter((row) => !row.Workload!.includes(INVALID));
    if (rows.length === 0) continue;
    parts.push(...titles.map((title, panel) => text(panelX(panel), y + 24, title, 'font-size="12" font-weight="600"')));
    y += HEADING_HEIGHT;
    for (const row of rows) {
      const beside = right!.find((each) => nameOf(each) === nameOf(row))!;
      parts.push(text(16, y + 16, nameOf(row)), ...drawPair(row, panelX(0), y), ...drawPair(beside, panelX(1), y));
      if (row.Workload === "trace" && notes.length === NOTES.length) notes.push(...wrap(TRACE_CREDIT));
      y += ROW_HEIGHT;
    }
  }
  if (parts.length === 0) return null;
  const height = y + 12 + notes.length * LINE_HEIGHT;
  const all = [
    "<title>Bytes and server time of netgen and Colyseus</title>",
    `<rect width="${WIDTH}" height="${height}" rx="8" fill="${COLOURS.paper}"/>`,
    bar(LABEL_WIDTH, 17, BAR_HEIGHT, COLOURS.netgen),
    text(LABEL_WIDTH + 17, 27, "netgen"),
    bar(LABEL_WIDTH + 80, 17, BAR_HEIGHT, COLOURS.colyseus),
    text(LABEL_WIDTH + 97, 27, "Colyseus, quantized, always on a stream"),
    ...parts,
    ...notes.map((note, line) => text(16, y + 12 + line * LINE_HEIGHT, note, `font-size="11" fill="${COLOURS.faint}"`)),
  ];
  const size = `width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"`;
  const style = `font-family="system-ui, sans-serif" font-size="13" fill="${COLOURS.ink}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size} ${style}>\n${all.join("\n")}\n</svg>\n`;
}

function panelX(panel: number): number {
  return LABEL_WIDTH + panel * PANEL_WIDTH;
}

function nameOf(row: Row): string {
  return `${row.Workload}, ${row.Link}`;
}

function drawPair(row: Row, x: number, y: number): string[] {
  const [netgen, colyseus, ratio] = [row.netgen, row.Colyseus, row.Ratio].map((cell) => cell!.split(" ")[0]!);
  const lengths = [netgen!, colyseus!].map((cell) => Number(cell.replaceAll(",", "")));
  return [`${netgen} (${ratio}×)`, colyseus!].flatMap((label, line) => {
    const width = (BAR_WIDTH * lengths[line]!) / Math.max(...lengths);
    const top = y + line * (BAR_HEIGHT + 2);
    const colour = line === 0 ? COLOURS.netgen : COLOURS.colyseus;
    return [bar(x, top, width, colour), text(x + width + 5, top + BAR_HEIGHT - 1, label, 'font-size="11"')];
  });
}

function bar(x: number, y: number, width: number, colour: string): string {
  return `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT}" fill="${colour}"/>`;
}

function text(x: number, y: number, content: string, attributes: string = ""): string {
  return `<text x="${x.toFixed(1)}" y="${y}"${attributes && ` ${attributes}`}>${escape(content)}</text>`;
}

function wrap(note: string): string[] {
  return note.match(/\S.{0,135}(?=\s|$)/g) ?? [];
}

function escape(content: string): string {
  return content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
