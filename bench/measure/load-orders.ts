/** What the capacity test's server and its load process say to each other. Each order gets one answer. */
import type { Unit } from "../workloads/scenario.js";

/** The first clients are full ones. The rest only ack. */
export const FULL_CLIENTS = 3;

export type Order =
  /** Opens or closes connections until there are this many. */
  | { readonly kind: "resize"; readonly url: string; readonly clients: number }
  /** Counts the states that each client gets for this long. */
  | { readonly kind: "count"; readonly ms: number }
  /** Waits until the full clients show this tick. */
  | { readonly kind: "dump"; readonly tick: number };

export interface Answers {
  resize: object;
  count: { readonly delivered: number; readonly cpu: number };
  dump: { readonly playerId: number; readonly units: [id: number, values: Partial<Unit>][] }[];
}

/** Returns a function that gives the share of one core that this process has used since. */
export function startCpuMeter(): () => number {
  const usage = process.cpuUsage();
  const start = performance.now();
  return () => {
    const { user, system } = process.cpuUsage(usage);
    return (user + system) / 1000 / (performance.now() - start);
  };
}
