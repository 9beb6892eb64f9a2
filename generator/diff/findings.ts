import type { Declarations } from "../../runtime/world/schema/description.js";

/** A schema with its private part, and the netgen that goes with it. */
export interface Release extends Declarations {
  readonly hash: string;
  readonly wireVersion: number;
}

/** What the present schema makes of one place of an earlier one. What has no finding is kept as it is. */
export interface Finding {
  /** `allowed` is a refusal that the game has said it knows of. */
  readonly verdict: "refused" | "allowed" | "dropped" | "clamped" | "default";
  /** As `dropped` has it in the running game, or `WHOLE`. */
  readonly path: string;
  readonly detail: string;
}

/** The path of a whole client, save or recording. */
export const WHOLE = "*";

/** For the first few of what may be hundreds of literals. */
export function listSome(words: readonly string[]): string {
  return words.length > 6 ? `${words.slice(0, 5).join(", ")} and ${words.length - 5} more` : words.join(", ");
}

const TAGS: Record<string, string> = { entity: "an entity", bigint: "a bigint" };

/** The runtime's words for one value, turned into words for any that the place may hold. */
export function asPossibility({ message, path }: { message: string; path: string }): string {
  const problem = message.slice(message.indexOf(path) + path.length).trimStart();
  if (!problem.startsWith("is ")) return `It ${problem}`;
  return `It may be ${problem.slice(3).replace(/^\{ \$(\w+): .*? \}/, (_, tag: string) => TAGS[tag] ?? tag)}`;
}
