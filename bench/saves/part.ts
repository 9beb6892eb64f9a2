import type { Plan } from "../plan.js";
import { type Table, spread, spreadOfRatios, table } from "../report/format.js";
import { runProgram } from "../run-job.js";
import { median, ratiosOf } from "../statistics.js";

const MAX_RATIO = 2;
/** Ten times the entities may take this many times as long, which allows for caches and the collector. */
const MAX_GROWTH = 20;

/** The times of `saveWorld` and of `JSON.stringify` on its result, in each round. */
export interface SaveTimes {
  readonly saveMs: number[];
  readonly textMs: number[];
}

export interface SaveFigures extends Readonly<Record<"fresh" | "loaded" | "small" | "large", SaveTimes>> {
  readonly name: string;
}

export async function measureSaves(plan: Plan): Promise<Table[]> {
  const figures = await runProgram<SaveFigures[]>("saves", plan);
  const rows = figures.map(({ name, fresh, loaded, small, large }) => [
    name,
    spread(small.saveMs),
    ...[small, large, loaded, fresh].map(({ saveMs, textMs }) => spreadOfRatios(saveMs, textMs)),
  ]);
  const header = ["Entity", "10,000, ms", "10,000", "100,000", "10,000, just loaded", "10,000, just spawned"];
  const misses = figures.filter(missesTarget).map(({ name }) => `"${name}" misses a target.`);
  return [{ ...table("Saving", [header, ...rows]), misses }];
}

function missesTarget({ loaded, small, large }: SaveFigures): boolean {
  const isSlow = [loaded, small].some(({ saveMs, textMs }) => median(ratiosOf(saveMs, textMs)) > MAX_RATIO);
  return isSlow || median(ratiosOf(large.saveMs, small.saveMs)) > MAX_GROWTH;
}
