import { availableParallelism, cpus, totalmem } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { compareCheckouts, isComparable } from "./against.js";
import { ON_REQUEST, PARTS } from "./parts.js";
import { MIN_ROUNDS, type Plan } from "./plan.js";
import { installedVersion, prepare } from "./prepare.js";
import { parseSubject, runProfile } from "./profile.js";
import { INVALID, type Table, joinTables, textOf } from "./report/format.js";
import { publish } from "./report/publish.js";
import { TRACE_CREDIT, readTrace } from "./workloads/trace.js";

const NAMES = Object.keys(PARTS);

const HELP = `Usage: npm run bench -- [options]

  --only A,B       Runs only these of: ${NAMES.join(", ")}.
                   ${ON_REQUEST.join(" and ")} run only when named. tunnel runs when named or with --publish: it needs
                   Linux, socat, iproute2, and the right to open /dev/net/tun.
  --publish        Writes each part's tables into docs/performance.md, its chart and the README, as the part ends.
  --trace FILE     Adds recorded movement, from lines of: id, frame, x and y in centimetres.
  --against DIR    Runs netgen by turns with the checkout in DIR, in place of Colyseus, and prints the ratios.
  --quick          One short round. Its times are rough.
  --rounds N       How many rounds measure each time. The default is ${MIN_ROUNDS}.
  --scale N        Multiplies the length of a round, for steadier figures.
  --json           Prints the tables as JSON.
  --profile NAME   Profiles netgen's server alone on one workload. NAME:datagram takes that link, and NAME:client
                   profiles the client. "frame:client" is the client's frame, and "frame" has the rewind.
  --node=FLAG      With --profile, gives Node a flag such as --trace-deopt or --trace-gc. It can be repeated.

The run fails if a client decodes anything but what the server holds, or if a row is marked as not valid.`;

/** Longer recordings would not fit a tape. */
const MAX_SCALE = 6;

const OPTIONS = {
  only: { type: "string" },
  publish: { type: "boolean" },
  trace: { type: "string" },
  against: { type: "string" },
  quick: { type: "boolean" },
  rounds: { type: "string" },
  scale: { type: "string" },
  json: { type: "boolean" },
  profile: { type: "string" },
  node: { type: "string", multiple: true },
  help: { type: "boolean", short: "h" },
} as const;

type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

/** npm runs scripts in the package's root, wherever the command was typed. */
function userPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

function chooseParts({ only, publish, trace, against }: Flags): string[] {
  const choices = against === undefined ? NAMES : NAMES.filter(isComparable);
  const names = only?.split(",");
  const unknown = names?.find((name) => !choices.includes(name));
  if (unknown !== undefined) throw new Error(`--only cannot take "${unknown}". Choose from ${choices.join(", ")}.`);
  const skipped = [...ON_REQUEST, ...(publish ? [] : ["tunnel"]), ...(trace ? [] : ["trace"])];
  return choices.filter((part) => names?.includes(part) ?? !skipped.includes(part));
}

function makePlan(flags: Flags, parts: readonly string[]): Plan {
  const rounds = Number(flags.rounds ?? (flags.quick ? 1 : MIN_ROUNDS));
  const scale = Number(flags.scale ?? (flags.quick ? 1 / 3 : 1));
  const trace = flags.trace && userPath(flags.trace);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number of at least 1.");
  if (!(scale > 0 && scale <= MAX_SCALE)) throw new Error(`--scale takes a number above 0 and up to ${MAX_SCALE}.`);
  if (flags.publish && (isRough({ rounds, scale, trace }) || flags.against || flags.profile)) {
    throw new Error(`--publish needs ${MIN_ROUNDS} or more rounds of full length, without --against or --profile.`);
  }
  // A bad file is refused before the minutes that come ahead of its turn.
  if (trace) readTrace(trace);
  else if (parts.includes("trace") || flags.profile?.startsWith("trace")) throw new Error("trace needs --trace FILE.");
  return { rounds, trace, scale };
}

function isRough({ rounds, scale }: Plan): boolean {
  return rounds < MIN_ROUNDS || scale < 1;
}

function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${memory}, Node ${process.versions.node}`;
}

function describePeer(): string {
  return ["@colyseus/core", "@colyseus/schema"].map((name) => `${name} ${installedVersion(name)}`).join(", ");
}

function announce(part: string): void {
  console.error(`${process.uptime().toFixed(0).padStart(4)} s: measuring ${part}...`);
}

/** A part that fails does not cost the figures of the others. */
async function runParts(plan: Plan, parts: readonly string[], publishes: boolean, faults: string[]): Promise<Table[]> {
  const all: Table[] = [];
  for (const part of parts) {
    announce(part);
    try {
      const tables = await PARTS[part]!(plan);
      all.push(...tables);
      if (!publishes) continue;
      const report = { machine: describeMachine(), peer: describePeer(), rounds: plan.rounds, tables };
      for (const title of await publish(part, report)) console.error(`The manual has no place for "${title}".`);
    } catch (error) {
      console.error(error);
      faults.push(`${part} failed, so it has no new figures.`);
    }
  }
  return all;
}

function print(tables: readonly Table[], plan: Plan, parts: readonly string[]): void {
  const method = isRough(plan)
    ? "A short run, so its times are rough"
    : `Medians of ${plan.rounds} rounds, with their ranges`;
  const credits = parts.includes("trace") ? [TRACE_CREDIT] : [];
  console.log([`${describeMachine()}. ${method}.`, ...tables.map(textOf), ...credits].join("\n\n"));
}

async function main(): Promise<void> {
  const flags = parseArgs({ options: OPTIONS }).values;
  if (flags.help) return console.log(HELP);
  const parts = chooseParts(flags);
  const plan = makePlan(flags, parts);
  const subject = flags.profile === undefined ? null : parseSubject(flags.profile);
  console.error("Building...");
  await prepare();
  if (subject) return console.log(await runProfile(plan, subject, flags.node ?? []));
  const faults: string[] = [];
  const tables =
    flags.against === undefined
      ? await runParts(plan, parts, flags.publish ?? false, faults)
      : [await compareCheckouts(plan, parts, userPath(flags.against), announce)];
  if (flags.json) console.log(JSON.stringify(joinTables(tables), null, 2));
  else print(joinTables(tables), plan, parts);
  const invalid = tables.flatMap(({ rows }) => rows.map((row) => row[0]!).filter((name) => name.includes(INVALID)));
  faults.push(...[...new Set(invalid)].map((name) => `${name} needs a quieter or a larger machine.`));
  const misses = tables.flatMap((each) => each.misses ?? []);
  for (const line of [...misses, ...faults]) console.error(line);
  // The manual states a missed target, so that does not spoil a run that publishes.
  if (faults.length > 0 || (misses.length > 0 && !flags.publish)) process.exitCode = 1;
}

main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
