import type { Collider, World as Engine, RigidBody } from "@dimforge/rapier3d-compat";
import type { Client } from "../client/client.js";
import { Entity, type EntityClass } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { World } from "../world/world.js";
import type { Dimension } from "./dimension.js";
import { DriftWatch } from "./drift-watch.js";
import { EntityBody, MOVES, NEXT_MOVES } from "./entity-body.js";
import { GravityWatch } from "./gravity-watch.js";
import { Interceptor } from "./interceptor.js";
import { checkFields } from "./motion-field.js";
import { PlanAudit } from "./plan-audit.js";
import { PlannedBody, type Planner } from "./planned-body.js";
import { BODY_SETTINGS, COLLIDER_GEOMETRY, COLLIDER_SETTINGS, FORCES } from "./unsynced-changes.js";

interface BodyClass {
  readonly type: EntityClass;
  readonly plan: Planner;
  readonly audit: PlanAudit;
  /** The world makes a new array at each change, so this one shows whether there has been any. */
  entities: readonly Entity[];
}

const JOINT_MAKERS: readonly string[] = ["createImpulseJoint", "createMultibodyJoint"];
const ENGINES_IN_USE: WeakSet<Engine> = new WeakSet();

/** Gives entities their bodies, and hears of all that game code does to the engine's bodies and colliders. */
export class Bodies {
  /** The colliders of no entity that are new or have changed since the last step. Rapier's index has them wrong. */
  readonly unindexed: Set<Collider> = new Set();
  private readonly classes: BodyClass[] = [];
  private readonly byEntity: Map<Entity, EntityBody> = new Map();
  private readonly byBody: Map<RigidBody | null, EntityBody> = new Map();
  /** The entities whose plan has thrown. It may work later, as when a client gets an entity that it reads. */
  private readonly unbuilt: Map<Entity, BodyClass> = new Map();
  /** Null from a change until the next read. */
  private entityColliders: Collider[] | null = null;
  /** Whether the calls that reach Rapier now are netgen's own. */
  private isBusy: boolean = false;
  /** Asked once, because an update that reads `world.server` draws secret numbers from then on. */
  private readonly isServer: boolean;
  private readonly gravity: GravityWatch;

  private readonly bodyCalls: Interceptor<RigidBody> = new Interceptor(
    [...Object.keys(MOVES), ...Object.keys(NEXT_MOVES), ...BODY_SETTINGS, ...FORCES],
    (body, method, call, args) => {
      if (this.isBusy || this.byBody.has(body)) return this.callOn(body, method, call, args);
      for (const collider of collidersOf(body)) this.unindexed.add(collider);
      return call();
    },
  );

  private readonly colliderCalls: Interceptor<Collider> = new Interceptor(
    [...COLLIDER_GEOMETRY, ...COLLIDER_SETTINGS],
    (collider, method, call) => {
      if (!this.entityOf(collider)) this.unindexed.add(collider);
      return this.callOn(collider.parent(), `collider.${method}`, call);
    },
  );

  constructor(
    private readonly world: World,
    private readonly engine: Engine,
    private readonly dimension: Dimension,
  ) {
    if (ENGINES_IN_USE.has(engine)) {
      throw new Error(
        "Another RapierPhysics has this engine, so their bodies would collide. Make a new one in `locals`.",
      );
    }
    ENGINES_IN_USE.add(engine);
    this.isServer = world.server !== null;
    this.gravity = new GravityWatch(engine, dimension.vector);
    if (!this.isServer) {
      const drift = new DriftWatch(world as Client, engine, { byEntity: this.byEntity, byBody: this.byBody });
      (world as Client).on("correction", (correction) => drift.note(correction));
    }
    engine.forEachRigidBody((body) => this.bodyCalls.attach(body));
    engine.forEachCollider((collider) => this.adopt(collider));
    new Interceptor<Engine>(
      ["createRigidBody", "createCollider", "removeRigidBody", "removeCollider", "step", ...JOINT_MAKERS],
      (_, method, call, args) => this.callEngine(method, call, args),
    ).attach(engine);
  }

  addClass(type: EntityClass, plan: Planner): void {
    this.classes.push({ type, plan, audit: new PlanAudit(type, plan), entities: [] });
  }

  entityOf(collider: Collider): Entity | null {
    return this.byBody.get(collider.parent())?.replica.entity ?? null;
  }

  /** An entity's body, in step with its fields. */
  bodyOf(entity: Entity): RigidBody | undefined {
    return this.busily(() => {
      this.followSpawns();
      const found = this.byEntity.get(entity);
      found?.readFields();
      return found?.body;
    });
  }

  /** The colliders of all entities, where the fields say. */
  collidersNow(): readonly Collider[] {
    this.busily(() => {
      this.followSpawns();
      for (const body of this.byEntity.values()) body.readFields();
    });
    this.engine.propagateModifiedBodyPositionsToColliders();
    return (this.entityColliders ??= [...this.byEntity.values()].flatMap(({ body }) => collidersOf(body)));
  }

  step(): void {
    const { engine, world } = this;
    const { lengthUnit } = engine;
    this.busily(() => {
      this.followSpawns();
      for (const [entity, bodyClass] of this.unbuilt) this.add(entity, bodyClass);
      for (const { audit } of this.classes) audit.beforeStep();
      for (const body of this.byEntity.values()) {
        body.beforeStep(lengthUnit, world.deltaTime);
        if (!body.planned.joints.isEmpty) this.updateJoints(body);
      }
      const [first] = this.byEntity.values();
      if (first) this.gravity.beforeStep(first.replica.reporter);
      engine.timestep = world.deltaTime;
      engine.step();
      if (this.unindexed.size > 0) this.unindexed.clear();
      for (const body of this.byEntity.values()) body.afterStep();
    });
  }

