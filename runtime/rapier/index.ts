export { RapierPhysics } from "./physics.js";
export type { BodyFields, BodyPlan, RayHit } from "./types.js";
