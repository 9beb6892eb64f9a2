import type { RigidBody, RigidBodyType } from "@dimforge/rapier3d-compat";
import type { Replica } from "../world/replica.js";
import { DYNAMIC, type Dimension, FIXED, VELOCITY_BASED } from "./dimension.js";
import { type FieldName, MotionField, unsentMotionOf } from "./motion-field.js";
import type { PlannedBody } from "./planned-body.js";
import { UnsyncedChanges } from "./unsynced-changes.js";
import { type Path, isInitial } from "./unsynced-values.js";

/** The methods of a body that change its motion at once, and the fields that each changes. */
export const MOVES: Readonly<Record<string, readonly FieldName[]>> = {
  setTranslation: ["position"],
  setRotation: ["rotation"],
  setLinvel: ["velocity"],
  setAngvel: ["angularVelocity"],
  applyImpulse: ["velocity"],
  applyTorqueImpulse: ["angularVelocity"],
  applyImpulseAtPoint: ["velocity", "angularVelocity"],
};

/** The methods that move a kinematic body in the next step. */
export const NEXT_MOVES: Readonly<Record<string, FieldName>> = {
  setNextKinematicTranslation: "position",
  setNextKinematicRotation: "rotation",
};

/** Rapier's caps, which it has no setting for: length units in a second, and radians in a step. */
const MAX_SPEED = 400;
const MAX_TURN = Math.PI / 4;

/** Keeps a rigid body and an entity's fields the same, whichever of them is changed. */
export class EntityBody {
  readonly body: RigidBody;
  private readonly fields: Readonly<Record<FieldName, MotionField>>;
  /** Its type while it is simulated. */
  private ownType: RigidBodyType;
  private type: RigidBodyType;
  private isEnabled: boolean;
  private isSimulated: boolean = false;
  /** Made just before the step, because a rewind in between would cancel them. */
  private nextMoves: Map<FieldName, () => unknown> | null = null;
  private changes: UnsyncedChanges | null = null;
  /** These do no harm while they keep their initial values, as the rotation of a body that cannot turn does. */
  private readonly unsent: readonly Path[];

  constructor(
    readonly replica: Replica,
    readonly planned: PlannedBody,
    dimension: Dimension,
    /** Whether this side runs the entity, awake or not. Otherwise it is played back, and its fields are only read. */
    private readonly isRunHere: () => boolean,
  ) {
    const body = (this.body = planned.body);
    const field = (name: FieldName): MotionField => new MotionField(name, replica, body, dimension);
    this.fields = {
      position: field("position"),
      rotation: field("rotation"),
      velocity: field("velocity"),
      angularVelocity: field("angularVelocity"),
    };
    this.type = this.ownType = body.bodyType();
    this.isEnabled = body.isEnabled();
    this.unsent = unsentMotionOf(replica, dimension);
  }

  /** On the server, that is. A client makes an obstacle of a body that it plays back. */
  get canMove(): boolean {
    return this.ownType !== FIXED;
  }

  /** Gives the body what has changed in the fields. One that is not simulated is an obstacle that nothing can push. */
  readFields(): void {
    if (this.planned.isOutdated) this.replan();
    const { fields } = this;
    const mayWrite = this.isRunHere();
    this.isSimulated = mayWrite && !this.replica.asleep;
    const type = this.isSimulated ? this.ownType : FIXED;
    if (type !== this.type) {
      this.body.setBodyType((this.type = type), true);
      this.forget();
    }
    fields.position.toBody(mayWrite);
    fields.rotation.toBody(mayWrite);
    if (!this.isMovedByEngine) return;
    fields.velocity.toBody(mayWrite);
    fields.angularVelocity.toBody(mayWrite);
  }

  /** For a plan whose inputs are not all known. */
  followPlan(): void {
    if (this.planned.preview() !== this.planned.text) this.replan();
  }

  /** Makes a call of game code on the body or on one of its colliders, and takes its effect to the fields. */
  call(method: string, call: () => unknown, [argument]: readonly unknown[]): unknown {
    this.readFields();
    const next = NEXT_MOVES[method];
    if (next) return this.postpone(next, method, argument);
    // The mass of a disabled body depends on whether a step has run since, and a rollback changes that.
    if (!this.isEnabled && method.startsWith("apply")) return;
    const result = call();
    const moved = MOVES[method];
    if (moved) for (const name of moved) this.takeMove(name);
    else (this.changes ??= new UnsyncedChanges(this.replica)).note(method);
    if (method === "setBodyType") this.takeType();
    if (method === "setEnabled") this.isEnabled = this.body.isEnabled();
    return result;
  }

