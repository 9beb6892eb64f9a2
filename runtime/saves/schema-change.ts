import type { Findings, Place } from "./findings.js";
import type { Save } from "./format.js";

/** The way from the schema that wrote a save to the present one, and what the game has said about it. */
export class SchemaChange {
  /**
   * Whether this schema wrote the save's data before the writer did. The change has then been checked in the other
   * direction, and this code cannot be mended for it, so nothing that has no place is refused.
   */
  readonly isRollback: boolean;
  /** Format 1 does not say what the writer's schema had, beyond what it holds. */
  readonly knowsWriter: boolean;
  private readonly words: ReadonlySet<string>;

  constructor(
    { format, earlier = [], words }: Save,
    hash: string,
    private readonly forget: readonly string[],
    readonly findings: Findings,
  ) {
    this.isRollback = earlier.includes(hash);
    this.knowsWriter = format > 1;
    this.words = new Set(words);
  }

  forgets({ general, present }: Place): boolean {
    return this.forget.includes(general) || this.forget.includes(present);
  }

  /** Whether a value with no place may be a mistake that is worth refusing the save for. */
  mayRefuse({ isInput }: Place): boolean {
    return !this.isRollback && !isInput;
  }

  /** Whether the writer's schema had a literal that this one lacks, where this one has one that the writer's lacked. */
  mayHaveRenamed(word: string, present: readonly string[]): boolean {
    return !this.knowsWriter || (this.words.has(word) && present.some((each) => !this.words.has(each)));
  }

  /** For a class or a member that has no place, while those in `gained` are new. */
  refuseRename(place: Place, lost: string, gained: readonly string[]): void {
    const [which, it] =
      gained.length > 1 ? [`${gained.join(", ")} are`, "the right one"] : [`${gained[0]} is`, gained[0]];
    this.findings.refuseWith(
      place,
      `has no place in the schema, and ${which} new. If it was renamed, give ${it} the option ` +
        `was: ${JSON.stringify(lost)}, or move it with migrate. ${forgetCure(place)}`,
    );
  }

  /** Whether `name` is the class or the member that the writer calls `heir`, although the writer has a `name` too. */
  isBefore(name: string, heir: string, place: Place): boolean {
    if (this.forgets(place)) return false;
    if (!this.mayRefuse(place)) return this.isRollback;
    const cure = `If ${name} is to take its value, give ${name} the option was: ${JSON.stringify(heir)}.`;
    this.findings.refuseWith(
      place,
      `has no place in the schema, and was once called ${name}. ${cure} ${forgetCure(place)}`,
    );
    return false;
  }
}

export function forgetCure({ general }: Place): string {
  return `To discard it, load with forget: [${JSON.stringify(general)}].`;
}
