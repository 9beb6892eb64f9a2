import { Entity, SyncTimer, entity, sync } from "netgen";
import type { u16 } from "netgen";
import { COORDINATE } from "./arena.js";
import { type Ray, pointAlong } from "./geometry.js";
import type { Hull } from "./hull.js";

/** The blaster's figures. Its bolts fall short of the interest radius, so a shooter sees all that they can hit. */
export const BLASTER = { damage: 12, speed: 720, flightSeconds: 0.65, cooldownSeconds: 0.15 } as const;

const AXIS = { ...COORDINATE, interpolated: true } as const;

/** The blaster's projectile. It belongs to the player who fired it, so their client predicts its flight. */
@entity({ position: ["x", "y"] })
export class Bolt extends Entity {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync({ angleBits: 12 }) angle = 0;
  @sync() hue: u16 = 0;
  @sync({ to: "owner" }) shooter: Hull | null = null;
  @sync({ to: "owner" }) readonly flight = new SyncTimer();

  /** Sets a new bolt on its way. Call it in the hook of `world.spawn`. */
  launch(shooter: Hull, ray: Ray): void {
    Object.assign(this, ray, { shooter, hue: shooter.hue });
    this.flight.start(BLASTER.flightSeconds);
  }

  override update(): void {
    const { shooter } = this;
    if (!shooter || shooter.isDestroyed || this.flight.isDone) return this.destroy();
    const stride = BLASTER.speed * this.world.deltaTime;
    const { reach, victim } = shooter.trace(this, stride);
    Object.assign(this, pointAlong(this, reach));
    victim?.hurt(BLASTER.damage, shooter);
    if (reach < stride) this.destroy();
  }
}
