import type { Job, Outcomes } from "../jobs.js";
import { measureHeap } from "../measure/heap.js";
import { measureJoin } from "../measure/join.js";
import { runSteps } from "../measure/steps.js";
import { measureTicks } from "../measure/ticks.js";
import type { Side } from "../sides/side.js";

type Tasks = { readonly [Task in keyof Outcomes]?: (job: Job) => Outcomes[Task] | Promise<Outcomes[Task]> };

/** Runs the job that is this process's argument, and sends the outcome to its parent. */
export async function serve(side: Side, ownTasks: Tasks = {}): Promise<void> {
  const job = JSON.parse(process.argv[2]!) as Job;
  const tasks: Tasks = {
    ticks: () => runSteps((job.workload === "join" ? measureJoin : measureTicks)(side, job))[0]!,
    heap: () => measureHeap(side, job),
    ...ownTasks,
  };
  const task = tasks[job.task];
  if (!task) throw new Error(`This side has no task "${job.task}".`);
  const outcome = await task(job);
  process.send?.(outcome, () => process.disconnect());
}
