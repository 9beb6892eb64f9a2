import type { Comparison, Results } from "../suite.js";

/** The most that netgen may take, as a share of Colyseus's figure. */
const LIMITS: Record<string, { readonly bytes?: number; readonly tickMs?: number; readonly decodeMs?: number }> = {
  "arena stream": { bytes: 1 / 8, tickMs: 1 / 3, decodeMs: 1 / 2 },
  "arena datagram": { bytes: 1 / 4, tickMs: 2 },
  "owned stream": { bytes: 1 / 6, tickMs: 1 / 3 },
  "sparse stream": { bytes: 1 / 3, tickMs: 2 },
  "asleep stream": { bytes: 1 / 3, tickMs: 1 },
  "aoi stream": { bytes: 1 / 7, tickMs: 1 / 5 },
  "aoi datagram": { bytes: 1 / 4, tickMs: 1 / 5 },
  "join stream": { bytes: 1 / 3, tickMs: 1 / 2 },
  "trace stream": { bytes: 1 / 8 },
};
const MAX_GROWTH = 13;
const MAX_EXTRA_BITS = 2;

export type Metric = "bytes" | "tickMs" | "decodeMs";

export interface Verdict {
  readonly name: string;
  readonly value: number;
  /** Null for a figure that is only reported. */
  readonly limit: number | null;
  readonly met: boolean | null;
}

function judge(name: string, value: number, limit: number | null): Verdict {
  return { name, value, limit, met: limit === null ? null : value <= limit };
}

export function judgeRatio({ workload, link, netgen, colyseus }: Comparison, metric: Metric): Verdict {
  const row = `${workload} ${link}`;
  return judge(`${row} ${metric}`, netgen[metric] / colyseus[metric], LIMITS[row]?.[metric] ?? null);
}

export function judgeGrowth({ small, large }: NonNullable<Results["growth"]>, metric: "tickMs" | "heapBytes"): Verdict {
  return judge(`growth ${metric}`, large[metric] / small[metric], MAX_GROWTH);
}

export function judgeValueCost({ overWidth }: NonNullable<Results["valueCost"]>): Verdict {
  return judge("jerky extra bits", overWidth, MAX_EXTRA_BITS);
}

/** Every target that the run has a figure for. */
export function judgeAll({ comparisons, growth, valueCost }: Results): Verdict[] {
  const metrics: Metric[] = ["bytes", "tickMs", "decodeMs"];
  return [
    ...comparisons.flatMap((comparison) => metrics.map((metric) => judgeRatio(comparison, metric))),
    ...(growth ? [judgeGrowth(growth, "tickMs"), judgeGrowth(growth, "heapBytes")] : []),
    ...(valueCost ? [judgeValueCost(valueCost)] : []),
  ].filter(({ limit }) => limit !== null);
}
