/** What a player is to an entity. An audience is a sum of these. */
export const OWNER = 1;
export const TEAMMATE = 2;
export const STRANGER = 4;

/** What one player may see of one entity. */
export interface Access {
  readonly role: number;
  /** Whether each of the protocol's sync groups is on. */
  readonly groups: readonly boolean[];
}

/** Who may see a field, a syncable or an RPC: players in one of these roles who have all of these groups on. */
export interface Audience {
  readonly roles: number;
  readonly groups: readonly number[];
}

export function admits(audience: Audience, access: Access): boolean {
  if ((audience.roles & access.role) === 0) return false;
  for (const group of audience.groups) if (!access.groups[group]) return false;
  return true;
}

export function sameAccess(a: Access | null, b: Access | null): boolean {
  if (a === b) return true;
  return a !== null && b !== null && a.role === b.role && a.groups.every((on, group) => on === b.groups[group]);
}
