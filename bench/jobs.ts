/** What the benchmark asks of a child process, and what comes back. */
import type { LinkKind, WorkloadName } from "./workloads/definitions.js";

export type SideName = "netgen" | "colyseus";
export type Phase = "server" | "client";

export interface TickSamples {
  /** For each player and tick. */
  bytes: number;
  readonly tickMs: number[];
  readonly ackMs: number[];
  readonly decodeMs: number[];
}

export interface Heap {
  readonly perEntity: number;
  readonly perPlayer: number;
  readonly total: number;
}

export interface FrameSamples {
  readonly frameMs: number[];
  readonly rewindMs: number[];
  readonly replayedTicks: number;
}

/** The most bits that any changed value took in a delta, beyond the width of its type. */
export interface ValueCost {
  readonly values: number;
  readonly overWidth: number;
}

/** What a client sends, in bytes a tick. */
export interface InputCost {
  readonly hasViews: boolean;
  readonly link: LinkKind;
  readonly held: number;
  readonly changing: number;
}

export interface Trial {
  readonly clients: number;
  readonly held: boolean;
  /** The share of the due states that the worst-served client got. */
  readonly delivered: number;
  /** From when a tick was due to when its last packet had been written, at the 99th percentile. */
  readonly p99FinishMs: number;
  /** Shares of one core. */
  readonly serverCpu: number;
  readonly loadCpu: number;
}

export interface Capacity {
  /** The trial with the most clients that held, if any did. */
  readonly best: Trial | null;
  readonly trials: readonly Trial[];
}

export interface Outcomes {
  ticks: TickSamples;
  heap: Heap;
  frame: FrameSamples;
  valueCost: ValueCost;
  capacity: Capacity;
  inputs: InputCost[];
}

export interface Job<Task extends keyof Outcomes = keyof Outcomes> {
  readonly task: Task;
  readonly workload: WorkloadName;
  readonly link: LinkKind;
  /** Multiplies the number of ticks. */
  readonly scale: number;
  readonly trace?: string | undefined;
  readonly profile?: { readonly phase: Phase; readonly file: string };
}

/** A multiple of 6, since every sixth state carries clock feedback. */
export function scaled(ticks: number, { scale }: Job): number {
  return 6 * Math.ceil((ticks * scale) / 6);
}
