import { type Access, OWNER, admits } from "../../wire/access.js";
import type { Kind } from "../../world/schema/kinds.js";
import { type FieldInfo, ON_ENTITY } from "../../world/schema/protocol.js";
import type { Changes } from "./changes.js";
import type { ClientReplica } from "./client-replica.js";

type Member = Pick<FieldInfo, "name" | "holder" | "audience">;

/** A spawn that is only predicted has no access yet, and is the player's own. */
function hides(access: Access | null, { audience }: Member): boolean {
  return access ? !admits(audience, access) : (audience.roles & OWNER) === 0;
}

const membersByKind: WeakMap<Kind, ReadonlyMap<string, Member>> = new WeakMap();

/** The fields and syncables of an entity by their paths, such as `"journal.title"`. */
function membersOf({ kind }: ClientReplica): ReadonlyMap<string, Member> {
  const { fields, syncables } = kind.type;
  const pathOf = ({ holder, name }: Member): string =>
    holder === ON_ENTITY ? name : `${pathOf(syncables[holder]!)}.${name}`;
  if (!membersByKind.has(kind))
    membersByKind.set(kind, new Map([...fields, ...syncables].map((member) => [pathOf(member), member])));
  return membersByKind.get(kind)!;
}

export function isHidden(replica: ClientReplica, path: string): boolean {
  const member = membersOf(replica).get(path);
  if (!member) throw new Error(`isHidden: ${replica.kind.type.name}.${path} is not a @sync field.`);
  return hides(replica.access, member);
}

/** A member that is hidden or shown has changed, even if its value has not. */
export function setAccess(replica: ClientReplica, access: Access, changes: Changes): void {
  const before = replica.access;
  replica.access = access;
  if (!replica.announced) return;
  for (const [path, member] of membersOf(replica)) {
    if (hides(before, member) === hides(access, member)) continue;
    const name = path.split(".")[0]!;
    changes.touch(replica);
    if (replica.fieldVersions?.has(name)) replica.fieldVersions.set(name, replica.version);
  }
}
