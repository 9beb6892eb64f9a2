/** Runs one job on several builds of `stepped.ts`, which take turns on one thread. */
import { pathToFileURL } from "node:url";
import type { Job } from "../jobs.js";
import { runSteps } from "../measure/steps.js";

const [job, ...paths] = process.argv.slice(2);
const builds: (typeof import("./stepped.js"))[] = [];
for (const path of paths) builds.push(await import(pathToFileURL(path).href));
const outcomes = runSteps(...builds.map(({ measure }) => measure(JSON.parse(job!) as Job)));
process.send!(outcomes, () => process.disconnect());
