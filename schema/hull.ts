import { Pawn, rpc, sync } from "netgen";
import type { u8, u16 } from "netgen";
import { COORDINATE, reachToWall } from "./arena.js";
import { Command } from "./command.js";
import { type Ray, reachToCircle } from "./geometry.js";
import { Match } from "./match.js";

/** The size of a hull, for walls and shots alike. */
export const HULL_RADIUS = 20;

/** The health of an undamaged hull. */
export const FULL_HEALTH = 100;

const AXIS = { ...COORDINATE, interpolated: true, lagCompensated: true } as const;

/** Where a shot ends. */
export interface Impact {
  /** How far the shot went. */
  readonly reach: number;
  readonly victim: Hull | null;
}

/** The part of a fighter that shots come from and that shots hit. */
export abstract class Hull extends Pawn {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync() hue: u16 = 0;
  @sync() alive = true;
  /** A player cannot foresee being hit, so this is left out of rollback. Others get it only from nearby. */
  @sync({ group: "vitals", rollback: "never" }) health: u8 = FULL_HEALTH;
  /** No marker: the controller sets it before each update, on the server and in prediction. */
  command: Readonly<Command> = new Command();

  /** Follows one of this hull's shots, among the others where its player saw them. */
  trace(ray: Ray, range: number): Impact {
    const findImpact = (): Impact => {
      let impact: Impact = { reach: Math.min(range, reachToWall(ray)), victim: null };
      for (const other of this.world.entities(Hull)) {
        const reach = other !== this && other.alive ? reachToCircle(ray, other, HULL_RADIUS) : Infinity;
        if (reach < impact.reach) impact = { reach, victim: other };
      }
      return impact;
    };
    return this.command.lagCompensation ? this.world.withLagCompensation(this, findImpact) : findImpact();
  }

  /** Takes damage. It does nothing on a client, where a predicted hit is only a guess. */
  hurt(damage: number, shooter: Hull): void {
    if (!this.world.server) return;
    this.health = Math.max(this.health - damage, 0);
    this.showDamage(damage);
    if (this.health > 0) return;
    this.alive = false;
    this.showWreck();
    this.world.singleton(Match)?.recordFrag(shooter.id, this.id);
  }

  @rpc() showDamage(_damage: u8): void {}
  @rpc() showWreck(): void {}
}
