/** Line of sight, as docs/visibility.md states it. */
import type { Entity } from "netgen";

export const FOG_FAULT = new Error("The fog has failed.");

export interface FogSettings {
  readonly lingerTicks: number;
  readonly perTeam: boolean;
  /** Each number is another map. */
  readonly walls: number;
}

/** One call of `setSight`: the game's test, and what each player has seen through it. */
export class Fog {
  /** The questions that the server may still ask in this tick. Null where the manual leaves that open. */
  open: Set<string> | null = null;
  /** By player id: the last tick in which each entity stays in view, if it is not seen again. */
  private readonly lastTicks = new Map<number, Map<Entity, number>>();

  constructor(
    readonly type: abstract new (...args: never[]) => Entity,
    public settings: FogSettings,
  ) {}

  /** The same for all who share an answer. */
  question(playerId: number, team: unknown, { id }: Entity): string {
    return `${this.settings.perTeam && team !== null ? `team ${team}` : `player ${playerId}`} about ${id}`;
  }

  /** The game's test. */
  isClear(playerId: number, team: unknown, entity: Entity): boolean {
    const { x, y } = entity as Entity & { x: number; y: number };
    const { perTeam, walls } = this.settings;
    const viewer = perTeam && team !== null ? String(team).length : playerId;
    if ((x + y + viewer + walls) % 19 === 0) throw FOG_FAULT;
    return (Math.floor(x / 8) + Math.floor(y / 8) + viewer + walls) % 3 !== 0;
  }

  /** The last tick in view after this tick's answer, or null if the entity is hidden. */
  lastTickAfter(playerId: number, team: unknown, entity: Entity, tick: number): number | null {
    try {
      if (this.isClear(playerId, team, entity)) return tick + this.settings.lingerTicks;
    } catch {
      return null;
    }
    const last = this.recall(playerId, entity);
    return last !== null && last >= tick ? last : null;
  }

  recall(playerId: number, entity: Entity): number | null {
    return this.lastTicks.get(playerId)?.get(entity) ?? null;
  }

  remember(playerId: number, entity: Entity, lastTick: number | null): void {
    const known = this.lastTicks.get(playerId) ?? new Map<Entity, number>();
    this.lastTicks.set(playerId, known);
    if (lastTick === null) known.delete(entity);
    else known.set(entity, lastTick);
  }

  forget(playerId: number): void {
    this.lastTicks.delete(playerId);
  }
}
