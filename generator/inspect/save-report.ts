/** What the present schema has no place for in a save, or would refuse. It reads the save as a load does. */
import { savedClass } from "../../runtime/description/shapes.js";
import { checkSave, decodeSave, parseSave } from "../../runtime/saves/check-save.js";
import type { Findings } from "../../runtime/saves/findings.js";
import type { Save } from "../../runtime/saves/format.js";
import { KeptWorld } from "../../runtime/saves/kept-entities.js";
import { link } from "../../runtime/saves/linking.js";
import { SaveReader } from "../../runtime/saves/read-save.js";
import { SaveError } from "../../runtime/saves/save-error.js";
import { type SavedSchema, savedSchema } from "../../runtime/saves/schema.js";
import type { Declarations } from "../../runtime/world/schema/description.js";

export interface SaveReport {
  readonly kind: Save["netgen"];
  readonly format: number;
  readonly entities: number;
  readonly players: number;
  readonly dropped: readonly string[];
  /** The first fault at each place of the schema. */
  readonly refused: readonly string[];
}

/** Whether a file starts as a JSON object does, in any encoding. No recording does. */
export function looksLikeSave(bytes: Uint8Array): boolean {
  const padding = [0, 9, 10, 13, 32, 0xef, 0xbb, 0xbf, 0xfe, 0xff];
  return bytes.find((byte) => !padding.includes(byte)) === "{".charCodeAt(0);
}

/** Throws `SaveError` for a file that no schema could load. */
export function openSave(bytes: Uint8Array): Save {
  const save = parseSave(decodeSave(bytes, "The file"), "The file");
  checkSave(save);
  return save;
}

export function savedSchemaIn(schema: Declarations): SavedSchema {
  const classes = schema.entities.map((entity) => savedClass(schema, entity, (name) => name));
  return savedSchema(classes, schema.groups ?? []);
}

/** `foreign` is set for a save of another game. */
export function trySave(
  save: Save,
  schema: SavedSchema,
  forget: readonly string[],
): { findings: Findings; foreign?: SaveError } {
  const reader = new SaveReader(link(save).save, schema, forget, {
    world: new KeptWorld(),
    idOf: ({ id }) => id,
    create: () => ({}),
    setTimer: () => {},
  });
  try {
    reader.read();
    return { findings: reader.findings };
  } catch (error) {
    if (!(error instanceof SaveError)) throw error;
    return { findings: reader.findings, foreign: error };
  }
}

export function inspectSave(save: Save, schema: Declarations, forget: readonly string[] = []): SaveReport {
  const { findings, foreign } = trySave(save, savedSchemaIn(schema), forget);
  return {
    kind: save.netgen,
    format: save.format,
    entities: save.entities.filter(({ destroyed }) => !destroyed).length,
    players: save.netgen === "world" ? save.players.length : 0,
    dropped: [...findings.dropped],
    refused: [...(foreign ? [foreign] : []), ...findings.refused.values()].map(({ message }) => message),
  };
}

/** Names come from the file, so none may act on a terminal. */
export function formatSaveReport({ kind, format, entities, players, dropped, refused }: SaveReport): string {
  const printable = (text: string): string => text.replace(/\p{Cc}/gu, "\uFFFD");
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : ["", title, ...lines.map((line) => `  ${printable(line)}`)];
  const verdict =
    dropped.length > 0 ? "It loads. Later saves keep what has no place, until forget names it." : "It loads whole.";
  return [
    `A saved ${kind} in format ${format}. Entities: ${entities}. Players: ${players}.`,
    ...section("Not in the game:", dropped),
    ...section("Refused:", refused),
    "",
    refused.length > 0 ? "It does not load as it is." : verdict,
  ].join("\n");
}
