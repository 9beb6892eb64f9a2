import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { REPOSITORY, configure, createConsumer, npx, run } from "../projects.js";

const { scratch, tarball } = inject("packed");

test.each([
  { name: "rapier2d", axes: '["x", "y"]', z: "", rotation: "rotation = 0", spin: "angularVelocity = 0" },
  {
    name: "rapier3d",
    axes: '["x", "y", "z"]',
    z: ", z: 0",
    rotation: "readonly rotation = { x: 0, y: 0, z: 0, w: 1 }",
    spin: "readonly angularVelocity = { x: 0, y: 0, z: 0 }",
  },
])("a game that installs only $name compiles with its types, and runs", { timeout: 600_000 }, async (form) => {
  const rapier = `@dimforge/${form.name}-compat`;
  const root = await createConsumer(scratch, tarball, `${rapier}@0.21`);
  writeFileSync(
    join(root, "schema/ball.ts"),
    `import { Entity, entity, sync } from "netgen";
    @entity() export class Ball extends Entity {
      @sync({ fields: ${form.axes} }) readonly position = { x: 0, y: 0${form.z} };
      @sync({ fields: ${form.axes} }) readonly velocity = { x: 0, y: 0${form.z} };
      @sync() ${form.rotation};
      @sync() ${form.spin};
    }`,
  );
  writeFileSync(
    join(root, "physics.ts"),
    `import { ColliderDesc, World, RigidBodyDesc, init } from "${rapier}";
    import { type BodyPlan, type RayHit, RapierPhysics } from "netgen/rapier";
    import { createServer } from "./generated/index.js";
    import { Ball } from "./schema/ball.js";
    await init();
    const server = createServer();
    const plan = (): BodyPlan => ({ body: RigidBodyDesc.dynamic(), colliders: [ColliderDesc.ball(1).setMass(1)] });
    const made: RapierPhysics = server.addLocal(new RapierPhysics(server, new World({ x: 0, y: 0${form.z} })));
    made.addBodies(Ball, plan);
    const physics: RapierPhysics = server.local(RapierPhysics);
    server.local(RapierPhysics).bodyOf(server.spawn(Ball)).applyImpulse({ x: 5, y: 0${form.z} }, true);
    for (let time = 0; time < 0.999; time += server.deltaTime) server.step();
    const hit: RayHit | null = physics.castRay({ x: 0, y: 0${form.z} }, { x: 1, y: 0${form.z} }, 9);
    // @ts-expect-error The types are Rapier's, and not any.
    void [hit?.point.w];
    console.log("hit at " + hit?.distance.toFixed(1));`,
  );
  await npx(root, "netgen", "codegen");
  // Rapier's own types name Symbol.dispose.
  configure(root, { lib: ["ESNext", "DOM"] }, ["physics.ts"]);
  await run(root, process.execPath, join(REPOSITORY, "node_modules/typescript/bin/tsc"));
  expect(await run(root, process.execPath, "out/physics.js")).toContain("hit at 4.0");
});
