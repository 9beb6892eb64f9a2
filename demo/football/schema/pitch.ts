/** Sizes, in metres. The goals are at the two ends of x, and y is up. */
export const HALF_LENGTH = 30;
export const HALF_WIDTH = 19;
export const CEILING = 14;
/** How much of each side a corner cuts off. */
export const CORNER = 6;
export const GOAL = { halfWidth: 6, height: 5, depth: 4 } as const;
export const BALL_RADIUS = 1.1;
/** Half of a car's size. Its nose points along its own x. */
export const CAR = { x: 1.15, y: 0.4, z: 0.7 } as const;
/** The platform has sloping sides, so that a car can drive onto it. */
export const PLATFORM = { halfBase: 3.8, halfTop: 2.4, height: 0.45, travel: 12 } as const;

/** A piece of the boundary, seen from above. The pitch is on the side to which (-dz, dx) points. */
export interface Wall {
  readonly from: readonly [x: number, z: number];
  readonly to: readonly [x: number, z: number];
  /** The height at which it starts. The wall above a goal's mouth does not reach the ground. */
  readonly bottom: number;
  readonly isNet: boolean;
}

const BACK = HALF_LENGTH + GOAL.depth;

const HALF_OF_WALLS: readonly Wall[] = [
  wall([CORNER - HALF_LENGTH, -HALF_WIDTH], [HALF_LENGTH - CORNER, -HALF_WIDTH]),
  wall([HALF_LENGTH - CORNER, -HALF_WIDTH], [HALF_LENGTH, CORNER - HALF_WIDTH]),
  wall([HALF_LENGTH, CORNER - HALF_WIDTH], [HALF_LENGTH, -GOAL.halfWidth]),
  { ...wall([HALF_LENGTH, -GOAL.halfWidth], [HALF_LENGTH, GOAL.halfWidth]), bottom: GOAL.height },
  { ...wall([BACK, -GOAL.halfWidth], [BACK, GOAL.halfWidth]), isNet: true },
  wall([HALF_LENGTH, GOAL.halfWidth], [HALF_LENGTH, HALF_WIDTH - CORNER]),
  wall([HALF_LENGTH, HALF_WIDTH - CORNER], [HALF_LENGTH - CORNER, HALF_WIDTH]),
];

/** Each wall is as thick as a goal is deep, so the ends of those beside a goal are its sides. */
export const WALLS: readonly Wall[] = HALF_OF_WALLS.flatMap((each) => [
  each,
  { ...each, from: [-each.from[0], -each.from[1]], to: [-each.to[0], -each.to[1]] },
]);

function wall(from: Wall["from"], to: Wall["to"]): Wall {
  return { from, to, bottom: 0, isNet: false };
}

/** A wall's middle, its length, and its turn about y. Its own z then points at the pitch. */
export function placeOf({ from, to }: Wall): { x: number; z: number; length: number; yaw: number } {
  const [dx, dz] = [to[0] - from[0], to[1] - from[1]];
  return { x: from[0] + dx / 2, z: from[1] + dz / 2, length: Math.hypot(dx, dz), yaw: Math.atan2(-dz, dx) };
}
