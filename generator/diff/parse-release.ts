import { savedClass } from "../../runtime/description/shapes.js";
import { memberTypesOf, typesIn } from "../../runtime/description/types.js";
import { isJsonObject } from "../../runtime/saves/tags.js";
import { messageOf } from "../../runtime/world/errors.js";
import { DESCRIPTION_FORMAT, type Declarations } from "../../runtime/world/schema/description.js";
import { withHashes } from "../describe/hash.js";
import type { Release } from "./findings.js";
import { Samples } from "./samples.js";
import { SourceError } from "./source.js";

/** The only one whose `schema.json` does not name it. */
const FIRST_WIRE_VERSION = 3;

const CURE = "Pass the file as `netgen codegen` wrote it, or name its git revision.";

function parse(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new SourceError(`It is not JSON in UTF-8, so it is damaged or no schema.json: ${messageOf(error)}`, CURE);
  }
}

/** The hash vouches for nearly all of the public part. The rest is tried, and throws if it is malformed. */
function isSound(schema: Declarations, hash: unknown): boolean {
  const isNames = (list: unknown): boolean => Array.isArray(list) && list.every((name) => typeof name === "string");
  const hasNames = (value: unknown): boolean =>
    typeof value !== "object" ||
    Object.entries(value ?? {}).every(([key, part]) =>
      key === "was" || key === "extends" ? isNames(part) : key === "initial" || hasNames(part),
    );
  try {
    const owners = [...schema.entities, ...(schema.structs ?? [])];
    const types = owners.flatMap(memberTypesOf).flatMap(typesIn);
    for (const entity of schema.entities) {
      const samples = new Samples(schema);
      samples.ofRoot({ kind: "object", members: samples.membersOf(entity.fields) });
      savedClass(schema, entity, (name) => name);
    }
    const hasLabels = types.every((type) => !("types" in type) || type.types!.every(({ label }) => isNames([label])));
    return hasLabels && hasNames(schema) && withHashes(DESCRIPTION_FORMAT, schema).hash === hash;
  } catch {
    return false;
  }
}

/** Throws `SourceError` for all but a `schema.json` that netgen wrote. Its spacing and line ends do not count. */
export function parseRelease(bytes: Uint8Array): Release {
  const json = parse(bytes);
  if (isJsonObject(json) && (json.netgen === "world" || json.netgen === "entity"))
    throw new SourceError("It is a save, and no schema.json.", "To try a save, run `netgen inspect` on it.");
  if (!isJsonObject(json) || typeof json.format !== "number" || typeof json.hash !== "string" || !json.entities)
    throw new SourceError("It is not a schema.json of netgen.", "That file is in the generated folder of a release.");
  if (json.format > DESCRIPTION_FORMAT)
    throw new SourceError(`It has format ${json.format}, so a newer netgen wrote it.`, "Update netgen.");
  const { format, hash, groups, entities, structs, wireVersion = FIRST_WIRE_VERSION } = json;
  const schema = { ...(groups && { groups }), entities, ...(structs && { structs }) } as unknown as Declarations;
  if (format !== DESCRIPTION_FORMAT || !Number.isInteger(wireVersion) || !isSound(schema, hash))
    throw new SourceError("It is damaged or has been edited, so it describes no release.", CURE);
  return { ...schema, hash, wireVersion: wireVersion as number };
}
