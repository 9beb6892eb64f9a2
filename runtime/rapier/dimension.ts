/**
 * All that differs between Rapier's two packages. The other files are typed as 3D, and use only what both have. None
 * imports a value from Rapier, since a game installs only one package.
 */
import type { RigidBody, RigidBodyDesc, Rotation, Vector, World } from "@dimforge/rapier3d-compat";
import type * as Flat from "@dimforge/rapier2d-compat";

/** The values of `RigidBodyType`. */
export const DYNAMIC = 0;
export const FIXED = 1;
export const VELOCITY_BASED = 3;

/** The arithmetic of a number, a vector or a quaternion. Each has its own code, because rays run it for every body. */
export interface Quantity<T = unknown> {
  /** Its members. A number has none. */
  readonly keys: readonly string[];
  equals(a: T, b: T): boolean;
  /** Returns `to`, or for a number the new value. */
  copy(from: T, to: T): T;
  squaredLength(value: T): number;
}

const NUMBER: Quantity<number> = {
  keys: [],
  equals: (a, b) => a === b,
  copy: (from) => from,
  squaredLength: (value) => value * value,
};

const XY: Quantity<Flat.Vector> = {
  keys: ["x", "y"],
  equals: (a, b) => a.x === b.x && a.y === b.y,
  copy(from, to) {
    to.x = from.x;
    to.y = from.y;
    return to;
  },
  squaredLength: ({ x, y }) => x * x + y * y,
};

const XYZ: Quantity<Vector> = {
  keys: ["x", "y", "z"],
  equals: (a, b) => a.x === b.x && a.y === b.y && a.z === b.z,
  copy(from, to) {
    to.x = from.x;
    to.y = from.y;
    to.z = from.z;
    return to;
  },
  squaredLength: ({ x, y, z }) => x * x + y * y + z * z,
};

const XYZW: Quantity<Rotation> = {
  keys: ["x", "y", "z", "w"],
  equals: (a, b) => XYZ.equals(a, b) && a.w === b.w,
  copy(from, to) {
    to.w = from.w;
    return XYZ.copy(from, to) as Rotation;
  },
  // A quaternion of length 0 is no rotation at all.
  squaredLength: (value) => XYZ.squaredLength(value) + value.w * value.w || NaN,
};

export interface Dimension {
  readonly name: "2D" | "3D";
  readonly vector: Quantity;
  readonly rotation: Quantity;
  readonly spin: Quantity;
  setLocks(body: RigidBody, desc: RigidBodyDesc): void;
  setMassProperties(body: RigidBody, desc: RigidBodyDesc): void;
}

const PLANE: Dimension = {
  name: "2D",
  vector: XY,
  rotation: NUMBER,
  spin: NUMBER,
  setLocks(body: unknown, desc: unknown) {
    const { translationsEnabledX, translationsEnabledY, rotationsEnabled } = desc as Flat.RigidBodyDesc;
    (body as Flat.RigidBody).setEnabledTranslations(translationsEnabledX, translationsEnabledY, true);
    (body as Flat.RigidBody).lockRotations(!rotationsEnabled, true);
  },
  setMassProperties(body: unknown, desc: unknown) {
    const { mass, centerOfMass, principalAngularInertia } = desc as Flat.RigidBodyDesc;
    (body as Flat.RigidBody).setAdditionalMassProperties(mass, centerOfMass, principalAngularInertia, true);
  },
};

const SPACE: Dimension = {
  name: "3D",
  vector: XYZ,
  rotation: XYZW,
  spin: XYZ,
  setLocks(body, desc) {
    body.setEnabledTranslations(desc.translationsEnabledX, desc.translationsEnabledY, desc.translationsEnabledZ, true);
    body.setEnabledRotations(desc.rotationsEnabledX, desc.rotationsEnabledY, desc.rotationsEnabledZ, true);
  },
  setMassProperties(body, { mass, centerOfMass, principalAngularInertia, angularInertiaLocalFrame }) {
    body.setAdditionalMassProperties(mass, centerOfMass, principalAngularInertia, angularInertiaLocalFrame, true);
  },
};

/** Gravity would not tell, since it is the game's own object and may have a `z` in 2D. */
export function dimensionOf(engine: World): Dimension {
  return "createVehicleController" in engine ? SPACE : PLANE;
}
