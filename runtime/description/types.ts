/** Questions about the types of a description. */
import type * as described from "../world/schema/description.js";
import type { Declarations, FieldDescription, Member, PlainPart, ValueType } from "../world/schema/description.js";

export type FieldType = FieldDescription["type"];
/** Anything that has a `kind`. */
export type AnyType = FieldType | PlainPart | described.PlainDefinition;

export function isSyncable(type: FieldType): type is described.SyncableType {
  return ["list", "set", "map", "timer", "syncable"].includes(type.kind);
}

export function findStruct(
  { structs }: Declarations,
  name: string | undefined,
): described.StructDescription | undefined {
  return structs?.find((struct) => struct.name === name);
}

/** A struct as one place holds it. */
export function heldStruct(schema: Declarations, { name, fields }: described.StructType): described.StructDescription {
  const struct = findStruct(schema, name)!;
  return fields ? { ...struct, fields } : struct;
}

/** The name that a class has in the game's code. */
export function sourceName(name: string): string {
  return name.replace(/#\d+$/, "");
}

/** The type that a member which is no syncable has on the wire, where it can also say that it was never set. */
export function sentType(member: Member<FieldType>): ValueType {
  const type = member.type as ValueType;
  if (!member.mayBeUnset || type.kind === "optional") return type;
  if (type.kind !== "plain") return { kind: "optional", inner: type, unset: true };
  return type.root.kind === "optional" ? type : { ...type, root: { kind: "optional", inner: type.root, unset: true } };
}

function typesOf(members: readonly { readonly type: AnyType }[] = []): AnyType[] {
  return members.map(({ type }) => type);
}

/** The types of the fields, the parameters and the replies of a class. */
export function memberTypesOf(owner: Pick<described.EntityDescription, "fields" | "rpcs" | "requests">): AnyType[] {
  const { fields, rpcs = [], requests = [] } = owner;
  return [
    ...typesOf(fields),
    ...[...rpcs, ...requests].flatMap(({ parameters }) => typesOf(parameters)),
    ...requests.flatMap(({ reply }) => (typeof reply === "object" ? reply : [])),
  ];
}

export function partsOf(type: AnyType): readonly AnyType[] {
  if (type.kind === "syncable" || type.kind === "struct") return memberTypesOf(type);
  if (type.kind === "object") return typesOf(type.members);
  if (type.kind === "plain") return [type.root, ...(type.types ?? [])];
  if (type.kind === "map") return [type.key, type.item];
  if (type.kind === "tuple") return type.items;
  if (type.kind === "union") return type.variants;
  return "inner" in type ? [type.inner] : "item" in type ? [type.item] : [];
}

/** A type and all that is spelt out inside it, holders first. It does not look up structs. */
export function typesIn(type: AnyType): AnyType[] {
  return [type, ...partsOf(type).flatMap(typesIn)];
}

/** The classes whose instances a value of this very type may be, entities aside. */
export function classesNamedBy(type: AnyType): readonly string[] {
  if (type.kind === "struct") return [type.name, ...(type.subclasses ?? [])];
  return "class" in type && type.class ? [type.class] : [];
}

/** The structs that these entity classes can hold or take, at any depth, in the schema's order. */
export function structsUsedBy(
  schema: Declarations,
  entities: readonly Omit<described.EntityDescription, "hash">[],
): described.StructDescription[] {
  const namedBy = (owner: described.Members): string[] => memberTypesOf(owner).flatMap(typesIn).flatMap(classesNamedBy);
  const names = new Set(entities.flatMap((entity) => [...namedBy(entity), entity.input]));
  for (const name of names) for (const inner of namedBy(findStruct(schema, name) ?? {})) names.add(inner);
  return (schema.structs ?? []).filter(({ name }) => names.has(name));
}

/** Whether a row of this class has a word that a rewind gives back. A collection has none. */
export function hasLagCompensation(
  schema: Declarations,
  { fields = [] }: described.Members,
  isInherited: boolean = false,
): boolean {
  const rewinds = (type: AnyType, isOn: boolean): boolean => {
    if (type.kind === "struct") return hasLagCompensation(schema, heldStruct(schema, type), isOn);
    if (type.kind === "syncable") return hasLagCompensation(schema, type, isOn);
    if (type.kind === "object" || type.kind === "tuple") return partsOf(type).some((part) => rewinds(part, isOn));
    return type.kind === "nullable" ? isOn || rewinds(type.inner, false) : isOn && !("item" in type);
  };
  return fields.some(({ type, lagCompensated = isInherited }) => rewinds(type, lagCompensated));
}
