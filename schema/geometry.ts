import type { Point } from "netgen";

/** A rectangle whose sides follow the axes. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

/** A half-line. `angle` is in radians. */
export interface Ray extends Point {
  readonly angle: number;
}

/** The nearest number to `value` from `min` to `max`. */
export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

/** The length of the line between two points. */
export function distance(from: Point, to: Point): number {
  return Math.hypot(to.x - from.x, to.y - from.y);
}

/** The ray that starts at `from` and passes through `to`. */
export function rayTowards(from: Point, to: Point): Ray {
  return { x: from.x, y: from.y, angle: Math.atan2(to.y - from.y, to.x - from.x) };
}

/** The point that lies `length` along a ray. */
export function pointAlong({ x, y, angle }: Ray, length: number): Point {
  return { x: x + Math.cos(angle) * length, y: y + Math.sin(angle) * length };
}

/** How far a ray goes before it touches a circle, or Infinity. */
export function reachToCircle(ray: Ray, centre: Point, radius: number): number {
  const apart = distance(ray, centre);
  if (apart <= radius) return 0;
  const ahead = (centre.x - ray.x) * Math.cos(ray.angle) + (centre.y - ray.y) * Math.sin(ray.angle);
  const halfChordSquared = radius ** 2 - (apart ** 2 - ahead ** 2);
  return ahead < 0 || halfChordSquared < 0 ? Infinity : ahead - Math.sqrt(halfChordSquared);
}

/** How far a ray goes before it touches a box, or Infinity. */
export function reachToBox(ray: Ray, box: Box): number {
  const [enterX, leaveX] = crossing(box.x - ray.x, box.width, Math.cos(ray.angle));
  const [enterY, leaveY] = crossing(box.y - ray.y, box.height, Math.sin(ray.angle));
  const enter = Math.max(enterX, enterY, 0);
  return enter <= Math.min(leaveX, leaveY) ? enter : Infinity;
}

/** The point of a box that is nearest to another point. */
export function nearestInBox({ x, y }: Point, box: Box): Point {
  return { x: clamp(x, box.x, box.x + box.width), y: clamp(y, box.y, box.y + box.height) };
}

/** The nearest place to `centre` where a circle does not overlap a box. The centre must be outside the box. */
export function pushOutOfBox(centre: Point, radius: number, box: Box): Point {
  const edge = nearestInBox(centre, box);
  return distance(edge, centre) < radius ? pointAlong(rayTowards(edge, centre), radius) : centre;
}

function crossing(offset: number, size: number, slope: number): [enter: number, leave: number] {
  const near = offset / slope;
  const far = (offset + size) / slope;
  return near < far ? [near, far] : [far, near];
}
