import { RigidBodyType } from "@dimforge/rapier3d-compat";
import type { ColliderDesc, RigidBody, RigidBodyDesc, Rotation, Vector, World } from "@dimforge/rapier3d-compat";
import type { Follower } from "../world/replica.js";

/** The synced fields that hold a body's whole state. */
export interface BodyFields {
  readonly position: Vector;
  readonly rotation: Rotation;
  readonly velocity: Vector;
  readonly angularVelocity: Vector;
}

/** What to build for an entity. Its place and its speeds come from the entity's fields. */
export interface BodyPlan {
  readonly body: RigidBodyDesc;
  readonly colliders: readonly ColliderDesc[];
}

/** A rigid body that follows an entity's fields. */
export class EntityBody implements Follower {
  readonly body: RigidBody;
  private readonly plannedType: RigidBodyType;
  private type: RigidBodyType;
  /** What the body was last given or gave back. A field that equals it needs no call into the engine. */
  private known: BodyFields = unknownFields();
  /** Whether game code has been given the body since the last step. */
  private isLent: boolean = false;

  constructor(
    engine: World,
    private readonly fields: BodyFields,
    plan: BodyPlan,
  ) {
    // Rapier's sleep is state that no rollback would restore.
    this.body = engine.createRigidBody(plan.body.setCanSleep(false));
    this.type = this.plannedType = plan.body.status;
    for (const collider of plan.colliders) engine.createCollider(collider, this.body);
  }

  /** Gives the body what has changed in the fields. One that is not simulated is an obstacle that nothing can push. */
  readFields(isSimulated: boolean): void {
    const { body, fields } = this;
    const type = isSimulated ? this.plannedType : RigidBodyType.Fixed;
    if (type !== this.type) {
      body.setBodyType(type, true);
      this.type = type;
      this.known = unknownFields();
    }
    const { known } = this;
    if (copyVector(fields.position, known.position)) body.setTranslation(known.position, true);
    if (copyRotation(fields.rotation, known.rotation)) body.setRotation(known.rotation, true);
    if (!this.isMovedByEngine) return;
    if (copyVector(fields.velocity, known.velocity)) body.setLinvel(known.velocity, true);
    if (copyVector(fields.angularVelocity, known.angularVelocity)) body.setAngvel(known.angularVelocity, true);
  }

  lend(): RigidBody {
    this.isLent = true;
    return this.body;
  }

  /** Without this, the fields that a rewind changes would overwrite an impulse or a move. A write to a field wins. */
  giveWrites(): void {
    if (!this.isLent || !this.isMovedByEngine) return;
    const { body, fields, known } = this;
    takeWrite(body.translation(), known.position, fields.position);
    takeWrite(body.rotation(), known.rotation, fields.rotation);
    takeWrite(body.linvel(), known.velocity, fields.velocity);
    takeWrite(body.angvel(), known.angularVelocity, fields.angularVelocity);
  }

  /** Puts the result of a step into the fields. */
  writeFields(): void {
    this.isLent = false;
    if (!this.isMovedByEngine) return;
    const { body, fields, known } = this;
    copyVector(body.translation(known.position), fields.position);
    copyRotation(body.rotation(known.rotation), fields.rotation);
    copyVector(body.linvel(known.velocity), fields.velocity);
    copyVector(body.angvel(known.angularVelocity), fields.angularVelocity);
  }

  private get isMovedByEngine(): boolean {
    return this.type === RigidBodyType.Dynamic || this.type === RigidBodyType.KinematicVelocityBased;
  }
}

/** NaN equals nothing, so each field counts as changed. */
function unknownFields(): BodyFields {
  const vector = (): Vector => ({ x: NaN, y: NaN, z: NaN });
  return { position: vector(), rotation: { ...vector(), w: NaN }, velocity: vector(), angularVelocity: vector() };
}

function takeWrite<T extends Vector>(inBody: T, known: T, field: T): void {
  const keys = Object.keys(known) as (keyof Vector)[];
  // Rapier keeps 32 bits, and brings a rotation to length 1.
  const scale = "w" in known ? Math.hypot(...keys.map((key) => known[key])) : 1;
  const tolerance = "w" in known ? 1e-6 : 0;
  const isWritten = keys.some((key) => Math.abs(inBody[key] - Math.fround(known[key] / scale)) > tolerance);
  if (!isWritten || keys.some((key) => field[key] !== known[key])) return;
  for (const key of keys) field[key] = known[key] = inBody[key];
}

/** Returns whether `to` has changed. */
function copyVector(from: Vector, to: Vector): boolean {
  if (from.x === to.x && from.y === to.y && from.z === to.z) return false;
  to.x = from.x;
  to.y = from.y;
  to.z = from.z;
  return true;
}

function copyRotation(from: Rotation, to: Rotation): boolean {
  const hasChanged = copyVector(from, to) || from.w !== to.w;
  to.w = from.w;
  return hasChanged;
}
