/** Finds what the schema says of a field. A value alone does not show that it is an angle or a rotation. */
import type { Declarations, Member, SyncableType, ValueType } from "../world/schema/description.js";
import type { EntityType } from "../world/schema/protocol.js";

/** The type of a field, or of a part of one. */
export interface FieldType {
  /** Undefined inside plain data, whose parts are compared by their values. */
  readonly kind: string | undefined;
  partAt(key: unknown): FieldType;
}

type Described = ValueType | SyncableType;

/** `field` is named as a correction names it. */
export function typeOfField({ name, schema: { description } }: EntityType, field: string): FieldType {
  const { fields = [] } = description.entities.find((entity) => entity.name === name) ?? {};
  const whole = typeOf({ kind: "syncable", name, fields }, description);
  return field.split(".").reduce((type, key) => type.partAt(key), whole);
}

function typeOf(type: Described | undefined, schema: Declarations): FieldType {
  if (type?.kind === "nullable" || type?.kind === "optional") return typeOf(type.inner, schema);
  return { kind: type?.kind, partAt: (key) => typeOf(type && partOf(type, key, schema), schema) };
}

function partOf(type: Described, key: unknown, { structs }: Declarations): Described | undefined {
  const among = (members: readonly Member<Described>[] = []): Described | undefined =>
    members.find(({ name }) => name === key)?.type;
  switch (type.kind) {
    case "syncable":
      return among(type.fields);
    case "struct":
      return among(type.fields ?? structs?.find(({ name }) => name === type.name)?.fields);
    case "object":
      return among(type.members);
    case "tuple":
      return type.items[key as number];
    case "array":
      return type.item;
    default:
      return undefined;
  }
}
