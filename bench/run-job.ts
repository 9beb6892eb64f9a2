import { fork } from "node:child_process";
import { resolve as resolvePath } from "node:path";
import type { Job, Outcomes } from "./jobs.js";
import { DIST } from "./prepare.js";

const TIMEOUT_MS = 10 * 60_000;

/** Runs a job in a fresh process, so that no side or workload inherits another's compiled code or garbage. */
export function runJob<Task extends keyof Outcomes>(
  /** A side, or the path of another checkout's bundle without its extension. */
  side: string,
  job: Job<Task>,
  nodeFlags: readonly string[] = [],
): Promise<Outcomes[Task]> {
  return new Promise((resolve, reject) => {
    let outcome: Outcomes[Task] | undefined;
    const child = fork(resolvePath(DIST, `${side}.js`), [JSON.stringify(job)], {
      execArgv: ["--expose-gc", ...nodeFlags],
      // Standard output is kept for the report.
      stdio: ["ignore", 2, 2, "ipc"],
      timeout: TIMEOUT_MS,
    });
    child.on("message", (message) => (outcome = message as Outcomes[Task]));
    child.on("error", reject);
    child.on("close", (code) => {
      if (code === 0 && outcome) resolve(outcome);
      else reject(new Error(`${side} failed in "${job.task}" on ${job.workload} (${job.link}).`));
    });
  });
}
