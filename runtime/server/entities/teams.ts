import type { Team } from "../../world/authority.js";
import type { Controller } from "../../world/controllers.js";
import { replicaOf } from "../../world/replica.js";
import type { Journal } from "./journal.js";
import type { ServerReplica } from "./server-replica.js";

/** The teams that `setTeam` has given to entities. A team flows down as an owner does, and stops at another owner. */
export class EntityTeams {
  private readonly given: Map<ServerReplica, Team> = new Map();

  constructor(private readonly journal: Journal) {}

  /** What `setTeam` has given to this very entity. */
  givenTo(replica: ServerReplica): Team | null {
    return this.given.get(replica) ?? null;
  }

  /** Null where the owner's team counts. */
  of(replica: ServerReplica): Team | null {
    if (this.given.size === 0) return null;
    for (let each: ServerReplica | null = replica; each; each = sourceOf(each)) {
      const team = this.given.get(each);
      if (team !== undefined) return team;
    }
    return null;
  }

  /** The roots of all that has one of these teams. */
  rootsIn(teams: readonly (Team | null)[]): ServerReplica[] {
    return [...this.given].flatMap(([replica, team]) => (teams.includes(team) ? withPawn(replica) : []));
  }

  set(replica: ServerReplica, team: Team | null): void {
    if (team !== null && typeof team !== "string" && !Number.isFinite(team))
      throw new TypeError(`setTeam: the team of ${replica.name} must be a string, a finite number or null.`);
    if (!replica.alive || team === this.givenTo(replica)) return;
    if (team === null) this.given.delete(replica);
    else this.given.set(replica, team);
    this.touch(replica);
  }

  /** For an entity that may take its team from elsewhere now, or hand it on to others. */
  noteRelation(replica: ServerReplica): void {
    if (this.given.size > 0) this.touch(replica);
  }

  /** For an entity that is being destroyed. It loses its controller, or its owner leaves, and the rule still reads its team. */
  keep(replica: ServerReplica, ownersTeam: Team | null = null): void {
    const team = this.of(replica) ?? ownersTeam;
    if (team !== null) this.given.set(replica, team);
  }

  forget(replica: ServerReplica): void {
    if (this.given.size > 0) this.given.delete(replica);
  }

  private touch(replica: ServerReplica): void {
    for (const root of withPawn(replica)) root.walk((each) => this.journal.touch(each));
  }
}

/** A controller takes no team from its parent, which may be its own pawn. */
function sourceOf({ controller, parent, kind, ownerId }: ServerReplica): ServerReplica | null {
  const source = kind.isController ? null : ((controller as ServerReplica | null) ?? parent);
  return source?.ownerId === ownerId ? source : null;
}

function withPawn(replica: ServerReplica): ServerReplica[] {
  const pawn = pawnOf(replica);
  return pawn ? [replica, pawn] : [replica];
}

/** A "join" listener also finds a pawn that has gone away without its controller. That one does not count. */
export function pawnOf(replica: ServerReplica): ServerReplica | null {
  const pawn = replica.kind.isController ? (replica.entity as Controller).pawn : null;
  const found = pawn && (replicaOf(pawn) as ServerReplica);
  return found?.isAway && !replica.isAway ? null : found;
}
