import type { Comparison, Figures, Results } from "../suite.js";
import { figure, ratio } from "./format.js";

const WIDTH = 900;
const LABEL_WIDTH = 150;
const PANEL_WIDTH = 370;
const BAR_WIDTH = 215;
const BAR_HEIGHT = 11;
const ROW_HEIGHT = 34;
const TOP = 78;
const LINE_HEIGHT = 15;
// The chart brings its own background, so it reads the same on light and dark pages.
const COLOURS = { paper: "#ffffff", ink: "#1f2328", faint: "#59636e", netgen: "#0969da", colyseus: "#afb8c1" };
const PANELS: readonly (readonly [keyof Figures, title: string, unit: string])[] = [
  ["bytes", "Bytes for each player and tick", "B"],
  ["tickMs", "Server time for each tick", "ms"],
];

/** A pair of bars for each workload and link. Each pair has its own scale, since the workloads differ a thousandfold. */
export function drawChart({ comparisons, peer, machine, credit }: Results): string {
  const notes = [`Shorter is better. Each pair of bars has its own scale. ${machine}.`, credit ?? ""].flatMap(wrap);
  const bottom = TOP + comparisons.length * ROW_HEIGHT + 12;
  const height = bottom + notes.length * LINE_HEIGHT;
  const parts = [
    `<title>Bytes and server time of netgen and ${escape(peer)}</title>`,
    `<rect width="${WIDTH}" height="${height}" rx="8" fill="${COLOURS.paper}"/>`,
    bar(LABEL_WIDTH, 17, BAR_HEIGHT, COLOURS.netgen),
    text(LABEL_WIDTH + 17, 27, "netgen"),
    bar(LABEL_WIDTH + 80, 17, BAR_HEIGHT, COLOURS.colyseus),
    text(LABEL_WIDTH + 97, 27, `${peer}, quantized, always on a stream`),
    ...PANELS.map(([, title], panel) => text(LABEL_WIDTH + panel * PANEL_WIDTH, TOP - 16, title, 'font-weight="600"')),
    ...comparisons.flatMap((comparison, row) => drawRow(comparison, TOP + row * ROW_HEIGHT)),
    ...notes.map((note, line) => text(16, bottom + line * LINE_HEIGHT, note, `font-size="11" fill="${COLOURS.faint}"`)),
  ];
  const size = `width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"`;
  const style = `font-family="system-ui, sans-serif" font-size="13" fill="${COLOURS.ink}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size} ${style}>\n${parts.join("\n")}\n</svg>\n`;
}

function drawRow(comparison: Comparison, y: number): string[] {
  const { workload, link, netgen, colyseus } = comparison;
  const bars = PANELS.flatMap(([metric, , unit], panel) => {
    const x = LABEL_WIDTH + panel * PANEL_WIDTH;
    const longest = Math.max(netgen[metric], colyseus[metric]);
    return (["netgen", "colyseus"] as const).flatMap((side, line) => {
      const value = comparison[side][metric];
      const width = (BAR_WIDTH * value) / longest;
      const top = y + line * (BAR_HEIGHT + 2);
      const share = side === "netgen" ? ` (${ratio(netgen[metric] / colyseus[metric])})` : "";
      const label = text(x + width + 5, top + BAR_HEIGHT - 1, `${figure(value)} ${unit}${share}`, 'font-size="11"');
      return [bar(x, top, width, COLOURS[side]), label];
    });
  });
  return [text(16, y + 16, workload === "join" ? "join, once" : `${workload}, ${link}`), ...bars];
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
