/** Finds the values that a body depends on, and that some client never gets. */
import { OWNER, STRANGER, TEAMMATE } from "../wire/access.js";
import type { Declarations, FieldDescription, Receivers } from "../world/schema/description.js";
import type { Replica } from "../world/replica.js";
import type { EntityType } from "../world/schema/protocol.js";

/** A value of an entity, such as `["size", "width"]`. */
export type Path = readonly string[];

const ROLES: Readonly<Record<Receivers, number>> = {
  owner: OWNER,
  team: OWNER | TEAMMATE,
  others: TEAMMATE | STRANGER,
};

const NEW_ENTITIES: WeakMap<EntityType, object> = new WeakMap();

/** Whether all players in these roles get a value. With no roles, whether anyone can. */
export function isSent(type: EntityType, path: Path, roles: number = 0): boolean {
  if (roles & ~type.roles) return false;
  const { description } = type.schema;
  let members: readonly FieldDescription[] | null =
    description.entities.find(({ name }) => name === type.name)!.fields ?? [];
  for (const key of path) {
    if (!members) break;
    const member: FieldDescription | undefined = members.find(({ name }) => name === key);
    if (!member || (roles && member.group) || (member.to && roles & ~ROLES[member.to])) return false;
    members = membersOf(member.type, description);
  }
  return true;
}

/** Null for a type that is sent whole. */
function membersOf(type: FieldDescription["type"], schema: Declarations): readonly FieldDescription[] | null {
  if (type.kind === "nullable") return membersOf(type.inner, schema);
  if (type.kind === "object") return type.members ?? [];
  if (type.kind === "syncable") return type.fields ?? [];
  if (type.kind === "struct")
    return type.fields ?? schema.structs!.find(({ name }) => name === type.name)!.fields ?? [];
  return null;
}

/** A client has the initial value in place of one that it does not get, so a constant is the same everywhere. */
export function isInitial({ entity, kind: { type } }: Replica, path: Path): boolean {
  if (!NEW_ENTITIES.has(type)) NEW_ENTITIES.set(type, new type.class());
  const [value, initial] = [valueAt(entity, path), valueAt(NEW_ENTITIES.get(type), path)];
  return isIterable(value) && isIterable(initial)
    ? String([...value]) === String([...initial])
    : Object.is(value, initial);
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], root);
}

function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}
