import type { EntitySave } from "../format.js";
import { type CharacterRecord, type HeldCharacter, type Holder, parseCharacterRecord } from "../records.js";
import { sha256 } from "../schema.js";
import { type CheckedStore, swapRefused } from "../stores/checked-store.js";
import { namingFile } from "../stores/whereabouts.js";

const MAX_NAME_LENGTH = 200;

/** A character's own key, as it was read. */
export interface StoredCharacter {
  readonly key: string;
  readonly text: string | null;
  readonly revision: number;
  readonly heldBy: Holder | undefined;
  readonly save: EntitySave | null;
}

/** Any name gives a key that a database can hold: a short one, with no NUL and no half of a surrogate pair. */
export function keyOf(account: string): string {
  const name = JSON.stringify(account).slice(1, -1);
  return `${name.length > MAX_NAME_LENGTH ? `\\h${sha256(name)}` : name}.character`;
}

export async function readCharacter(store: CheckedStore, account: string): Promise<StoredCharacter> {
  const key = keyOf(account);
  return namingFile(store.given, key, async () => {
    const text = await store.get(key);
    const record: CharacterRecord = text === null ? { netgen: "character" } : parseCharacterRecord(text, key);
    const { revision = 0, heldBy, ...save } = record;
    return { key, text, revision, heldBy, save: save.netgen === "entity" ? (save as EntitySave) : null };
  });
}

/** The text that follows `stored`. */
export function nextText(
  { revision }: Pick<StoredCharacter, "revision">,
  save: EntitySave | null,
  heldBy?: Holder,
): string {
  return JSON.stringify({ netgen: "character", revision: revision + 1, heldBy, ...save });
}

export function isClaimed({ revision, heldBy }: StoredCharacter, world: string, { claim }: HeldCharacter): boolean {
  return heldBy?.world === world && revision === claim;
}

/** The store has lost the claim, in a restart or a move, and nobody has used the character since. */
export function isBehind({ revision, heldBy }: StoredCharacter, world: string, { claim }: HeldCharacter): boolean {
  return revision < claim && (heldBy?.world ?? world) === world;
}

/**
 * Writes a character to its own key, and frees that. The world's record must list it as departed already. Anybody may
 * do this, any number of times, since only the first finds the claim.
 */
export async function freeCharacter(store: CheckedStore, world: string, character: HeldCharacter): Promise<void> {
  for (let refused: StoredCharacter | undefined; ;) {
    const stored = await readCharacter(store, character.account);
    if (!isClaimed(stored, world, character) && !isBehind(stored, world, character)) return;
    if (stored.text === refused?.text) throw swapRefused(stored.key);
    if (await store.swap(stored.key, stored.text, nextText({ revision: character.claim }, character.save))) return;
    refused = stored;
  }
}
