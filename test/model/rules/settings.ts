import type { Entity } from "netgen";
import { Driver } from "../../fixtures/games/schema/index.js";
import type { Fog } from "./fog.js";

export type Team = string | number | null;

/** What the game has set for the whole world, as opposed to one player's view of it. */
export class WorldSettings {
  /** By player id. */
  readonly teams = new Map<number, Team>();
  /** What `setTeam` has given, and what a destroyed entity had by way of others. */
  readonly entityTeams = new Map<Entity, Team>();
  /** The audiences of chosen entities. */
  readonly audiences = new Map<Entity, readonly string[]>();
  /** Those that `setVisible` has hidden from somebody. */
  readonly everHidden = new Set<Entity>();
  readonly fogs = new Map<unknown, Fog>();

  teamOf(entity: Entity): Team {
    return this.ownTeamOf(entity) ?? this.teams.get(entity.ownerId) ?? null;
  }

  ownTeamOf(entity: Entity): Team {
    const given = this.entityTeams.get(entity) ?? null;
    if (given !== null || entity instanceof Driver) return given;
    const above = entity.world.entities(Driver).find(({ pawn }) => pawn === entity) ?? entity.parent;
    return above?.ownerId === entity.ownerId ? this.ownTeamOf(above) : null;
  }

  fogsOf(entity: Entity): Fog[] {
    return [...this.fogs.values()].filter(({ type }) => entity instanceof type);
  }
}