  beforeStep(lengthUnit: number, deltaTime: number): void {
    this.readFields();
    this.changes?.beforeStep();
    if (this.unsent.length > 0) this.warnOfUnsent();
    if (this.isMovedByEngine) this.warnOfCaps(lengthUnit, deltaTime);
    if (this.isSimulated) this.nextMoves?.forEach((move) => move());
  }

  /** Puts the result of a step into the fields. */
  afterStep(): void {
    const { fields, nextMoves } = this;
    this.nextMoves = null;
    if (!this.isSimulated || !(this.isMovedByEngine || nextMoves)) return;
    if (this.isEnabled && !this.body.isEnabled()) return this.revive();
    if (!this.isMovedByEngine) return nextMoves!.forEach((_, name) => fields[name].fromBody());
    fields.position.fromBody();
    fields.rotation.fromBody();
    fields.velocity.fromBody();
    fields.angularVelocity.fromBody();
  }

  private get isMovedByEngine(): boolean {
    return this.type === DYNAMIC || this.type === VELOCITY_BASED;
  }

  /** A later write to the field wins, as a respawn must. */
  private postpone(name: FieldName, method: string, target: unknown): void {
    const isUnchanged = this.fields[name].mark();
    // A game may use one vector for all its bodies.
    const copy = this.fields[name].copyOf(target);
    const move = (): unknown => Reflect.apply(Reflect.get(this.body, method) as () => unknown, this.body, [copy]);
    if (this.isSimulated) (this.nextMoves ??= new Map()).set(name, () => isUnchanged() && move());
  }

  private takeMove(name: FieldName): void {
    const isPlace = name === "position" || name === "rotation";
    this.nextMoves?.delete(name);
    if (isPlace ? this.isRunHere() : this.isMovedByEngine) return this.fields[name].fromBody();
    this.fields[name].forget();
    this.readFields();
  }

  private takeType(): void {
    this.type = this.ownType = this.body.bodyType();
    this.forget();
    this.readFields();
  }

  private replan(): void {
    try {
      if (!this.planned.update()) return;
    } catch (error) {
      return this.replica.reporter?.report("The body's plan", this.replica, error);
    }
    this.type = this.ownType = this.body.bodyType();
    this.isEnabled = this.body.isEnabled();
    this.forget();
  }

  /** The fields are as they were before the step. */
  private revive(): void {
    const { name } = this.replica.kind.type;
    this.planned.revive();
    this.forget();
    this.replica.reporter?.warn(
      `${name} disabled by Rapier`,
      `A step gave the body of a ${name} a value that is not finite, so it stays where it was, and loses its forces. ` +
        "Look for NaN or Infinity in its plan, its forces and its joints, and in gravity.",
    );
  }

  private forget(): void {
    for (const field of Object.values(this.fields)) field.forget();
  }

  private warnOfUnsent(): void {
    const { replica } = this;
    for (const path of this.unsent) {
      if (isInitial(replica, path)) continue;
      const place = `${replica.kind.type.name}.${path.join(".")}`;
      replica.reporter?.warn(
        `${place} unsent`,
        `${place} has changed, but is not synced, so other players and rollbacks do not get it. Mark the field with ` +
          "@sync(), and list all of its members in `fields`.",
      );
    }
  }

  /** A body that gravity has brought up to a cap is a little below it after damping, or after rounding. */
  private warnOfCaps(lengthUnit: number, deltaTime: number): void {
    const [speed, spin] = [MAX_SPEED * lengthUnit, MAX_TURN / deltaTime];
    if (this.fields.velocity.squaredLength > 0.99 * speed * speed) {
      this.warnOfCap("velocity", `${speed} units`, "Set `engine.lengthUnit` to the number of your units in a metre.");
    }
    if (this.fields.angularVelocity.squaredLength > 0.99 * spin * spin) {
      this.warnOfCap("angularVelocity", `${spin.toFixed(1)} radians`, "A higher `tickRate` raises that cap.");
    }
  }

  private warnOfCap(name: FieldName, cap: string, cure: string): void {
    const place = `${this.replica.kind.type.name}.${name}`;
    this.replica.reporter?.warn(`${place} capped`, `${place} has reached Rapier's cap of ${cap} a second. ${cure}`);
  }
}
