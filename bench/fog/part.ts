import type { Plan } from "../plan.js";
import { type Table, spread, table } from "../report/format.js";
import { runProgram } from "../run-job.js";
import { median } from "../statistics.js";
import type { FogFigures, FogTimes } from "./measure.js";

const MAX_PERCENT = 20;

/** For each round: what fog adds beyond the game's own test, as a share of a tick that has neither. */
function percentsOf({ plain, test, fog }: FogTimes): number[] {
  return plain.map((tick, round) => (100 * (fog[round]! - test[round]!)) / tick);
}

export async function measureFog(plan: Plan): Promise<Table[]> {
  const { withSockets, withoutSockets } = await runProgram<FogFigures>("fog", plan);
  const row = (name: string, times: FogTimes): string[] => [
    name,
    ...[times.plain, times.test, times.fog].map((rounds) => spread(rounds)),
    spread(percentsOf(times), (percent) => percent.toFixed(0)),
  ];
  const header = ["States go to", "No fog, µs", "With the test alone", "With fog", "Fog adds, %"];
  const misses = median(percentsOf(withSockets)) > MAX_PERCENT ? ["Fog adds more than a fifth to a tick."] : [];
  return [{ ...table("Fog", [header, row("Sockets", withSockets), row("Nowhere", withoutSockets)]), misses }];
}
