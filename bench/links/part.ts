import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Plan } from "../plan.js";
import { DIST } from "../prepare.js";
import { type Table, figure, invalidMark, spread, table } from "../report/format.js";
import { mean, percentile } from "../statistics.js";
import { SEED } from "../workloads/definitions.js";
import { LINK_SCENARIOS, type LinkJob, type LinkSamples, type LinkScenario, TUNNEL_SCENARIOS } from "./scenarios.js";

const SECONDS = 20;
/** A game mostly waits, so they overlap. This gap keeps their busy starts apart, and their load under one core. */
const STAGGER_MS = 3500;
/** For joining, the warm-up and the last check. */
const SPARE_SECONDS = 90;
/** Of 60. With fewer, the process was waiting for a core, and the ages would be those of the machine. */
const MIN_FRAMES_PER_SECOND = 50;
const IN_NAMESPACE = { execPath: "unshare", execArgv: ["--map-root-user", "--net", process.execPath] };
const HEADER = [
  ...["Link", "Units", "States a second", "Median age, s", "Age at p99", "Worst on joining"],
  ...["On the WebSocket", "Link changes", "Resyncs"],
];

export async function measureLinks(plan: Plan): Promise<Table[]> {
  return [await measure("Bad links, through relays", LINK_SCENARIOS, plan)];
}

export async function measureTunnel(plan: Plan): Promise<Table[]> {
  return [await measure("Bad links, through a tunnel", TUNNEL_SCENARIOS, plan)];
}

async function measure(title: string, scenarios: readonly LinkScenario[], { rounds, scale }: Plan): Promise<Table> {
  const seconds = Math.ceil(SECONDS * scale);
  const games = scenarios.map((scenario, index) =>
    Array.from({ length: rounds }, async (_, round) => {
      await sleep((round * scenarios.length + index) * STAGGER_MS * Math.max(scale, 1));
      return play({ scenario, seconds, seed: SEED + round });
    }),
  );
  // If one fails, the others must still end before the next part is timed.
  await Promise.allSettled(games.flat());
  const samples = await Promise.all(games.map((each) => Promise.all(each)));
  return table(title, [HEADER, ...scenarios.map((scenario, index) => rowOf(scenario, samples[index]!, seconds))]);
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

function rowOf({ name, units }: LinkScenario, rounds: readonly LinkSamples[], seconds: number): string[] {
  const age = (of: (round: LinkSamples) => number): string => spread(rounds.map(of), (value) => value.toFixed(2));
  const total = (key: "transportChanges" | "furtherBaselines"): string =>
    String(rounds.reduce((sum, round) => sum + round[key], 0));
  const pace = Math.min(...rounds.map(({ ages }) => ages.length / seconds));
  return [
    name + (pace < MIN_FRAMES_PER_SECOND ? invalidMark(`${figure(pace)} frames a second`) : ""),
    units.toLocaleString("en-US"),
    spread(rounds.map((round) => round.statesPerSecond)),
    age(({ ages }) => percentile(ages, 0.5)),
    age(({ ages }) => percentile(ages, 0.99)),
    age(({ joinAge }) => joinAge),
    `${(100 * mean(rounds.map((round) => round.reliableShare))).toFixed(1)}%`,
    total("transportChanges"),
    total("furtherBaselines"),
  ];
}
