import { Quaternion } from "netgen";
import type { Entity } from "netgen";
import type { BodyFields } from "netgen/rapier";

export class Vector {
  constructor(
    public x: number = 0,
    public y: number = 0,
    public z: number = 0,
  ) {}
}

const fields = ["x", "y", "z"] as const;

export const POSITION = { fields, min: -40, max: 40, step: 0.005, interpolated: true } as const;
export const ROTATION = { quaternionBits: 12, interpolated: true } as const;
export const SPEED = { fields, min: -60, max: 60, step: 0.02 } as const;

/** A turn about y. At 0, a car's nose points along x. */
export function turnedBy(yaw: number): Quaternion {
  return new Quaternion(0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2));
}

/** Where the nose of an upright car points. */
export function headingOf({ y, w }: Quaternion): { x: number; z: number } {
  const yaw = 2 * Math.atan2(y, w);
  return { x: Math.cos(yaw), z: -Math.sin(yaw) };
}

export function distance(a: Vector, b: Vector): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

export function clamp(value: number, limit: number): number {
  return Math.min(Math.max(value, -limit), limit);
}

/** Keeps a body at rest in one place, as during a countdown. */
export function hold(body: Entity & BodyFields, place: Vector, yaw: number = 0): void {
  if (distance(body.position, place) > 0.5) body.teleport();
  Object.assign(body.position, place);
  Object.assign(body.rotation, turnedBy(yaw));
  Object.assign(body.velocity, new Vector());
  Object.assign(body.angularVelocity, new Vector());
}
