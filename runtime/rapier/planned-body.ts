import type { Collider, RigidBody, RigidBodyDesc, World } from "@dimforge/rapier3d-compat";
import type { Entity } from "../world/entity.js";
import type { Dimension } from "./dimension.js";
import { type Check, inputsOf } from "./plan-inputs.js";
import type { BodyPlan } from "./types.js";

export type Planner = (entity: Entity) => BodyPlan<World>;

/** A body whose settings and colliders are what its plan gives for the entity's present fields. */
export class PlannedBody {
  readonly body: RigidBody;
  private plan: BodyPlan<World>;
  private colliders: readonly Collider[] = [];
  private inputs: readonly Check[];
  /** The plan as text, since a game may hand over the same objects again with other values. */
  private settingsText: string;
  private collidersText: string;

  constructor(
    private readonly engine: World,
    private readonly dimension: Dimension,
    private readonly entity: Entity,
    private readonly planner: Planner,
  ) {
    this.inputs = inputsOf(entity, planner);
    this.plan = planner(entity);
    [this.settingsText, this.collidersText] = textsOf(this.plan);
    // Rapier's sleep is state that no rollback would restore.
    this.body = engine.createRigidBody(this.plan.body.setCanSleep(false));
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
    return this.settingsText + this.collidersText;
  }

  /** The `text` of what the plan gives now. A plan that throws leaves the body as it is. */
  preview(): string {
    try {
      return textsOf(this.planner(this.entity)).join("");
    } catch {
      return this.text;
    }
  }

  /** Plans again. The body stays the same object, and so keeps its joints. Returns whether its settings have changed. */
  update(): boolean {
    // A plan that casts a ray comes back here.
    this.inputs = [];
    this.inputs = inputsOf(this.entity, this.planner);
    const plan = this.planner(this.entity);
    const [settings, colliders] = textsOf(plan);
    this.plan = plan;
    const hasNewSettings = settings !== this.settingsText;
    if (hasNewSettings) this.applySettings(this.plan.body);
    if (colliders !== this.collidersText) this.buildColliders();
    [this.settingsText, this.collidersText] = [settings, colliders];
    return hasNewSettings;
  }

  /** For a body that Rapier has disabled. */
  revive(): void {
    this.body.resetForces(true);
    this.body.resetTorques(true);
    this.body.setEnabled(true);
    this.buildColliders();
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

/** `enabled` counts for the colliders too: those of a body that is enabled again would stay off until the next step. */
function textsOf({ body, colliders }: BodyPlan<World>): [settings: string, colliders: string] {
  const { translation, rotation, linvel, angvel, userData, canSleep, ...settings } = body;
  return [JSON.stringify(settings, checked), JSON.stringify([body.enabled, colliders], checked)];
}

function checked(key: string, value: unknown): unknown {
  const isThreshold = key === "contactForceEventThreshold";
  if (typeof value !== "number" || isThreshold || Number.isFinite(Math.fround(value))) return value;
  throw new RangeError(`Its ${key} is ${value}, which Rapier cannot hold. Check the fields that the plan reads.`);
}
