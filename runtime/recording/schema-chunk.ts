/**
 * The schema that a recording embeds: the length of its JSON, and then that JSON as raw deflate. It is the public part
 * of the description. Format 2 has only a `SchemaLayout`.
 */
import { deflateSync, inflateSync } from "fflate";
import { schemaLayoutOf } from "../description/protocols.js";
import type { ClassLayout } from "../wire/layout/layout.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import type { Description } from "../world/schema/description.js";
import { SCHEMA, writeChunk } from "./chunks.js";
import type { PackedSchema } from "./contents.js";
import { isList, isWhole } from "./header.js";
import { damaged } from "./recording-error.js";

/** Far above any real schema. They bound what a file can make its reader allocate. */
const MAX_JSON_BYTES = 2 ** 26;
const MAX_ROW_WORDS = 2 ** 20;

export function writeSchemaChunk(schema: Description): Uint8Array {
  const json = new TextEncoder().encode(JSON.stringify(schema));
  return writeChunk(SCHEMA, [json.length], deflateSync(json));
}

function isName(value: unknown): boolean {
  return typeof value === "string";
}

/** Only the sizes are checked here. Any other fault shows when the states are read. */
function isClass(value: unknown): boolean {
  const { name, size, fields } = value as ClassLayout;
  const isWithin = (end: number): boolean => isWhole(end, 0, size);
  return (
    isName(name) &&
    isWhole(size, 0, MAX_ROW_WORDS) &&
    fields.every(({ words, exact }) => words.every(isWithin) && exact.every(isWithin))
  );
}

export function readSchema({ size, packed }: PackedSchema, formatVersion: number): SchemaLayout {
  if (size > MAX_JSON_BYTES) throw damaged(`its schema claims ${size} bytes`);
  try {
    const json = new TextDecoder().decode(inflateSync(packed, { out: new Uint8Array(size) }));
    const parsed: unknown = JSON.parse(json);
    const schema = formatVersion === 2 ? (parsed as SchemaLayout) : schemaLayoutOf(parsed as Description);
    if (isList(schema.classes, isClass) && isList(schema.groups, isName) && isList(schema.structs, isName)) {
      return schema;
    }
  } catch {
    // Each way to fail gets the one error below.
  }
  throw damaged("its schema is malformed");
}
