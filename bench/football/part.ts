import type { Plan } from "../plan.js";
import { type Table, spread, spreadOfRatios, table } from "../report/format.js";
import { runProgram } from "../run-job.js";
import type { Feel } from "./feel.js";
import type { Company, FrameCost } from "./frame-time.js";

const SEEDS = [1, 2];
const MATCH_SECONDS = 60;
const ROUND_SECONDS = 3;

export type FootballJob =
  | { readonly seeds: readonly number[]; readonly seconds: number; readonly isSharing: boolean }
  | { readonly company: Company; readonly rounds: number; readonly seconds: number };

const FEELS: Readonly<Record<string, (feel: Feel) => string>> = {
  "From the drawn touch to the drawn ball moving, median": (feel) => `${feel.touchMs.toFixed(0)} ms`,
  "Shifts of the player's car above 5 cm, a second": (feel) => feel.shiftsPerSecond.toFixed(2),
  "The worst shift": (feel) => `${feel.worstShift.toFixed(2)} m`,
  "The furthest that the car is drawn from the server's car": (feel) => `${feel.worstDrawnError.toFixed(2)} m`,
  "Bytes down": (feel) => `${(feel.bytesPerSecond / 1000).toFixed(1)} kB/s`,
  "Bumps with another car, a minute": (feel) => (60 * feel.bumpsPerSecond).toFixed(1),
  "Touches that were timed, for all four players": (feel) => String(feel.touches),
};

const COMPANIES: Readonly<Record<Company, string>> = {
  players: "Are driven by players",
  bots: "Are driven by bots that the client runs",
  parked: "Stand still, as the player's car does",
};

export async function measureFootball(plan: Plan): Promise<Table[]> {
  return [await feelTable(plan), await frameTable(plan)];
}

function run<Outcome>(job: FootballJob): Promise<Outcome> {
  return runProgram("football", job);
}

/** Nothing is timed here, so both settings play at once. */
async function feelTable({ scale }: Plan): Promise<Table> {
  const seconds = Math.ceil(MATCH_SECONDS * scale);
  const feels = await Promise.all([true, false].map((isSharing) => run<Feel>({ seeds: SEEDS, seconds, isSharing })));
  return table("Football: what the players see", [
    ["While the ball is in play, for one player", "Shared prediction", "Own car only"],
    ...Object.entries(FEELS).map(([name, cell]) => [name, ...feels.map(cell)]),
  ]);
}

async function frameTable({ rounds, scale }: Plan): Promise<Table> {
  const rows = [["The other three cars", "A frame, ms", "With `skipReplays`", "Ratio", "Ticks replayed a second"]];
  for (const company of Object.keys(COMPANIES) as Company[]) {
    const costs = await run<FrameCost[]>({ company, rounds, seconds: Math.ceil(ROUND_SECONDS * scale) });
    const [always, skipping] = costs.map(({ frameMs }) => frameMs);
    const replayed = costs.map((cost) => cost.replayedTicksPerSecond.toFixed(0)).join(", then ");
    rows.push([COMPANIES[company], spread(always!), spread(skipping!), spreadOfRatios(skipping!, always!), replayed]);
  }
  return table("Football: what a frame costs", rows);
}
