import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DIST } from "../prepare.js";
import { mean, percentile } from "../statistics.js";
import { SEED } from "../workloads/definitions.js";
import { type LinkJob, type LinkSamples, type LinkScenario } from "./scenarios.js";

const SECONDS = 25;
/** A process is busy while it starts, and must not slow the joining of another. */
const STAGGER_MS = 1500;
/** For joining, the warm-up and the last check. */
const SPARE_SECONDS = 90;
const IN_NAMESPACE = { execPath: "unshare", execArgv: ["--map-root-user", "--net", process.execPath] };

/** One scenario over all its rounds. Ages are in seconds. */
export interface LinkFigures extends Omit<LinkSamples, "ages"> {
  readonly scenario: LinkScenario;
  readonly medianAge: number;
  readonly p99Age: number;
}

/** The scenarios of a round run side by side, since each mostly waits. */
export async function measureLinks(
  scenarios: readonly LinkScenario[],
  rounds: number,
  scale: number,
): Promise<LinkFigures[]> {
  const results: LinkSamples[][] = [];
  for (let round = 0; round < rounds; round++) {
    const jobs = scenarios.map((scenario) => ({ scenario, seconds: SECONDS * scale, seed: SEED + round }));
    results.push(await Promise.all(jobs.map((job, turn) => sleep(turn * STAGGER_MS).then(() => play(job)))));
  }
  return scenarios.map((scenario, index) =>
    summarize(
      scenario,
      results.map((round) => round[index]!),
    ),
  );
}

async function play(job: LinkJob): Promise<LinkSamples> {
  const child = fork(join(DIST, "links.js"), [JSON.stringify(job)], {
    ...(job.scenario.tunnel ? IN_NAMESPACE : { execArgv: [] }),
    stdio: ["ignore", 2, 2, "ipc"],
    timeout: 1000 * (job.seconds + SPARE_SECONDS),
  });
  let samples: LinkSamples | undefined;
  child.on("message", (message) => (samples = message as LinkSamples));
  await once(child, "close");
  if (!samples) throw new Error(`The link scenario "${job.scenario.name}" failed.`);
  return samples;
}

function summarize(scenario: LinkScenario, rounds: readonly LinkSamples[]): LinkFigures {
  const ages = rounds.flatMap((round) => round.ages);
  return {
    scenario,
    medianAge: percentile(ages, 0.5),
    p99Age: percentile(ages, 0.99),
    joinAge: Math.max(...rounds.map((round) => round.joinAge)),
    statesPerSecond: mean(rounds.map((round) => round.statesPerSecond)),
    reliableShare: mean(rounds.map((round) => round.reliableShare)),
    transportChanges: rounds.reduce((sum, round) => sum + round.transportChanges, 0),
    furtherBaselines: rounds.reduce((sum, round) => sum + round.furtherBaselines, 0),
  };
}
