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
  return runProgram(side, job, [], nodeFlags);
}

/** Runs a job on several builds of `entries/stepped.ts` in one fresh process, by turns of a few ticks. */
export function runByTurns<Task extends "ticks" | "frame">(
  builds: readonly string[],
  job: Job<Task>,
): Promise<Outcomes[Task][]> {
  return runProgram("by-turns", job, builds);
}

/** Runs a file of `entries/` in a fresh process, with `job` as JSON in its first argument, and returns what it sends. */
export function runProgram<Outcome>(
  name: string,
  job: unknown,
  args: readonly string[] = [],
  nodeFlags: readonly string[] = [],
): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    let outcome: Outcome | undefined;
    const child = fork(resolvePath(DIST, `${name}.js`), [JSON.stringify(job), ...args], {
      execArgv: ["--expose-gc", ...nodeFlags],
      // Standard output is kept for the report.
      stdio: ["ignore", 2, 2, "ipc"],
      timeout: TIMEOUT_MS,
    });
    child.on("message", (message) => (outcome = message as Outcome));
    child.on("error", reject);
    child.on("close", (code) => {
      if (code === 0 && outcome) resolve(outcome);
      else reject(new Error(`${name} failed on ${JSON.stringify(job)}.`));
    });
  });
}
