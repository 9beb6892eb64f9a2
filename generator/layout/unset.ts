import type { FieldModel, NamedType, PlainPart, ValueType } from "../model.js";

/** A part that may be left unset. One whose type has `undefined` can say so already. */
export function orUnset(part: PlainPart): PlainPart {
  return part.kind === "optional" ? part : { kind: "optional", inner: part, unset: true };
}

/** The type that a member which is no syncable has on the wire, where it can also say that it was never set. */
export function sentType(member: FieldModel | NamedType): ValueType {
  const type = member.type as ValueType;
  if (!member.mayBeUnset || type.kind === "optional") return type;
  return type.kind === "plain" ? { ...type, root: orUnset(type.root) } : { kind: "optional", inner: type, unset: true };
}
