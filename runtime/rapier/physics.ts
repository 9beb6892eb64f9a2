import type * as Rapier from "@dimforge/rapier3d-compat";
import type { Entity, EntityClass } from "../world/entity.js";
import type { World } from "../world/world.js";
import { Bodies } from "./bodies.js";
import { castRay, rayOf } from "./cast-ray.js";
import { type Dimension, dimensionOf } from "./dimension.js";
import type { Planner } from "./planned-body.js";
import type { BodyFields, BodyOf, BodyPlan, ColliderOf, DefaultEngine, Engine } from "./types.js";
import type { Known, RayHit, VectorOf } from "./types.js";

/**
 * A local singleton that steps a 2D or 3D Rapier world once a tick. The entities' fields are the only state: bodies take
 * them before each step and each query, and so follow spawns, rollbacks, rewinds and loads with no hooks.
 */
export class RapierPhysics<E extends Engine = Engine> {
  /** Rapier's world. Add the map's colliders to it. */
  readonly engine: Known<E>;
  // With `#`, so that a game's subclass is free to use these names.
  readonly #engine: Rapier.World;
  readonly #dimension: Dimension;
  readonly #bodies: Bodies;

  // The first infers nothing, so `new` and `world.local` give one type. The second is for 2D where both are installed.
  constructor(world: World, engine: DefaultEngine);
  constructor(world: World, engine: E);
  constructor(world: World, engine: Engine) {
    this.engine = engine as Known<E>;
    this.#engine = engine as Rapier.World;
    this.#dimension = dimensionOf(this.#engine);
    this.#bodies = new Bodies(world, this.#engine, this.#dimension);
  }

  /**
   * Gives a body to each entity of a class and its subclasses. Of two classes that match, the first one added counts.
   * `plan` runs again when a field that it has read changes, and at other times too. It should do nothing but describe the body.
   */
  addBodies<T extends Entity & BodyFields<E>>(type: EntityClass<T>, plan: (entity: T) => BodyPlan<Known<E>>): void {
    this.#bodies.addClass(type, plan as unknown as Planner);
  }

  /** Steps the engine. The world calls it after the entities' updates. */
  lateUpdate(): void {
    this.#bodies.step();
  }

  /** An entity's body, in step with its fields. A move or an impulse shows in them at once. Ask again in each tick. */
  bodyOf(entity: Entity): BodyOf<E> {
    const body = this.#bodies.bodyOf(entity);
    if (body) return body as BodyOf<E>;
    throw new Error(
      `This ${entity.constructor.name} has no body. It is destroyed, it belongs to another world, its plan has thrown, ` +
        "or addBodies() was not called for its class.",
    );
  }

  /** The entity that a collider belongs to, or null. */
  entityOf(collider: ColliderOf<E>): Entity | null {
    return this.#bodies.entityOf(collider as Rapier.Collider);
  }

  /** Casts a ray at where the entities' fields are now, which in a rewind is the past. It passes through sensors. */
  castRay(origin: VectorOf<E>, direction: VectorOf<E>, maxDistance: number, ignored?: Entity): RayHit<Known<E>> | null {
    const ray = rayOf(this.#dimension, origin as Rapier.Vector, direction as Rapier.Vector);
    return castRay(this.#engine, this.#bodies, ray, maxDistance, ignored) as RayHit<Known<E>> | null;
  }
}
