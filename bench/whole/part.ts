import { join } from "node:path";
import type { Plan } from "../plan.js";
import { DIST } from "../prepare.js";
import { type Table, invalidMark, spread, spreadOfRatios, table } from "../report/format.js";
import { takeTurns } from "../statistics.js";
import { SHAPES, type ShapeName } from "./contract.js";
import { type WholeFigures, runWhole } from "./run.js";

export const WHOLE_CPU = "Whole server: µs of CPU";
export const WHOLE_DOWN = "Whole server: bytes down";
export const WHOLE_UP = "Whole server: bytes up";

const MIN_PACE = 0.9;

/** `folder` has the bundles of a checkout. */
export function programOf(name: ShapeName, side: "netgen" | "colyseus" | "floor", folder: string = DIST): string {
  return join(folder, "whole", SHAPES[name].game === "tables" ? "tables" : "", `${side}.js`);
}

/** Returns each program's rounds. Only netgen's have WebRTC, and the others run as many worlds on WebSockets. */
export function raceWhole(plan: Plan, name: ShapeName, programs: readonly string[]): Promise<WholeFigures[][]> {
  const shape = SHAPES[name];
  return takeTurns(plan.rounds, programs, (program) =>
    runWhole(program, { ...shape, webrtc: shape.webrtc && program.endsWith("netgen.js") }, plan),
  );
}

/** A process that fell behind, in any round of any side, did other work than the workload asks for. */
export function validityOf(sides: readonly (readonly WholeFigures[])[]): string {
  const slowest = (key: "clientPace" | "serverPace"): number => Math.min(...sides.flat().map((round) => round[key]));
  const [who, pace] =
    slowest("clientPace") < slowest("serverPace")
      ? ["clients", slowest("clientPace")]
      : ["a server", slowest("serverPace")];
  return pace < MIN_PACE ? invalidMark(`${who} ran at ${Math.floor(100 * pace)}%`) : "";
}

export async function compareWhole(plan: Plan, name: ShapeName): Promise<Table[]> {
  const { label, webrtc, unit } = SHAPES[name];
  const programs = [programOf(name, "netgen"), programOf(name, "colyseus")];
  if (name === "rooms") programs.push(programOf(name, "floor"));
  const sides = await raceWhole(plan, name, programs);
  const tableOf = (title: string, key: keyof WholeFigures): Table => {
    const [netgen, colyseus, floor] = sides.map((rounds) => rounds.map((round) => round[key]));
    const row = (workload: string, link: string, ours: number[]): string[] => [
      ...[workload + validityOf(sides), link, `player and ${unit}`],
      ...[spread(ours), spread(colyseus!), spreadOfRatios(ours, colyseus!)],
    ];
    const rows = [row(label, webrtc ? "WebRTC" : "WebSocket", netgen!)];
    if (floor && key === "microseconds") rows.push(row("the floor of rooms", "WebSocket", floor));
    return table(title, [["Workload", "Link", "For each", "netgen", "Colyseus", "Ratio"], ...rows], 3);
  };
  const cpu = tableOf(WHOLE_CPU, "microseconds");
  return webrtc ? [cpu] : [cpu, tableOf(WHOLE_DOWN, "bytesDown"), tableOf(WHOLE_UP, "bytesUp")];
}
