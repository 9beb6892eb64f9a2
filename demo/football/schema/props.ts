import { Entity, Quaternion, entity, rpc, sync } from "netgen";
import { Match, isKickoff } from "./match.js";
import { POSITION, ROTATION, SPEED, Vector, hold } from "./motion.js";
import { BALL_RADIUS, HALF_LENGTH, PLATFORM } from "./pitch.js";

const MAX_BALL_SPEED = 38;
/** Of the platform's swing, in radians a second. */
const SWING_RATE = 0.45;

/** A body that belongs to nobody. */
export abstract class Prop extends Entity {
  @sync(POSITION) readonly position: Vector = new Vector();
  @sync(ROTATION) readonly rotation: Quaternion = new Quaternion();
  @sync(SPEED) readonly velocity: Vector = new Vector();
  @sync(SPEED) readonly angularVelocity: Vector = new Vector();
}

@entity({ predict: "all" })
export class Ball extends Prop {
  override update(): void {
    const { position, velocity, world } = this;
    if (isKickoff(world)) return hold(this, new Vector(0, BALL_RADIUS, 0));

    const excess = Math.hypot(velocity.x, velocity.y, velocity.z) / MAX_BALL_SPEED;
    if (excess > 1) Object.assign(velocity, new Vector(velocity.x / excess, velocity.y / excess, velocity.z / excess));

    const match = world.singleton(Match);
    if (world.server && match?.phase === "play" && Math.abs(position.x) > HALF_LENGTH + BALL_RADIUS) {
      match.score(position.x > 0 ? "blue" : "orange");
    }
  }

  @rpc({ predicted: true }) spark(): void {}
}

/** It swings along the halfway line. */
@entity({ predict: "all" })
export class Platform extends Prop {
  override update(): void {
    if (isKickoff(this.world)) hold(this, new Vector(0, 0, -PLATFORM.travel));
    else this.velocity.z -= SWING_RATE ** 2 * this.position.z * this.world.deltaTime;
  }
}
