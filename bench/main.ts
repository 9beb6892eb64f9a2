import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { compareCheckouts } from "./against.js";
import { prepare } from "./prepare.js";
import { parseSubject, runProfile } from "./profile.js";
import { drawChart } from "./report/chart.js";
import { formatTable } from "./report/format.js";
import { formatReport } from "./report/tables.js";
import { COMPARED, PARTS, type Part, type Plan, SLOW_PARTS, runSuite } from "./suite.js";
import { readTrace } from "./workloads/trace.js";

const HELP = `Usage: npm run bench -- [options]

  --only A,B       Runs only these of: ${PARTS.join(", ")}.
  --all            Adds ${SLOW_PARTS.join(" and ")}, which take minutes. tunnel runs only when named: it needs Linux,
                   socat, iproute2, and the right to open /dev/net/tun.
  --trace FILE     Adds recorded movement, from lines of: id, frame, x and y in centimetres.
  --against DIR    Runs netgen by turns with the checkout in DIR, in place of Colyseus, and prints the ratios.
  --quick          One round with a third of the ticks. Its times are rough.
  --rounds N       How many fresh processes measure each figure. The default is 3.
  --scale N        Multiplies the ticks of the warm-up and of the measurement, for steadier figures.
  --json           Prints the results as JSON.
  --markdown       Prints the tables as Markdown.
  --chart FILE     Also writes an SVG chart.
  --profile NAME   Profiles netgen's server alone on one workload. NAME:datagram takes that link, and NAME:client
                   profiles the client. "frame:client" is the client's frame, and "frame" has the rewind.
  --node=FLAG      With --profile, gives Node a flag such as --trace-deopt or --trace-gc. It can be repeated.

The run fails if a client decodes anything but what the server holds.`;

/** Longer recordings would not fit a tape. */
const MAX_SCALE = 6;

const OPTIONS = {
  only: { type: "string" },
  all: { type: "boolean" },
  trace: { type: "string" },
  against: { type: "string" },
  quick: { type: "boolean" },
  rounds: { type: "string" },
  scale: { type: "string" },
  json: { type: "boolean" },
  markdown: { type: "boolean" },
  chart: { type: "string" },
  profile: { type: "string" },
  node: { type: "string", multiple: true },
  help: { type: "boolean", short: "h" },
} as const;

type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

/** npm runs scripts in the package's root, wherever the command was typed. */
function userPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

function chooseParts({ only, all, trace }: Flags): Part[] {
  const names = only?.split(",");
  const unknown = names?.find((name) => !PARTS.includes(name as Part));
  if (unknown !== undefined) throw new Error(`--only: there is no "${unknown}". Choose from ${PARTS.join(", ")}.`);
  const isDefault = (part: Part): boolean =>
    part === "trace" ? trace !== undefined : all === true || !SLOW_PARTS.some((slow) => slow === part);
  return PARTS.filter((part) => names?.includes(part) ?? (part !== "tunnel" && isDefault(part)));
}

function makePlan(flags: Flags): Plan {
  const parts = chooseParts(flags);
  const rounds = Number(flags.rounds ?? (flags.quick ? 1 : 3));
  const scale = Number(flags.scale ?? (flags.quick ? 1 / 3 : 1));
  const trace = flags.trace && userPath(flags.trace);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number of at least 1.");
  if (!(scale > 0 && scale <= MAX_SCALE)) throw new Error(`--scale takes a number above 0 and up to ${MAX_SCALE}.`);
  if (flags.chart && !COMPARED.some((part) => parts.includes(part))) {
    throw new Error(`--chart needs at least one of ${COMPARED.join(", ")}.`);
  }
  // A bad file is refused before the minutes that come ahead of its turn.
  if (trace) readTrace(trace);
  else if (parts.includes("trace") || flags.profile?.startsWith("trace")) throw new Error("trace needs --trace FILE.");
  return { parts, rounds, trace, scale };
}

function announce(part: Part): void {
  console.error(`Measuring ${part}...`);
}

async function main(): Promise<void> {
  const flags = parseArgs({ options: OPTIONS }).values;
  if (flags.help) return console.log(HELP);
  const plan = makePlan(flags);
  const subject = flags.profile === undefined ? null : parseSubject(flags.profile);
  console.error("Building...");
  await prepare();
  if (subject) return console.log(await runProfile(plan, subject, flags.node ?? []));
  if (flags.against !== undefined) {
    const ratios = await compareCheckouts(plan, userPath(flags.against), announce);
    return console.log(flags.json ? JSON.stringify(ratios, null, 2) : formatTable(ratios, flags.markdown ?? false));
  }
  const results = await runSuite(plan, announce);
  if (flags.json) console.log(JSON.stringify(results, null, 2));
  else console.log(formatReport(results, flags.markdown ?? false));
  if (flags.chart) writeFileSync(userPath(flags.chart), drawChart(results));
}

main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
