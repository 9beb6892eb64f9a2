import type { Quaternion } from "netgen";
import { Vector, clamp, distance, headingOf } from "../../demo/football/schema/motion.js";
import { BALL_RADIUS, CAR } from "../../demo/football/schema/pitch.js";

/** What one frame draws. */
export interface Picture {
  readonly timeMs: number;
  readonly car: Vector;
  readonly rotation: Quaternion;
  readonly ball: Vector;
}

/** A gap that looks like a touch, in metres. */
const TOUCH_GAP = 0.05;
/** In m/s. A slower touch is a push, which gives the ball no sudden move to time. */
const MIN_CLOSING_SPEED = 3;
/** A ball that has not moved by then counts as this late. */
const MAX_DELAY_MS = 500;

/**
 * For each time that the drawn car hits the drawn ball, the time until the ball has gained a third of the speed at
 * which they met, away from the car. The pictures are consecutive frames.
 */
export function touchDelays(pictures: readonly Picture[]): number[] {
  const delays: number[] = [];
  const isTouching = (picture: Picture): boolean =>
    distance(nearestOnCar(picture), picture.ball) < BALL_RADIUS + TOUCH_GAP;
  for (let i = 2; i < pictures.length; i++) {
    const touch = pictures[i]!;
    if (!isTouching(touch) || isTouching(pictures[i - 1]!)) continue;
    const away = directionTo(touch.ball, nearestOnCar(pictures[i - 1]!));
    const speedAt = (frame: number, body: "car" | "ball"): number => {
      const [from, to] = [pictures[frame - 1]!, pictures[frame]!];
      return (1000 * (dot(to[body], away) - dot(from[body], away))) / (to.timeMs - from.timeMs);
    };
    const before = speedAt(i - 1, "ball");
    const closing = speedAt(i - 1, "car") - before;
    if (closing < MIN_CLOSING_SPEED) continue;
    for (; i < pictures.length; i++) {
      const delayMs = Math.min(pictures[i]!.timeMs - touch.timeMs, MAX_DELAY_MS);
      if (delayMs < MAX_DELAY_MS && speedAt(i, "ball") - before < closing / 3) continue;
      delays.push(delayMs);
      break;
    }
  }
  return delays;
}

function nearestOnCar({ car, rotation, ball }: Picture): Vector {
  const nose = headingOf(rotation);
  const [x, z] = [ball.x - car.x, ball.z - car.z];
  const forward = clamp(x * nose.x + z * nose.z, CAR.x);
  const sideways = clamp(z * nose.x - x * nose.z, CAR.z);
  return new Vector(
    car.x + forward * nose.x - sideways * nose.z,
    car.y + clamp(ball.y - car.y, CAR.y),
    car.z + forward * nose.z + sideways * nose.x,
  );
}

function directionTo(to: Vector, from: Vector): Vector {
  const length = distance(to, from);
  return new Vector((to.x - from.x) / length, (to.y - from.y) / length, (to.z - from.z) / length);
}

function dot(a: Vector, b: Vector): number {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
