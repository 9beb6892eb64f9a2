import * as Flat from "@dimforge/rapier2d-compat";
import * as Rapier from "@dimforge/rapier3d-compat";
import { Disc, Globe } from "../fixtures/rapier-both/schema/index.js";

await Promise.all([Flat.init(), Rapier.init()]);

const SPACE = {
  name: "3D",
  R: Rapier,
  Thing: Globe,
  vector: (x = 0, y = 0) => ({ x, y, z: 0 }),
  /** About z, which is the only axis in 2D. */
  spin: (z: number) => ({ x: 0, y: 0, z }),
  turn: (angle: number) => ({ x: 0, y: 0, z: Math.sin(angle / 2), w: Math.cos(angle / 2) }),
  spinOf: (spin: Rapier.Vector) => spin.z,
  angleOf: ({ z, w }: Rapier.Rotation) => 2 * Math.atan2(z, w),
};

const same = (value: number) => value;
const vector = (x = 0, y = 0) => ({ x, y });
const PLANE = { name: "2D", R: Flat, Thing: Disc, vector, spin: same, turn: same, spinOf: same, angleOf: same };

/** Both are typed as 3D, so that one test serves them. Rapier 2D ignores a third argument. */
export const DIMENSIONS = [PLANE as unknown as typeof SPACE, SPACE];

export function write(thing: Globe, field: "rotation" | "angularVelocity", value: object | number): void {
  if (typeof value === "number") Object.assign(thing, { [field]: value });
  else Object.assign(thing[field], value);
}
