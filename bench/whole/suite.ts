import { join } from "node:path";
import { DIST } from "../prepare.js";
import { type Table, figure, ratio, table } from "../report/format.js";
import { takeTurns } from "../statistics.js";
import { SHAPES, type ShapeName } from "./contract.js";
import { type WholeFigures, medianOf, runWhole } from "./run.js";

const MIN_FRAMES = 0.9;

interface Length {
  readonly rounds: number;
  readonly scale: number;
}

export interface WholeRow {
  readonly name: ShapeName;
  readonly netgen: WholeFigures;
  readonly colyseus: WholeFigures;
  readonly floor: WholeFigures | undefined;
}

export function programOf(side: "netgen" | "colyseus" | "floor"): string {
  return join(DIST, "whole", `${side}.js`);
}

/** Only netgen's programs have WebRTC. The others run as many worlds on WebSockets. */
export async function raceWhole(
  { rounds, scale }: Length,
  name: ShapeName,
  programs: readonly string[],
): Promise<WholeFigures[]> {
  const shape = SHAPES[name];
  const windows = await takeTurns(rounds, programs, (program) =>
    runWhole(program, { ...shape, webrtc: shape.webrtc && program.endsWith("netgen.js") }, { scale }),
  );
  const figures = windows.map((each) => medianOf(each.flat()));
  const fewest = Math.min(...figures.map(({ frames }) => frames));
  if (fewest < MIN_FRAMES) {
    console.error(
      `The clients ran only ${fewest.toFixed(2)} frames a tick, so ${name} is not valid. Use a quieter machine.`,
    );
  }
  return figures;
}

export async function compareWhole(length: Length, name: ShapeName): Promise<WholeRow> {
  const programs = [programOf("netgen"), programOf("colyseus"), ...(name === "rooms" ? [programOf("floor")] : [])];
  const [netgen, colyseus, floor] = await raceWhole(length, name, programs);
  return { name, netgen: netgen!, colyseus: colyseus!, floor };
}

export function wholeTables(rows: readonly WholeRow[]): Table[] {
  const tableOf = (title: string, key: keyof WholeFigures, shown: readonly WholeRow[]): Table => {
    const lines = shown.map(({ name, netgen, colyseus, floor }) => [
      SHAPES[name].label,
      SHAPES[name].webrtc ? "WebRTC" : "WebSocket",
      figure(netgen[key]),
      figure(colyseus[key]),
      ratio(netgen[key] / colyseus[key]),
      floor ? figure(floor[key]) : "",
    ]);
    return table(title, [["Workload", "Link", "netgen", "Colyseus", "Ratio", "Floor"], ...lines], 2);
  };
  const onSockets = rows.filter(({ name }) => !SHAPES[name].webrtc);
  return [
    tableOf("Whole server: µs of CPU for each player and tick", "microseconds", rows),
    tableOf("Whole server: bytes down for each player and tick, with WebSocket framing", "bytesDown", onSockets),
    tableOf("Whole server: bytes up for each player and tick, with WebSocket framing", "bytesUp", onSockets),
  ];
}
