/** The same physics runs on the server and on each client. Rapier's `init()` must have finished first. */
import { CoefficientCombineRule, ColliderDesc, World as Engine, RigidBodyDesc } from "@dimforge/rapier3d-compat";
import type { World } from "netgen";
import { type BodyPlan, RapierPhysics } from "netgen/rapier";
import { Car } from "./schema/car.js";
import { Vector, distance, turnedBy } from "./schema/motion.js";
import { BALL_RADIUS, CAR, CEILING, GOAL, PLATFORM, WALLS, type Wall, placeOf } from "./schema/pitch.js";
import { Ball, Platform } from "./schema/props.js";

const GRAVITY = 20;
/** The change in the ball's velocity, within one step, that makes sparks. */
const HARD_HIT = 12;

export class FootballPhysics extends RapierPhysics {
  constructor(private readonly game: World) {
    super(game, new Engine(new Vector(0, -GRAVITY, 0)));
    for (const y of [-2, CEILING + 2])
      this.engine.createCollider(ColliderDesc.cuboid(40, 2, 30).setTranslation(0, y, 0));
    for (const wall of WALLS) this.engine.createCollider(wallCollider(wall));
    this.addBodies(Ball, planBall);
    this.addBodies(Platform, planPlatform);
    this.addBodies(Car, planCar);
  }

  override lateUpdate(): void {
    const [ball] = this.game.entities(Ball);
    const before = ball && { ...ball.velocity };
    super.lateUpdate();
    if (before && distance(before, ball.velocity) > HARD_HIT) this.game.actFor(ball, () => ball.spark());
  }
}

function wallCollider(wall: Wall): ColliderDesc {
  const { x, z, length, yaw } = placeOf(wall);
  const half = GOAL.depth / 2;
  return ColliderDesc.cuboid(length / 2, CEILING / 2, half)
    .setTranslation(x - Math.sin(yaw) * half, wall.bottom + CEILING / 2, z - Math.cos(yaw) * half)
    .setRotation(turnedBy(yaw));
}

function planBall(): BodyPlan {
  const shape = ColliderDesc.ball(BALL_RADIUS).setMass(20).setRestitution(0.65);
  return {
    body: RigidBodyDesc.dynamic().setGravityScale(0.7).setLinearDamping(0.25).setAngularDamping(0.5),
    colliders: [shape.setRestitutionCombineRule(CoefficientCombineRule.Max)],
  };
}

function planPlatform(): BodyPlan {
  const { halfBase, halfTop, height } = PLATFORM;
  const square = (half: number, y: number): number[] => [-half, half].flatMap((x) => [x, y, -half, x, y, half]);
  const corners = new Float32Array([...square(halfBase, -0.02), ...square(halfTop, height)]);
  return { body: RigidBodyDesc.kinematicVelocityBased(), colliders: [ColliderDesc.convexHull(corners)!] };
}

/** A car stays upright and slides freely. `Car.drive` does the work of its tyres. */
function planCar(): BodyPlan {
  const shape = ColliderDesc.cuboid(CAR.x, CAR.y, CAR.z).setMass(180).setFriction(0);
  return {
    body: RigidBodyDesc.dynamic().enabledRotations(false, true, false),
    colliders: [shape.setFrictionCombineRule(CoefficientCombineRule.Min)],
  };
}
