/** The description that a server sends. Nothing in it is trusted. */
import { type ClientLimits, LimitError } from "../client/settings.js";
import { type AnyType, heldStruct, memberTypesOf, partsOf } from "../description/types.js";
import { readBaselineHeader, unpackBaseline } from "../wire/messages/baseline.js";
import type { SentDescription, PlainDefinition } from "../world/schema/description.js";
import { DESCRIPTION_FORMAT } from "../world/schema/description.js";

/** Far above any real schema. A few structs that each hold the next one twice could otherwise ask for any amount. */
const MAX_TYPES = 1_000_000;

function checkSize(schema: SentDescription): void {
  let count = 0;
  const visit = (type: AnyType, named: readonly PlainDefinition[] = []): void => {
    if (++count > MAX_TYPES) throw new Error(`it has more than ${MAX_TYPES} types`);
    if ("bits" in type && !(type.bits > 0 && type.bits <= 64)) throw new Error(`a number has ${type.bits} bits`);
    if (type.kind === "named") return visit(named[type.index]!, named);
    const parts = type.kind === "struct" ? memberTypesOf(heldStruct(schema, type)) : partsOf(type);
    if (type.kind === "plain") named = type.types ?? [];
    // Plain data may hold itself, but only where a value can do without it.
    const mayEnd = (index: number): boolean =>
      type.kind === "union" ? index !== type.initial : type.kind === "list" || ("inner" in type && !("unset" in type));
    for (const [index, part] of parts.entries()) if (part.kind !== "named" || !mayEnd(index)) visit(part, named);
  };
  for (const owner of [...schema.entities, ...(schema.structs ?? [])]) {
    for (const type of memberTypesOf(owner)) visit(type);
  }
}

/** It checks only what bounds the work. Any other fault throws as the description is laid out. */
export function readDescription(packed: Uint8Array, limits: ClientLimits): SentDescription {
  const { size } = readBaselineHeader(packed);
  if (size > limits.maxDescriptionBytes) throw new LimitError("maxDescriptionBytes", limits);
  const schema = JSON.parse(new TextDecoder().decode(unpackBaseline(packed, size))) as SentDescription;
  if (schema.format !== DESCRIPTION_FORMAT) throw new Error(`it has format ${schema.format}`);
  checkSize(schema);
  return schema;
}
