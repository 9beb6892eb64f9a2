import { Car, Pedals } from "./car.js";
import { Vector, clamp, distance, headingOf } from "./motion.js";
import { HALF_LENGTH, HALF_WIDTH } from "./pitch.js";
import { Ball } from "./props.js";

/** How a bot drives. The nearer car of a team attacks, and the other covers. */
export function choosePedals(car: Car): Pedals {
  const pedals = new Pedals();
  const [ball] = car.world.entities(Ball);
  if (!ball) return pedals;
  const range = distance(car.position, ball.position);
  const covers = car.world
    .entities(Car)
    .some((mate) => mate.team === car.team && distance(mate.position, ball.position) < range - 2);
  const target = covers ? coverPoint(car, ball) : attackPoint(car, ball, range);

  const nose = headingOf(car.rotation);
  const [x, z] = [target.x - car.position.x, target.z - car.position.z];
  const angle = Math.atan2(x * nose.z - z * nose.x, x * nose.x + z * nose.z) - 0.1 * car.angularVelocity.y;
  const isInsideTurn = Math.hypot(x, z) < 6 && Math.abs(angle) > 1.1;
  const isBlocked = Math.hypot(car.velocity.x, car.velocity.z) < 1 && car.world.random() < 0.1;
  const isBackingOff = car.velocity.x * nose.x + car.velocity.z * nose.z < -0.5 && car.world.random() < 0.8;

  pedals.throttle = isInsideTurn || isBlocked || isBackingOff ? -1 : 1;
  pedals.steer = Math.abs(angle) < 0.12 ? 0 : Math.sign(angle) * pedals.throttle;
  pedals.boost = !covers && pedals.throttle > 0 && Math.abs(angle) < 0.25 && range > 8;
  pedals.jump = range < 4.5 && ball.position.y > car.position.y + 1.8;
  return pedals;
}

/** Behind the ball as seen from the goal, and closer to it as the car comes near. */
function attackPoint(car: Car, { position, velocity }: Ball, range: number): Vector {
  const lead = Math.min(range / 25, 0.6);
  const [x, z] = [position.x + velocity.x * lead, position.z + velocity.z * lead];
  const toGoal = Math.atan2(-z, car.attack * (HALF_LENGTH + 2) - x);
  const behind = Math.min(0.6 + 0.35 * range, 7);
  return onPitch(x - Math.cos(toGoal) * behind, z - Math.sin(toGoal) * behind);
}

function coverPoint(car: Car, { position }: Ball): Vector {
  return onPitch(position.x - car.attack * 16, position.z / 3);
}

function onPitch(x: number, z: number): Vector {
  return new Vector(clamp(x, HALF_LENGTH - 1.5), 0, clamp(z, HALF_WIDTH - 1.5));
}
