import { type Change, Changes, type LikelyRename } from "./changes.js";
import { diffClients } from "./clients.js";
import type { Finding, Release } from "./findings.js";
import { diffRecordings } from "./recordings.js";
import { diffSaves } from "./saves.js";

export const SUBJECTS = ["clients", "saves", "recordings"] as const;
export type Subject = (typeof SUBJECTS)[number];

export interface DiffOptions {
  /** The default is all. */
  readonly only?: readonly Subject[] | undefined;
  /** The load option of that name. */
  readonly forget?: readonly string[] | undefined;
  /** The paths of refusals that the game has dealt with. */
  readonly allow?: readonly string[] | undefined;
}

type Identity = Pick<Release, "hash" | "wireVersion">;

/** What `--json` prints. */
export interface DiffReport extends Partial<Record<Subject, readonly Finding[]>> {
  /** Whether nothing is refused. */
  readonly ok: boolean;
  readonly old: Identity;
  readonly new: Identity;
  readonly changes: readonly Change[];
  readonly likelyRenames: readonly LikelyRename[];
}

const WORST_FIRST: readonly Finding["verdict"][] = ["refused", "allowed", "dropped", "clamped", "default"];

function tidy(findings: readonly Finding[], allow: readonly string[]): Finding[] {
  const rank = ({ verdict }: Finding): number => WORST_FIRST.indexOf(verdict);
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()]
    .map((each): Finding => (rank(each) === 0 && allow.includes(each.path) ? { ...each, verdict: "allowed" } : each))
    .sort((a, b) => rank(a) - rank(b) || a.path.localeCompare(b.path, "en"));
}

export function diffReleases(earlier: Release, present: Release, options: DiffOptions = {}): DiffReport {
  const { only = SUBJECTS, forget = [], allow = [] } = options;
  const diffs = { clients: diffClients, saves: diffSaves, recordings: diffRecordings };
  const sections = SUBJECTS.filter((subject) => only.includes(subject)).map(
    (subject) => [subject, tidy(diffs[subject](earlier, present, forget), allow)] as const,
  );
  const { changes, likelyRenames } = new Changes(earlier, present);
  return {
    ok: sections.every(([, findings]) => findings.every(({ verdict }) => verdict !== "refused")),
    old: { hash: earlier.hash, wireVersion: earlier.wireVersion },
    new: { hash: present.hash, wireVersion: present.wireVersion },
    changes,
    likelyRenames,
    ...Object.fromEntries(sections),
  };
}
