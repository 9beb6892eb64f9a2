import type { Replica } from "../world/replica.js";

/** The methods of a body that change how it moves from then on, with no trace in the four fields. */
export const BODY_SETTINGS: readonly string[] = [
  ...["setBodyType", "setEnabled", "sleep", "setGravityScale", "setLinearDamping", "setAngularDamping"],
  ...["lockTranslations", "lockRotations", "setEnabledTranslations", "setEnabledRotations", "setDominanceGroup"],
  ...["setAdditionalMass", "setAdditionalMassProperties", "enableCcd", "setSoftCcdPrediction"],
  ...["setAdditionalSolverIterations", "setAdditionalPgsIterations"],
];

/** The methods of a collider that change where a ray meets it. */
export const COLLIDER_GEOMETRY: readonly string[] = [
  ...["setTranslation", "setRotation", "setTranslationWrtParent", "setRotationWrtParent", "setEnabled"],
  ...["setShape", "setRadius", "setRoundRadius", "setHalfExtents", "setHalfHeight", "setVoxel"],
];

export const COLLIDER_SETTINGS: readonly string[] = [
  ...["setSensor", "setFriction", "setRestitution", "setFrictionCombineRule", "setRestitutionCombineRule"],
  ...["setDensity", "setMass", "setMassProperties", "setCollisionGroups", "setSolverGroups", "setContactSkin"],
  "setActiveCollisionTypes",
];

/** Each method that adds a force, and the one that ends it. */
const RESETS: Readonly<Record<string, string>> = {
  addForce: "resetForces",
  addForceAtPoint: "resetForces",
  addTorque: "resetTorques",
};
export const FORCES: readonly string[] = Object.entries(RESETS).flat();

/**
 * Warns of a change to one body that outlasts its step, since no other side, rollback or save knows of it. A game that
 * sets a value anew for each step, or resets its forces, is in step everywhere.
 */
export class UnsyncedChanges {
  private beforeLastStep: ReadonlySet<string> = new Set();
  private sinceLastStep: Set<string> = new Set();

  constructor(private readonly replica: Replica) {}

  note(method: string): void {
    this.sinceLastStep.add(method);
  }

  beforeStep(): void {
    const { name } = this.replica.kind.type;
    for (const method of this.beforeLastStep) {
      if (method.startsWith("reset") || this.sinceLastStep.has(RESETS[method] ?? method)) continue;
      const cure =
        method in RESETS
          ? `Use an impulse in each tick, or call ${RESETS[method]}() in each tick.`
          : "Keep the setting in a synced field, and read that in the plan that you give to addBodies().";
      this.replica.reporter?.warn(
        `${name} ${method}`,
        `${method}() has changed the body of a ${name} in this world alone. Other players, rollbacks and saves do not ` +
          `get the change. ${cure}`,
      );
    }
    this.beforeLastStep = this.sinceLastStep;
    this.sinceLastStep = new Set();
  }
}
