import { ColliderDesc, World as Engine, JointData, RigidBodyDesc, init } from "@dimforge/rapier3d-compat";
import { RequestError, type World } from "netgen";
import { RapierPhysics } from "netgen/rapier";
import { characters } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/rapier/generated/index.js";
import { Puck, Rock } from "../fixtures/rapier/schema/yard.js";

const ORIGIN = { x: 0, y: 0, z: 0 };

await init();

/** A puck is on a rope to the first rock. */
function locals(world: World) {
  const physics = new RapierPhysics(world, new Engine(ORIGIN));
  const ball = () => ({ body: RigidBodyDesc.dynamic(), colliders: [ColliderDesc.ball(0.5)] });
  let anchor: Rock | undefined;
  physics.addBodies(Rock, ball);
  physics.addBodies(Puck, () => {
    anchor ??= world.entities(Rock)[0];
    return { ...ball(), joints: [{ data: JointData.rope(2, ORIGIN, ORIGIN), to: anchor ?? null }] };
  });
  return [physics];
}

test("a character that has gone ahead has no body, and gets it back with the joints that lead to it", async () => {
  const options = { admit: String, identify: String, locals };
  const store = new Map<string, string>();
  const town = createTestGame(protocol, options);
  const dungeon = town.addWorld(protocol, options);
  for (const { server } of [town, dungeon]) {
    const rocks = await characters(server, { store });
    server.on("join", (player) => void rocks.take(player, () => server.spawn(Rock)));
  }
  const { player } = await town.connectAsync({ data: "ada" });
  town.server.spawn(Puck, ({ position }) => (position.x = 1.5));
  const { engine } = town.server.local(RapierPhysics);
  const counts: number[][] = [];
  const count = () => counts.push([engine.bodies.len(), engine.impulseJoints.len()]);
  town.step();
  count();
  let refuse!: (error: Error) => void;
  const joined = new Promise<void>((tell) => {
    dungeon.server.on("join", () => (tell(), new Promise((_, reject) => (refuse = reject))));
  });

  const move = town.move(player, dungeon);
  await town.until(joined);
  town.step();
  count();
  refuse(new RequestError("No."));
  await expect(town.until(move)).rejects.toThrow("could not let you in");
  town.step();
  count();

  expect(counts).toEqual([
    [2, 1],
    [1, 0],
    [2, 1],
  ]);
});
