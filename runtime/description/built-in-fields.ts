/** The fields that netgen adds to those of the game. */
import type * as described from "../world/schema/description.js";
import type { FieldDescription, ValueType } from "../world/schema/description.js";
import { ASLEEP, RELAYED_INPUT, SPAWN_KEY } from "../world/simulation/sharing.js";
import { findStruct } from "./types.js";

const I32: ValueType = { kind: "integer", min: -0x80000000, max: 0x7fffffff };

/** Its class is netgen's `Pawn`, even in a game that has a class of that name. */
export const PAWN_REFERENCE: ValueType = { kind: "reference", classes: ["Pawn"], optional: true };

const TIMER: described.Members = {
  fields: [
    { name: "startTick", type: I32, initial: -1 },
    { name: "pausedTick", type: I32, initial: -1 },
    { name: "seconds", type: { kind: "float", bits: 64 } },
  ],
};

/** A collection has none. */
export function syncableMembers(type: described.SyncableType): described.Members {
  return type.kind === "syncable" ? type : type.kind === "timer" ? TIMER : {};
}

/** A `once` field is left out: others would repeat it, and the state that brings it has its effects already. */
function relayedInput({ fields = [] }: described.StructDescription): FieldDescription[] {
  const held = fields.filter(({ once }) => !once);
  if (held.length === 0) return [];
  const members = held.map(({ name, was, type }) => ({ name, ...(was && { was }), type: type as ValueType }));
  const initial = Object.fromEntries(
    held.flatMap(({ name, initial }) => (initial === undefined ? [] : [[name, initial]])),
  );
  return [{ name: RELAYED_INPUT, type: { kind: "object", members }, initial, to: "others" }];
}

/** What a client that does not own the entity needs to run it. */
function sharingFields(schema: described.Declarations, { input, to }: described.EntityDescription): FieldDescription[] {
  return [
    { name: ASLEEP, type: { kind: "boolean" } },
    { name: SPAWN_KEY, type: I32 },
    ...(input && to !== "owner" ? relayedInput(findStruct(schema, input)!) : []),
  ];
}

/** All that an entity's row holds, in order. */
export function sentFields(schema: described.Declarations, entity: described.EntityDescription): FieldDescription[] {
  const isController = entity.base === "HumanController" || entity.base === "AiController";
  return [
    ...(isController ? [{ name: "pawn", type: PAWN_REFERENCE }] : []),
    ...(entity.fields ?? []),
    ...(entity.predict ? sharingFields(schema, entity) : []),
  ];
}
