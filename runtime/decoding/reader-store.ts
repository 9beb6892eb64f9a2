import type { EntityRows } from "../client/entities/entity-rows.js";
import type { TrackedKind } from "../client/entities/track.js";
import type { Rows } from "../store/rows.js";

/** What a reader of these classes writes into. */
export function storeFor(kinds: readonly TrackedKind[], rows: Rows): Pick<EntityRows, "rows" | "scratch"> {
  const size = kinds.reduce((most, { type, exactRows }) => Math.max(most, type.codec.size, exactRows.size), 0);
  return { rows, scratch: rows.allocate(size) };
}
