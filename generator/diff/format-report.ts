import type { Change } from "./changes.js";
import { type Finding, WHOLE } from "./findings.js";
import { type DiffReport, SUBJECTS, type Subject } from "./report.js";

const WIDTH = 100;
const SIGNS: Record<Change["kind"], string> = { added: "+", removed: "-", renamed: ">", changed: "~" };
const LABELS: Record<Finding["verdict"], string> = {
  refused: "REFUSED",
  allowed: "allowed",
  dropped: "dropped",
  clamped: "clamped",
  default: "default",
};
const VERBS: Record<Subject, string> = { clients: "play on", saves: "load", recordings: "play" };

/** Names come from a file, so none may act on a terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, "\uFFFD");
}

function wrap(indent: string, pieces: readonly string[]): string[] {
  const lines: string[] = [];
  for (const piece of pieces) {
    if ((lines.at(-1)?.length ?? WIDTH) + piece.length < WIDTH) lines[lines.length - 1] += ` ${piece}`;
    else lines.push(indent + piece);
  }
  return lines;
}

function changeLines(changes: readonly Change[]): string[] {
  const width = changes.reduce((most, { path }) => Math.max(most, path.length), 0);
  return changes.flatMap(({ kind, path, detail }) => {
    const head = `  ${SIGNS[kind]} ${path.padEnd(width)}  `;
    const [first = "", ...rest] = wrap(" ".repeat(head.length), detail.split(" "));
    return [head + first.trimStart(), ...rest];
  });
}

/** The paths that share a verdict and a reason stand together, with the reason below them. */
function findingLines(findings: readonly Finding[]): string[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = finding.verdict + finding.detail;
    groups.set(key, [...(groups.get(key) ?? []), finding]);
  }
  const indent = " ".repeat(11);
  return [...groups.values()].flatMap((group) => {
    const { verdict, detail } = group[0]!;
    const paths = group.map(({ path }, n) => (path === WHOLE ? "All of them" : path) + (group[n + 1] ? "," : ""));
    const [first, ...rest] = wrap(indent, paths);
    return [`  ${LABELS[verdict]}  ${first!.trimStart()}`, ...rest, ...wrap(`${indent}  `, detail.split(" "))];
  });
}

function headline(subject: Subject, findings: readonly Finding[], isSameSchema: boolean): string {
  const start = `Old ${subject} ${VERBS[subject]}`;
  if (findings.some(({ path }) => path === WHOLE)) return `Old ${subject} are refused.`;
  const isRefused = findings.some(({ verdict }) => verdict === "refused" || verdict === "allowed");
  if (isRefused && subject !== "clients") return `${start} only if they hold none of what is refused here.`;
  const rest = findings.length > 0 ? "all but this" : "everything";
  if (subject !== "clients" || isSameSchema) return `${start}, and keep ${rest}.`;
  return `${start} if they have the bridge, and keep ${rest}. Without it they are refused.`;
}

function conclusion(report: DiffReport): string[] {
  const counts = SUBJECTS.flatMap((subject) => {
    const { length } = report[subject]?.filter(({ verdict }) => verdict === "refused") ?? [];
    return length > 0 ? `${length} for ${subject}` : [];
  });
  const isAllowed = SUBJECTS.some((subject) => report[subject]?.some(({ verdict }) => verdict === "allowed"));
  if (report.ok) return [isAllowed ? "Nothing is refused but what --allow names." : "Nothing is refused."];
  return [
    `Refusals: ${counts.join(", ")}.`,
    "Pass --forget PATH for each path in the game's `forget`, and --allow PATH for what `migrate` mends",
    "or you accept. --only leaves out what the game does not use.",
  ];
}

/** `source` says where the earlier schema came from. */
export function formatDiff(report: DiffReport, source: string): string {
  const { changes, likelyRenames } = report;
  const isSameSchema = report.old.hash === report.new.hash;
  const renames = likelyRenames.flatMap(({ from, to, cure }) => [`  ${from} -> ${to}`, `    ${cure}`]);
  const noChange = isSameSchema ? "No class or member has changed." : "Only orders or options have changed.";
  const sections = [
    [`Old: ${source}, schema ${report.old.hash}`, `New: the present schema, ${report.new.hash}`],
    changes.length > 0 ? ["Changes", ...changeLines(changes)] : [noChange],
    ...(renames.length > 0 ? [["Likely renames", ...renames]] : []),
    ...SUBJECTS.flatMap((subject) => {
      const findings = report[subject];
      return findings ? [[headline(subject, findings, isSameSchema), ...findingLines(findings)]] : [];
    }),
    conclusion(report),
  ];
  return sections.map((lines) => lines.map(printable).join("\n")).join("\n\n");
}
