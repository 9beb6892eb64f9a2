import type { Collider, Ray, RayIntersection, Vector, World } from "@dimforge/rapier3d-compat";
import type { Entity } from "../world/entity.js";
import type { Bodies } from "./bodies.js";
import type { Dimension } from "./dimension.js";
import type { RayHit } from "./types.js";

/** Rapier reads only these members of a ray, so its class need not be imported. */
export function rayOf({ name, vector }: Dimension, origin: Vector, direction: Vector): Ray {
  const is3D = name === "3D";
  const { x, y } = direction;
  const z = is3D ? direction.z : 0;
  const length = Math.hypot(x, y, z);
  if (!(length > 0 && length < Infinity)) {
    throw new RangeError(`castRay needs a direction with a finite length above 0, but got ${length}.`);
  }
  // Rapier would find such a ray inside every collider.
  if (!Number.isFinite(vector.squaredLength(origin))) {
    throw new RangeError(`castRay needs an origin whose ${vector.keys.join(", ")} are finite numbers.`);
  }
  const dir = { x: x / length, y: y / length, z: z / length };
  const pointAt = (distance: number): Vector => {
    const point = { x: origin.x + dir.x * distance, y: origin.y + dir.y * distance } as Vector;
    if (is3D) point.z = origin.z + dir.z * distance;
    return point;
  };
  return { origin, dir, pointAt };
}

/** Rapier's index has each collider where the last step left it, so those that may have moved are tried one by one. */
export function castRay(
  engine: World,
  bodies: Bodies,
  ray: Ray,
  maxDistance: number,
  ignored: Entity | undefined,
): RayHit<World> | null {
  if (Number.isNaN(Number(maxDistance))) throw new RangeError(`castRay needs a maxDistance, but got ${maxDistance}.`);
  const ofEntities = bodies.collidersNow();
  const inIndex = engine.castRayAndGetNormal(
    ray,
    maxDistance,
    true,
    undefined,
    undefined,
    undefined,
    undefined,
    (collider) => !bodies.entityOf(collider) && stopsRays(collider),
  );
  const describe = (collider: Collider, { timeOfImpact: distance, normal }: RayIntersection): RayHit<World> => ({
    entity: bodies.entityOf(collider),
    collider,
    distance,
    point: ray.pointAt(distance),
    normal,
  });
  let nearest = inIndex && describe(inIndex.collider, inIndex);
  const consider = (collider: Collider): void => {
    const hit = collider.castRayAndGetNormal(ray, nearest?.distance ?? maxDistance, true);
    if (!hit || !stopsRays(collider)) return;
    const found = describe(collider, hit);
    // Each side has made its bodies in its own order, so the ids decide a tie.
    if (found.distance !== nearest?.distance || (found.entity?.id ?? 0) >= (nearest.entity?.id ?? 0)) nearest = found;
  };
  for (const collider of bodies.unindexed) if (collider.isValid()) consider(collider);
  for (const collider of ofEntities) if (bodies.entityOf(collider) !== ignored) consider(collider);
  return nearest;
}

/** A collider learns only in the next step that its body is disabled. */
function stopsRays(collider: Collider): boolean {
  return !collider.isSensor() && collider.isEnabled() && collider.parent()?.isEnabled() !== false;
}
