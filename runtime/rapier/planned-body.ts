import type { Collider, RigidBody, RigidBodyDesc, World } from "@dimforge/rapier3d-compat";
import type { Entity } from "../world/entity.js";
import type { Dimension } from "./dimension.js";
import { type Check, inputsOf } from "./plan-inputs.js";
import { type JointSettings, PlannedJoints, settingsOf } from "./planned-joints.js";
import type { BodyPlan } from "./types.js";

export type Planner = (entity: Entity) => BodyPlan<World>;

/** A plan as text, since a game may hand over the same objects again with other values. */
interface Texts {
  readonly settings: string;
  readonly colliders: string;
  readonly joints: readonly string[];
}

/** A plan whose joints are plain data too. */
interface Description {
  readonly plan: BodyPlan<World>;
  readonly joints: readonly JointSettings[];
}

/** A body whose settings, colliders and joints are what its plan gives for the entity's present fields. */
export class PlannedBody {
  readonly body: RigidBody;
  readonly joints: PlannedJoints;
  private plan: BodyPlan<World>;
  private colliders: readonly Collider[] = [];
  private inputs: readonly Check[];
  private texts: Texts;

  constructor(
    private readonly engine: World,
    private readonly dimension: Dimension,
    private readonly entity: Entity,
    private readonly planner: Planner,
  ) {
    this.inputs = this.findInputs();
    const description = describe(planner(entity));
    this.plan = description.plan;
    this.texts = textsOf(description);
    // Rapier's sleep is state that no rollback would restore.
    this.body = engine.createRigidBody(this.plan.body.setCanSleep(false));
    this.joints = new PlannedJoints(engine, this.body);
    this.wantJoints(description);
    try {
      this.buildColliders();
    } catch (error) {
      engine.removeRigidBody(this.body);
      throw error;
    }
  }

  get isOutdated(): boolean {
    const { inputs } = this;
    for (let i = 0; i < inputs.length; i++) if (inputs[i]!()) return true;
    return false;
  }

  get text(): string {
    return join(this.texts);
  }

  /** The `text` of what the plan gives now. A plan that throws leaves the body as it is. */
  preview(): string {
    return tryPlan(() => this.planner(this.entity)) ?? this.text;
  }

  /** Plans again. The body stays the same object, and so keeps its joints. Returns whether its settings have changed. */
  update(): boolean {
    // A plan that casts a ray comes back here.
    this.inputs = [];
    this.inputs = this.findInputs();
    const description = describe(this.planner(this.entity));
    const texts = textsOf(description);
    this.plan = description.plan;
    const hasNewSettings = texts.settings !== this.texts.settings;
    if (hasNewSettings) this.applySettings(this.plan.body);
    if (texts.colliders !== this.texts.colliders) this.buildColliders();
    this.texts = texts;
    this.wantJoints(description);
    return hasNewSettings;
  }

  /** For a body that Rapier has disabled. */
  revive(): void {
    this.body.resetForces(true);
    this.body.resetTorques(true);
    this.body.setEnabled(true);
    this.buildColliders();
  }

  private findInputs(): Check[] {
    return inputsOf(this.entity, (standIn) => {
      const { plan, joints } = describe(this.planner(standIn));
      // A joint does not depend on the fields of its other end.
      return [plan.body, plan.colliders, joints];
    });
  }

  private wantJoints({ plan, joints }: Description): void {
    const texts = this.texts.joints;
    this.joints.wanted = joints.map((settings, index) => ({
      to: plan.joints![index]!.to,
      settings,
      text: texts[index]!,
    }));
  }

  private buildColliders(): void {
    const { engine, body } = this;
    const built: Collider[] = [];
    for (const collider of this.colliders) if (collider.isValid()) engine.removeCollider(collider, true);
    this.colliders = built;
    for (const desc of this.plan.colliders) built.push(engine.createCollider(desc, body));
    // Rapier would add up the mass only in the next step, and an impulse before that would be too strong.
    body.recomputeMassPropertiesFromColliders();
  }

  private applySettings(desc: RigidBodyDesc): void {
    const { body, dimension } = this;
    body.setBodyType(desc.status, true);
    body.setEnabled(desc.enabled);
    body.setGravityScale(desc.gravityScale, true);
    body.setLinearDamping(desc.linearDamping);
    body.setAngularDamping(desc.angularDamping);
    body.enableCcd(desc.ccdEnabled);
    body.setSoftCcdPrediction(desc.softCcdPrediction);
    body.setDominanceGroup(desc.dominanceGroup);
    body.setAdditionalSolverIterations(desc.additionalSolverIterations);
    body.setAdditionalPgsIterations(desc.additionalPgsIterations);
    dimension.setLocks(body, desc);
    if (desc.massOnly) body.setAdditionalMass(desc.mass, true);
    else dimension.setMassProperties(body, desc);
    body.recomputeMassPropertiesFromColliders();
  }
}

/** What a plan gives, as text. Null if it throws. */
export function tryPlan(plan: () => BodyPlan<World>): string | null {
  try {
    return join(textsOf(describe(plan())));
  } catch {
    return null;
  }
}

function describe(plan: BodyPlan<World>): Description {
  return { plan, joints: plan.joints?.map(settingsOf) ?? [] };
}

function join({ settings, colliders, joints }: Texts): string {
  return settings + colliders + joints.join();
}

/** `enabled` counts for the colliders too: those of a body that is enabled again would stay off until the next step. */
function textsOf({ plan: { body, colliders }, joints }: Description): Texts {
  const { translation, rotation, linvel, angvel, userData, canSleep, ...settings } = body;
  return {
    settings: JSON.stringify(settings, checked),
    colliders: JSON.stringify([body.enabled, colliders], checked),
    joints: joints.map((joint) => JSON.stringify(joint, checked)),
  };
}

function checked(key: string, value: unknown): unknown {
  const isThreshold = key === "contactForceEventThreshold";
  if (typeof value !== "number" || isThreshold || Number.isFinite(Math.fround(value))) return value;
  throw new RangeError(`Its ${key} is ${value}, which Rapier cannot hold. Check the fields that the plan reads.`);
}
