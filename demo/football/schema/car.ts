import { Pawn, Quaternion, entity, struct, sync } from "netgen";
import type { u8 } from "netgen";
import { RapierPhysics } from "netgen/rapier";
import { type Team, isKickoff } from "./match.js";
import { POSITION, ROTATION, SPEED, Vector, clamp, headingOf, hold } from "./motion.js";
import { CAR } from "./pitch.js";
import { Platform } from "./props.js";

export const SEATS = 4;

const DOWN = new Vector(0, -1, 0);
/** How far below its floor a car still grips, as on the platform's slope. */
const SUSPENSION = 0.45;
const ACCELERATION = 18;
const BOOST_ACCELERATION = 26;
/** These three are shares of a speed that go in a second. With the drag, a car reaches 15 m/s, and 22 with boost. */
const DRAG = 1.2;
const GRIP = 9;
const STEERING_RESPONSE = 12;
const TURN_RATE = 2.5;
const FULL_TURN_SPEED = 4;
const JUMP_SPEED = 8.5;

export function teamOf(seat: number): Team {
  return seat % 2 === 0 ? "blue" : "orange";
}

@struct()
export class Pedals {
  @sync({ min: -1, max: 1, step: 1 }) throttle: number = 0;
  /** Left is positive. */
  @sync({ min: -1, max: 1, step: 1 }) steer: number = 0;
  @sync() boost: boolean = false;
  @sync({ once: true }) jump: boolean = false;
}

@entity({ predict: "all" })
export class Car extends Pawn {
  @sync(POSITION) readonly position: Vector = new Vector();
  @sync(ROTATION) readonly rotation: Quaternion = new Quaternion();
  @sync(SPEED) readonly velocity: Vector = new Vector();
  @sync(SPEED) readonly angularVelocity: Vector = new Vector();
  @sync({ max: SEATS - 1 }) seat: u8 = 0;
  @sync() isBoosting: boolean = false;

  get team(): Team {
    return teamOf(this.seat);
  }

  /** The sign of x at the goal that it attacks. */
  get attack(): number {
    return this.team === "blue" ? 1 : -1;
  }

  drive(pedals: Readonly<Pedals>): void {
    this.isBoosting = pedals.boost;
    if (isKickoff(this.world)) return this.lineUp();
    const ground = this.world.local(RapierPhysics).castRay(this.position, DOWN, CAR.y + SUSPENSION, this);
    if (!ground) return;
    this.roll(pedals, ground.entity instanceof Platform ? ground.entity.velocity : new Vector());
    if (pedals.jump) this.velocity.y = JUMP_SPEED;
  }

  private lineUp(): void {
    const [back, side] = this.seat < 2 ? [15, 4] : [23, -5];
    hold(this, new Vector(-this.attack * back, CAR.y, this.attack * side), this.attack > 0 ? 0 : Math.PI);
  }

  /** The tyres work against the ground's own velocity, so a car that stands on the platform goes with it. */
  private roll({ throttle, steer, boost }: Readonly<Pedals>, ground: Vector): void {
    const { velocity, angularVelocity } = this;
    const { deltaTime } = this.world;
    const nose = headingOf(this.rotation);
    const [x, z] = [velocity.x - ground.x, velocity.z - ground.z];
    let forward = x * nose.x + z * nose.z;
    forward += ((boost ? BOOST_ACCELERATION : throttle * ACCELERATION) - DRAG * forward) * deltaTime;
    const sideways = (z * nose.x - x * nose.z) * (1 - GRIP * deltaTime);
    velocity.x = ground.x + forward * nose.x - sideways * nose.z;
    velocity.z = ground.z + forward * nose.z + sideways * nose.x;

    // The throttle counts as some speed, so that a car can turn away from a wall.
    const turn = steer * TURN_RATE * clamp(forward / FULL_TURN_SPEED + throttle / 3, 1);
    angularVelocity.y += (turn - angularVelocity.y) * STEERING_RESPONSE * deltaTime;
  }
}
