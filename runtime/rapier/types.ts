// A game installs one of the two packages, and the other's import gives `any`. Only a directive in this form of comment
// reaches the declaration file. No other file of the public types may name either package.
/* eslint-disable @typescript-eslint/ban-ts-comment */
import type { Entity } from "../world/entity.js";

/** Private to netgen.
 * @ts-ignore */
type World2D = import("@dimforge/rapier2d-compat").World;
/** Private to netgen.
 * @ts-ignore */
type World3D = import("@dimforge/rapier3d-compat").World;

/** Private to netgen. */
type Engine2D = string extends keyof World2D ? never : World2D;
/** Private to netgen. */
type Engine3D = string extends keyof World3D ? never : World3D;

/** Private to netgen. Rapier's `World`, of a package that is installed. */
export type Engine = Engine2D | Engine3D;

/** Private to netgen. The one that is installed. Of two, it is the 3D one. */
export type DefaultEngine = [Engine3D] extends [never] ? Engine2D : Engine3D;

/** Private to netgen. `world.local(RapierPhysics)` has no engine to infer from, and gives all that are installed. */
export type Known<E extends Engine> = [Engine] extends [E] ? DefaultEngine : E;

/** Private to netgen. */
export type VectorOf<E extends Engine> = Known<E>["gravity"];
/** Private to netgen. */
export type BodyOf<E extends Engine> = ReturnType<Known<E>["createRigidBody"]>;
/** Private to netgen. */
export type ColliderOf<E extends Engine> = ReturnType<Known<E>["createCollider"]>;

/** The synced fields that hold a body's motion. In 2D, `rotation` and `angularVelocity` are numbers. */
export interface BodyFields<E extends Engine = DefaultEngine> {
  readonly position: VectorOf<E>;
  readonly rotation: ReturnType<BodyOf<E>["rotation"]>;
  readonly velocity: VectorOf<E>;
  readonly angularVelocity: ReturnType<BodyOf<E>["angvel"]>;
}

/** What to build for an entity. Its place and its speeds come from the entity's fields. */
export interface BodyPlan<E extends Engine = DefaultEngine> {
  readonly body: Parameters<Known<E>["createRigidBody"]>[0];
  readonly colliders: readonly Parameters<Known<E>["createCollider"]>[0][];
  readonly joints?: readonly JointPlan<Known<E>>[];
}

/** A joint from the planned body, which is Rapier's first body, to another. It exists while both do. */
export interface JointPlan<E extends Engine = DefaultEngine> {
  readonly data: Parameters<Known<E>["createImpulseJoint"]>[0];
  /** An entity that has a body, or a fixed body of the map. With null there is no joint. */
  readonly to: Entity | BodyOf<E> | null;
  /** Sets limits and motors. It is part of the plan, so it may read fields, and cannot read from `joint`. */
  configure?(joint: ReturnType<Known<E>["createImpulseJoint"]>): void;
}

/** The first thing that a ray meets. */
export interface RayHit<E extends Engine = DefaultEngine> {
  /** Null for a collider that belongs to no entity, such as a wall. */
  readonly entity: Entity | null;
  readonly collider: ColliderOf<E>;
  readonly distance: number;
  readonly point: VectorOf<E>;
  readonly normal: VectorOf<E>;
}
