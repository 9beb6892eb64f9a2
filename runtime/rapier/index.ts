export type { BodyFields, BodyPlan } from "./entity-body.js";
export { type RayHit, RapierPhysics } from "./physics.js";
