/** Hashes of all that affects the wire. They are functions of a description alone, as docs/schema-json.md says. */
import { createHash } from "node:crypto";
import { publicPart } from "../../runtime/description/public-part.js";
import { structsUsedBy } from "../../runtime/description/types.js";
import type { Declarations, EntityDescription, HashedDeclarations } from "../../runtime/world/schema/description.js";

/** What is for people or for other schemas, what only one side acts on, and what follows from the rest. */
const UNHASHED_KEYS = new Set(["was", "extends", "label", "onChange", "updateable", "subclasses", "hash"]);

/** JSON with sorted keys. Under `initial`, the keys are the game's and none is left out. */
function canonical(value: unknown, isInitial: boolean): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, isInitial)).join()}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([key]) => isInitial || !UNHASHED_KEYS.has(key))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, member]) => `${JSON.stringify(key)}:${canonical(member, isInitial || key === "initial")}`);
  return `{${members.join()}}`;
}

function digest(value: unknown): string {
  return createHash("sha256").update(canonical(value, false)).digest("hex");
}

/** Gives a schema and each of its entity classes its hash. */
export function withHashes(format: number, schema: Declarations): HashedDeclarations {
  const sent = publicPart(schema);
  const hashOf = (entity: EntityDescription): string => digest([format, entity, structsUsedBy(sent, [entity])]);
  const entities = schema.entities.map((each, index) => ({ ...each, hash: hashOf(sent.entities[index]!).slice(0, 8) }));
  return { format, hash: digest({ format, ...sent }).slice(0, 16), ...schema, entities };
}
