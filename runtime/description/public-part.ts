import type { Declarations, FieldDescription } from "../world/schema/description.js";
import { structsUsedBy } from "./types.js";

const PRIVATE_KEYS = ["save", "server"];

function withoutPrivate(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item: FieldDescription) => item?.save !== "only").map(withoutPrivate);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).flatMap(([key, member]: [string, unknown]) => {
    // Under `initial`, the keys are the game's. A layout is of the public part already.
    const kept = key === "initial" || key === "layout" ? member : withoutPrivate(member);
    return PRIVATE_KEYS.includes(key) || (key === "fields" && (kept as unknown[]).length === 0) ? [] : [[key, kept]];
  });
  return Object.fromEntries(entries);
}

/** What a client may know of a schema: all but what only saves or the server use, and the structs that only those hold. */
export function publicPart<Schema extends Declarations>(schema: Schema): Schema {
  const sent = withoutPrivate(schema) as Schema & { structs?: Schema["structs"] };
  sent.structs = structsUsedBy(sent, sent.entities);
  if (sent.structs.length === 0) delete sent.structs;
  return sent;
}
