import { Ray } from "@dimforge/rapier3d-compat";
import type { Collider, World as Engine, RayIntersection, RigidBody, Vector } from "@dimforge/rapier3d-compat";
import type { Entity, EntityClass } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { World } from "../world/world.js";
import { type BodyFields, type BodyPlan, EntityBody } from "./entity-body.js";

/** The first thing that a ray meets. */
export interface RayHit {
  /** Null for a collider that belongs to no entity, such as a wall. */
  readonly entity: Entity | null;
  readonly collider: Collider;
  readonly distance: number;
  readonly point: Vector;
  readonly normal: Vector;
}

interface BodyClass {
  readonly type: EntityClass<Entity & BodyFields>;
  plan(entity: Entity): BodyPlan;
  /** The world makes a new array at each change, so this one shows whether there has been any. */
  entities: readonly Entity[];
}

/**
 * A local singleton that steps a Rapier world once a tick. The entities' fields are the only state: bodies take them
 * before each step and each query, and so follow spawns, rollbacks and rewinds with no hooks.
 */
export class RapierPhysics {
  private readonly classes: BodyClass[] = [];
  private readonly bodies: Map<Entity, EntityBody> = new Map();
  /** By the collider's body. */
  private readonly entities: Map<RigidBody | null, Entity> = new Map();
  private hasStepped: boolean = false;
  /** Asked once, because an update that reads `world.server` draws secret numbers from then on. */
  private readonly isServer: boolean;

  constructor(
    private readonly world: World,
    /** Rapier's world. Add the map's colliders to it. */
    readonly engine: Engine,
  ) {
    this.isServer = world.server !== null;
  }

  /** Gives a body to each entity of a class and its subclasses. Of two classes that match, the first one added counts. */
  addBodies<E extends Entity & BodyFields>(type: EntityClass<E>, plan: (entity: E) => BodyPlan): void {
    this.classes.push({ type, plan, entities: [] });
  }

  /** Steps the engine. The world calls it after the entities' updates. */
  lateUpdate(): void {
    this.followEntities();
    this.engine.timestep = this.world.deltaTime;
    this.engine.step();
    this.hasStepped = true;
    for (const body of this.bodies.values()) body.writeFields();
  }

  /** An entity's body, in step with its fields, for an impulse or a query. Ask again in each tick. */
  bodyOf(entity: Entity): RigidBody {
    this.followSpawns();
    const found = this.bodies.get(entity);
    if (!found) {
      throw new Error(
        `This ${entity.constructor.name} has no body. It is destroyed, it belongs to another world, or addBodies() was ` +
          "not called for its class.",
      );
    }
    found.readFields(this.isSimulated(entity));
    return found.lend();
  }

  /** The entity that a collider belongs to, or null. */
  entityOf(collider: Collider): Entity | null {
    return this.entities.get(collider.parent()) ?? null;
  }

  /** Casts a ray at where the entities' fields are now, which in a rewind is the past. It passes through sensors. */
  castRay(origin: Vector, direction: Vector, maxDistance: number, ignored?: Entity): RayHit | null {
    const length = Math.hypot(direction.x, direction.y, direction.z);
    if (!(length > 0)) throw new RangeError(`castRay needs a direction with a length above 0, but got ${length}.`);
    const ray = new Ray(origin, { x: direction.x / length, y: direction.y / length, z: direction.z / length });
    this.followEntities();
    this.engine.propagateModifiedBodyPositionsToColliders();

    // Rapier's index has each collider where the last step left it, so those that may have moved are tried one by one.
    const inIndex = this.engine.castRayAndGetNormal(
      ray,
      maxDistance,
      true,
      undefined,
      undefined,
      undefined,
      undefined,
      (collider) => !this.entityOf(collider) && !collider.isSensor(),
    );
    let nearest = inIndex && this.describe(ray, inIndex.collider, inIndex);
    for (const collider of this.collidersOutsideIndex()) {
      const hit = collider.castRayAndGetNormal(ray, nearest?.distance ?? maxDistance, true);
      if (!hit || collider.isSensor() || !collider.isEnabled() || this.entityOf(collider) === ignored) continue;
      nearest = this.describe(ray, collider, hit);
    }
    return nearest;
  }

  private collidersOutsideIndex(): Collider[] {
    if (!this.hasStepped) return this.engine.colliders.getAll();
    const colliders: Collider[] = [];
    for (const { body } of this.bodies.values()) {
      for (let i = body.numColliders() - 1; i >= 0; i--) colliders.push(body.collider(i));
    }
    return colliders;
  }

  private describe(ray: Ray, collider: Collider, { timeOfImpact: distance, normal }: RayIntersection): RayHit {
    return { entity: this.entityOf(collider), collider, distance, point: ray.pointAt(distance), normal };
  }

  private followEntities(): void {
    this.followSpawns();
    for (const [entity, body] of this.bodies) body.readFields(this.isSimulated(entity));
  }

  /** Compares lists and uses no listeners, because a replay spawns and destroys without telling them. */
  private followSpawns(): void {
    for (const each of this.classes) {
      const entities = this.world.entities(each.type);
      if (entities === each.entities) continue;
      const present = new Set<Entity>(entities);
      for (const entity of each.entities) if (!present.has(entity)) this.remove(entity);
      for (const entity of entities) if (!this.bodies.has(entity)) this.add(entity, each.plan(entity));
      each.entities = entities;
    }
  }

  private add(entity: Entity & BodyFields, plan: BodyPlan): void {
    const added = new EntityBody(this.engine, entity, plan);
    this.bodies.set(entity, added);
    replicaOf(entity).follower = added;
    this.entities.set(added.body, entity);
  }

  private remove(entity: Entity): void {
    const body = this.bodies.get(entity)?.body;
    if (!body) return;
    this.bodies.delete(entity);
    replicaOf(entity).follower = null;
    this.entities.delete(body);
    this.engine.removeRigidBody(body);
  }

  /** Only such an entity's fields may be written: others are played back, or are meant to rest. */
  private isSimulated(entity: Entity): boolean {
    return (this.isServer || this.world.isPredicted(entity)) && !replicaOf(entity).asleep;
  }
}
