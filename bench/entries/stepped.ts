/** What `by-turns.ts` loads of each checkout. */
import type { Job, Outcomes } from "../jobs.js";
import { measureFrame } from "../measure/frame.js";
import { measureJoin } from "../measure/join.js";
import type { Steps } from "../measure/steps.js";
import { measureTicks } from "../measure/ticks.js";
import { netgen } from "../sides/netgen.js";

export function measure(job: Job): Steps<Outcomes["frame" | "ticks"]> {
  if (job.task === "frame") return measureFrame(job);
  return (job.workload === "join" ? measureJoin : measureTicks)(netgen, job);
}
