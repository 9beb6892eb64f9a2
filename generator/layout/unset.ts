import { type FieldModel, type NamedType, type ValueType, orUnset } from "../model.js";

/** The type that a member which is no syncable has on the wire, where it can also say that it was never set. */
export function sentType(member: FieldModel | NamedType): ValueType {
  const type = member.type as ValueType;
  if (!member.mayBeUnset || type.kind === "optional") return type;
  return type.kind === "plain" ? { ...type, root: orUnset(type.root) } : { kind: "optional", inner: type, unset: true };
}
