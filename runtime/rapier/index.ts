export { RapierPhysics } from "./physics.js";
export type { BodyFields, BodyPlan, JointPlan, RayHit } from "./types.js";