  private busily<T>(action: () => T): T {
    const { isBusy } = this;
    this.isBusy = true;
    try {
      return action();
    } finally {
      this.isBusy = isBusy;
    }
  }

  private callOn(body: RigidBody | null, method: string, call: () => unknown, args: readonly unknown[] = []): unknown {
    const owner = this.isBusy ? undefined : this.byBody.get(body);
    return owner ? this.busily(() => owner.call(method, call, args)) : call();
  }

  private callEngine(method: string, call: () => unknown, [first, second, third]: readonly unknown[]): unknown {
    if (JOINT_MAKERS.includes(method)) return this.joinForGame(method, call, [second, third] as RigidBody[]);
    if (method === "step") return this.isBusy ? call() : this.stepForGame(call);
    if (method === "createRigidBody") {
      const body = call() as RigidBody;
      this.bodyCalls.attach(body);
      return body;
    }
    this.entityColliders = null;
    if (method === "createCollider") return this.adopt(this.callOn(second as RigidBody, method, call) as Collider);
    if (method === "removeCollider") return this.callOn((first as Collider).parent(), method, call);
    const owner = this.byBody.get(first as RigidBody);
    if (!owner) return call();
    throw new Error(`The body of ${owner.replica.name} cannot be removed. Destroy the entity, and its body goes too.`);
  }

  private joinForGame(method: string, call: () => unknown, ends: readonly RigidBody[]): unknown {
    const replica = this.isBusy ? undefined : ends.map((end) => this.byBody.get(end)).find(Boolean)?.replica;
    const name = replica?.kind.type.name;
    replica?.reporter?.warn(
      `${name} ${method}`,
      `${method}() has joined the body of a ${name} in this world alone. Other players, rollbacks and saves do not get ` +
        "the joint. List it under `joints` in the plan that you give to addBodies().",
    );
    return call();
  }

  private updateJoints({ planned, replica }: EntityBody): void {
    planned.joints.update(
      (to) => this.endOf(to),
      (error) => replica.reporter?.report("The body's plan", replica, error),
    );
  }

  /** Null for an end that has gone, or whose plan has thrown. */
  private endOf(to: Entity | RigidBody): RigidBody | null {
    if (to instanceof Entity) {
      const found = this.byEntity.get(to);
      if (found || this.unbuilt.has(to) || to.isDestroyed) return found?.body ?? null;
      throw new TypeError(`A joint leads to ${replicaOf(to).name}, which has no body. Call addBodies() for its class.`);
    }
    if (this.engine.getRigidBody(to.handle) === to) return to;
    if (to.isValid?.() === false) return null;
    throw new TypeError("A joint's `to` must be an entity, null, or a body of this world's engine.");
  }

  /** A game may step its map before there are entities, to fill Rapier's index. */
  private stepForGame(call: () => unknown): void {
    this.busily(() => {
      for (const body of this.byEntity.values()) body.readFields();
      call();
      for (const body of this.byEntity.values()) body.afterStep();
    });
    const [first] = this.byEntity.values();
    first?.replica.reporter?.warn(
      "engine.step",
      "engine.step() has moved the bodies one step too far. Remove the call, since RapierPhysics steps once a tick.",
    );
  }

  private adopt(collider: Collider): Collider {
    this.colliderCalls.attach(collider);
    if (!this.isBusy && !this.entityOf(collider)) this.unindexed.add(collider);
    return collider;
  }

  /** Compares lists and uses no listeners, because a replay spawns and destroys without telling them. */
  private followSpawns(): void {
    for (const each of this.classes) {
      const before = each.entities;
      const entities = this.world.entities(each.type);
      if (entities === before) continue;
      each.entities = entities;
      const [present, known] = [new Set(entities), new Set(before)];
      for (const entity of before) if (!present.has(entity)) this.remove(entity);
      for (const entity of entities) {
        if (!known.has(entity) && !this.byEntity.has(entity) && !this.unbuilt.has(entity)) this.add(entity, each);
      }
    }
  }

  /** A plan that throws leaves one entity without a body, and does not stop the others. */
  private add(entity: Entity, bodyClass: BodyClass): void {
    const { engine, dimension, world } = this;
    const replica = replicaOf(entity);
    try {
      checkFields(replica, dimension);
      const planned = new PlannedBody(engine, dimension, entity, bodyClass.plan);
      const added = new EntityBody(replica, planned, dimension, () => this.isServer || world.isPredicted(entity));
      this.byEntity.set(entity, added);
      this.byBody.set(added.body, added);
      bodyClass.audit.bodies.add(added);
      this.unbuilt.delete(entity);
      this.entityColliders = null;
    } catch (error) {
      const isNew = !this.unbuilt.has(entity);
      this.unbuilt.set(entity, bodyClass);
      if (isNew) replica.reporter?.report("The body's plan", replica, error);
    }
  }

  private remove(entity: Entity): void {
    this.unbuilt.delete(entity);
    const removed = this.byEntity.get(entity);
    if (!removed) return;
    this.byEntity.delete(entity);
    this.byBody.delete(removed.body);
    for (const { audit } of this.classes) audit.bodies.delete(removed);
    this.engine.removeRigidBody(removed.body);
  }
}

function collidersOf(body: RigidBody): Collider[] {
  return Array.from({ length: body.numColliders() }, (_, index) => body.collider(index));
}
