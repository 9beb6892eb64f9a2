/** What a store holds around a save. docs/inside-a-save.md describes the keys. */
import { parseSave } from "./check-save.js";
import type { EntitySave } from "./format.js";
import { SaveError } from "./save-error.js";
import { isJsonObject } from "./tags.js";

/** A character in its world's record. While that names it, this is the character, and its own key is out of date. */
export interface HeldCharacter {
  readonly account: string;
  /** The revision of the character's own key, which says that this world holds it. */
  readonly claim: number;
  /** Null if the account has no character yet. */
  readonly save: EntitySave | null;
  /** The ids in the world's save of the character and its player, for those that are in there. */
  readonly entity?: number | undefined;
  readonly player?: number | undefined;
  /** This world will never change it again, so its own key may be written and freed. */
  readonly departed?: true | undefined;
}

/** What is left of a world after `finish()`. */
export interface FinishedMatch {
  readonly message: string;
  /** Those of its last players. */
  readonly tokenHashes: readonly string[];
}

/** A world's key. With `netgen: "world"` it is also a `WorldSave`, and with `"characters"` it has no more than this. */
export interface WorldRecord {
  readonly netgen: "world" | "characters";
  readonly revision?: number | undefined;
  /** The id of the lease under which it was written. */
  readonly writer?: string | undefined;
  readonly characters?: readonly HeldCharacter[] | undefined;
  readonly finished?: FinishedMatch | undefined;
  readonly format?: number;
  readonly schema?: string;
}

/** A character's key. With `netgen: "entity"` it is also an `EntitySave`, and `"character"` is one not made yet. */
export interface CharacterRecord {
  readonly netgen: "entity" | "character";
  readonly revision?: number;
  readonly heldBy?: Holder;
}

/** The world that holds a character. */
export interface Holder {
  readonly world: string;
  /** The id of the lease under which it made the claim. */
  readonly writer: string;
  /** It has no `persist`, so no process will load its record. */
  readonly isTemporary: boolean;
}

export function parseWorldRecord(text: string, key: string): WorldRecord {
  const isHeld = (each: unknown): boolean =>
    isJsonObject(each) &&
    typeof each.account === "string" &&
    Number.isSafeInteger(each.claim) &&
    (each.save === null || (isJsonObject(each.save) && Array.isArray(each.save.entities)));
  const { characters = [], ...rest } = parse(text, key, ["world", "characters"], "a world's");
  const { finished } = rest;
  if (
    finished !== undefined &&
    !(isJsonObject(finished) && typeof finished.message === "string" && Array.isArray(finished.tokenHashes))
  ) {
    throw new SaveError("finished", `does not describe a match. The save ${JSON.stringify(key)} is damaged.`);
  }
  if (Array.isArray(characters) && characters.every(isHeld)) return { ...rest, characters } as unknown as WorldRecord;
  throw new SaveError("characters", `is not a list of characters. The save ${JSON.stringify(key)} is damaged.`);
}

export function parseCharacterRecord(text: string, key: string): CharacterRecord {
  const record = parse(text, key, ["entity", "character"], "a character's");
  const { heldBy } = record;
  const isWhole = isJsonObject(heldBy) && typeof heldBy.world === "string" && typeof heldBy.writer === "string";
  if (heldBy === undefined || isWhole) return record as unknown as CharacterRecord;
  throw new SaveError("heldBy", `does not name a world. The save ${JSON.stringify(key)} is damaged.`);
}

function parse(text: string, key: string, kinds: readonly unknown[], whose: string): Record<string, unknown> {
  const name = `The save ${JSON.stringify(key)}`;
  const record = parseSave(text, name);
  const isWhole = isJsonObject(record) && kinds.includes(record.netgen) && Number.isSafeInteger(record.revision ?? 0);
  if (isWhole) return record;
  throw new SaveError(name, `is damaged, or is not ${whose} save. Restore it from a backup, or use another key.`);
}
