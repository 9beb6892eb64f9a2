import { init } from "@dimforge/rapier3d-compat";
import { measureFeel } from "../football/feel.js";
import { measureFrames } from "../football/frame-time.js";
import type { FootballJob } from "../football/part.js";

const job = JSON.parse(process.argv[2]!) as FootballJob;
await init();
const outcome =
  "company" in job
    ? measureFrames(job.company, job.rounds, job.seconds)
    : measureFeel(job.seeds, job.seconds, job.isSharing);
process.send!(outcome, () => process.disconnect());
