import type { Job, Outcomes } from "./jobs.js";
import type { LinkKind, WorkloadName } from "./workloads/definitions.js";

/** The fewest rounds behind a published time. */
export const MIN_ROUNDS = 5;

/** How thoroughly the parts measure. */
export interface Plan {
  readonly rounds: number;
  /** Multiplies the length of a round. */
  readonly scale: number;
  readonly trace: string | undefined;
}

export function jobOf<Task extends keyof Outcomes>(
  { scale, trace }: Plan,
  task: Task,
  workload: WorkloadName,
  link: LinkKind = "stream",
): Job<Task> {
  return { task, workload, link, scale, trace };
}
