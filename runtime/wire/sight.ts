/** What a player is to an entity. An audience is a sum of these. */
export const OWNER = 1;
export const TEAMMATE = 2;
export const STRANGER = 4;

/** What one player may see of one entity. */
export interface Sight {
  readonly role: number;
  /** Whether each of the protocol's sync groups is on. */
  readonly groups: readonly boolean[];
}

/** Who may see a field, a syncable or an RPC: players in one of these roles who have all of these groups on. */
export interface Audience {
  readonly roles: number;
  readonly groups: readonly number[];
}

export function admits(audience: Audience, sight: Sight): boolean {
  if ((audience.roles & sight.role) === 0) return false;
  for (const group of audience.groups) if (!sight.groups[group]) return false;
  return true;
}

export function sameSight(a: Sight | null, b: Sight | null): boolean {
  if (a === b) return true;
  return a !== null && b !== null && a.role === b.role && a.groups.every((on, group) => on === b.groups[group]);
}
