/** What the server has set up and a client has not: variables, gravity, joints and walls. */
import type { RevoluteImpulseJoint, RigidBody } from "@dimforge/rapier3d-compat";
import type { World } from "netgen";
import { type BodyPlan, type JointPlan, RapierPhysics } from "netgen/rapier";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { protocol } from "../fixtures/rapier-both/generated/index.js";
import { type Globe, Sledge } from "../fixtures/rapier-both/schema/index.js";
import { DIMENSIONS, write } from "./dimensions.js";

describe.each(DIMENSIONS)("in $name", ({ R, Thing, vector, spin, spinOf }) => {
  const ball = (radius = 0.5) => ({ body: R.RigidBodyDesc.dynamic(), colliders: [R.ColliderDesc.ball(radius)] });
  const rope = (length: number) => R.JointData.rope(length, vector(), vector());
  const hinge = () => R.JointData.revolute(vector(), vector(), { x: 0, y: 0, z: 1 });

  interface Side {
    readonly world: World;
    readonly physics: RapierPhysics;
    /** A fixed body at (0, 10). */
    readonly post: RigidBody;
    readonly isServer: boolean;
  }

  /** Gravity is 10, and the floor is at 0. A second is 30 ticks. */
  function open(plan: (thing: Globe, side: Side) => BodyPlan = () => ball(), setUp = (_side: Side): unknown => null) {
    const sides: Side[] = [];
    function locals(world: World) {
      const physics = new RapierPhysics(world, new R.World(vector(0, -10)));
      physics.engine.createCollider(R.ColliderDesc.cuboid(500, 1, 500).setTranslation(0, -1, 0));
      const post = physics.engine.createRigidBody(R.RigidBodyDesc.fixed().setTranslation(0, 10, 0));
      const side = { world, physics, post, isServer: sides.length === 0 };
      sides.push(side);
      physics.addBodies(Thing, (thing) => plan(thing, side));
      setUp(side);
      return [physics];
    }
    const game = createTestGame(protocol, { tickRate: 30, sendEvery: 2, locals });
    const { server } = game;
    const warnings: string[] = [];
    server.on("warning", (text) => warnings.push(`server: ${text}`));
    function join(conditions = {}) {
      const { client } = game.connect({ latencyMs: 50, ...conditions });
      client.on("warning", (text) => warnings.push(`client: ${text}`));
      return client;
    }
    const add = (x: number, y: number) => server.spawn(Thing, ({ position }) => Object.assign(position, { x, y }));
    return { game, server, ...sides[0]!, engine: sides[0]!.physics.engine, warnings, join, add };
  }

  const jointsIn = (world: World) => world.local(RapierPhysics).engine.impulseJoints.len();

  test("a variable that changes before the first spawn warns", () => {
    let density = 1;
    const { game, warnings, add } = open(() => ({
      ...ball(),
      colliders: [R.ColliderDesc.ball(1).setDensity(density)],
    }));
    density = 5;
    add(0, 1);
    game.step(15);
    expect(warnings).toEqual([expect.stringContaining(`server: The plan of a ${Thing.name} gives another body`)]);
  });

  test("a field whose initializer gives each entity another value does not", () => {
    const { game, warnings, join, add } = open(({ serial }) => ball(0.5 + serial / 1e6));
    add(0, 1);
    join();
    game.step(30);
    expect(warnings).toEqual([]);
  });

  describe("a client warns of a body that every state corrects", () => {
    const drifts = expect.stringMatching(new RegExp(`^client: Every state .* ${Thing.name}\\.(position|velocity), so`));

    test.each([1, 0.25])("where its plan has a radius of 0.5, and the server's has %d", (radius) => {
      const { game, warnings, join, add } = open((_, { isServer }) => ball(isServer ? radius : 0.5));
      add(0, radius);
      game.step(90);
      join();
      game.step(120);
      expect(warnings).toEqual([drifts]);
    });

    test.each<[string, (side: Side) => unknown]>([
      ["gravity", ({ physics }) => (physics.engine.gravity.y = -9)],
      ["a shelf", ({ physics }) => physics.engine.createCollider(R.ColliderDesc.ball(1).setTranslation(0, 298.5, 0))],
    ])("where only the server has set up %s", (_, setUp) => {
      const { game, warnings, join, add } = open(undefined, (side) => side.isServer && setUp(side));
      add(0, 300);
      join();
      game.step(120);
      expect(warnings).toEqual([drifts]);
    });

    test("only if no other player steers it", () => {
      const { game, server, warnings, join, add } = open((_, { isServer }) => ball(isServer ? 1 : 0.5));
      const [owner, other] = [join(), join()];
      const heard: string[] = [];
      other.on("warning", (text) => heard.push(text));
      server.setOwner(
        add(0, 1),
        server.players.find(({ id }) => id === owner.playerId)!,
      );
      game.step(120);
      expect(other.stats.corrections).toBeGreaterThan(50);
      expect([warnings, heard]).toEqual([[drifts], []]);
    });

    test("but not of frequent pushes, a stack or a chain, even on a bad link", () => {
      const { game, server, warnings, join, add } = open(({ model, score }, { post }) => ({
        body: R.RigidBodyDesc.dynamic(),
        colliders: [R.ColliderDesc.cuboid(0.5, 0.5, 0.5)],
        joints: score ? [{ data: rope(2), to: model ?? post }] : [],
      }));
      for (let i = 0; i < 12; i++) add(-30, 0.5 + i);
      let model: Globe | null = null;
      for (let i = 1; i < 5; i++) model = Object.assign(add(2 * i, 10), { score: 1, model });
      const [pushed, rolling] = [add(30, 0.5), add(-60, 40)];
      rolling.velocity.x = -5;
      const clients = [join(), join({ jitterMs: 40, loss: 0.1 })];
      for (let i = 0; i < 100; i++) {
        pushed.velocity.x = server.tick % 8 < 4 ? 3 : -3;
        game.step(4);
      }
      expect(Math.min(...clients.map(({ stats }) => stats.corrections))).toBeGreaterThan(50);
      expect(warnings).toEqual([]);
    });
  });

  describe("gravity", () => {
    test.each<[string, (engine: Side["physics"]["engine"]) => unknown]>([
      ["an axis", (engine) => (engine.gravity.y = 3)],
      ["the vector", (engine) => (engine.gravity = vector(0, 3))],
    ])("warns when %s is set once", (_, change) => {
      const { game, engine, warnings, add } = open();
      const thing = add(0, 0.5);
      game.step(5);
      change(engine);
      game.step(30);
      expect(thing.velocity.y).toBeCloseTo(3, 1);
      expect(warnings).toEqual([expect.stringMatching(/^server: engine.gravity has changed .* synced field/)]);
    });

    test("does not warn if each tick writes to the vector that the engine was made with", () => {
      const game = createTestGame(protocol, {
        locals(world) {
          const gravity = vector(0, -10);
          const physics = new RapierPhysics(world, new R.World(gravity));
          physics.addBodies(Thing, () => ball());
          return [{ update: () => (gravity.y = -10 * (world.entities(Thing)[0]?.gravityScale ?? 1)) }, physics];
        },
      });
      const warnings: string[] = [];
      game.server.on("warning", (text) => warnings.push(text));
      const thing = game.server.spawn(Thing);
      game.step(5);
      thing.gravityScale = -1;
      game.step(30);
      expect([thing.velocity.y > 0, warnings]).toEqual([true, []]);
    });

    test("that each tick copies from a field is predicted, also by a late joiner", () => {
      const { game, warnings, join, add } = open(undefined, ({ world, physics }) =>
        world.addLocal({
          update: () => (physics.engine.gravity.y = -10 * (world.entities(Thing)[0]?.gravityScale ?? 1)),
        }),
      );
      const thing = add(0, 300);
      const early = join();
      game.step(10);
      thing.gravityScale = -0.5;
      game.step(30);
      const { corrections } = early.stats;
      const late = join();
      const { y } = thing.velocity;
      game.step(90);
      expect(thing.velocity.y - y).toBeCloseTo(15, 1);
      expect([early.stats.corrections, late.stats.corrections, warnings]).toEqual([corrections, 0, []]);
    });
  });

  describe("a joint", () => {
    test.each(["createImpulseJoint", "createMultibodyJoint"] as const)("from %s warns", (method) => {
      const { physics, engine, post, warnings, add } = open();
      engine[method](hinge(), post, engine.createRigidBody(R.RigidBodyDesc.fixed()), true);
      expect(warnings).toEqual([]);
      engine[method](hinge(), post, physics.bodyOf(add(0, 10)), true);
      expect(warnings).toEqual([
        expect.stringMatching(`${method}\\(\\) has joined .* ${Thing.name} .* under .joints.`),
      ]);
    });

    test("of a plan holds on each side, follows its fields, and goes with its other end", () => {
      const { game, server, warnings, join, add } = open(({ model, mode, size }) => ({
        ...ball(),
        body: R.RigidBodyDesc[mode](),
        joints: [{ data: rope(size.width), to: model }],
      }));
      const weight = add(0, 18);
      const hook = Object.assign(add(0, 20), { mode: "fixed" });
      weight.model = hook;
      weight.size.width = 2;
      const early = join();
      const heights = (...worlds: World[]) => worlds.map((world) => world.entities(Thing)[0]!.position.y);
      game.step(90);
      expect(heights(server, early)).toEqual(Array(2).fill(expect.closeTo(18, 2)));

      weight.size.width = 4;
      game.step(60);
      const late = join();
      game.step(90);
      expect(heights(server, early, late)).toEqual(Array(3).fill(expect.closeTo(16, 2)));
      expect([server, early, late].map(jointsIn)).toEqual([1, 1, 1]);

      hook.destroy();
      game.step(150);
      expect(heights(server, early, late)).toEqual(Array(3).fill(expect.closeTo(0.5, 1)));
      expect([[server, early, late].map(jointsIn), warnings]).toEqual([[0, 0, 0], []]);
    });

    test("is not built again while its ends move, and comes back if the game removes it", () => {
      const { game, engine, add } = open(({ model }) => ({ ...ball(), joints: [{ data: rope(2), to: model }] }));
      add(0, 50).model = add(2, 50);
      game.step();
      const [joint] = engine.impulseJoints.getAll();
      game.step(30);
      expect(joint!.isValid()).toBe(true);
      engine.removeImpulseJoint(joint!, true);
      game.step();
      expect(engine.impulseJoints.len()).toBe(1);
    });

    test("has the motor that its plan sets now", () => {
      const { game, server, warnings, join, add } = open((thing, { post }) => ({
        ...ball(),
        joints: [
          {
            data: hinge(),
            to: post,
            configure(joint: RevoluteImpulseJoint) {
              if (thing.score) joint.configureMotorVelocity(thing.score, 100);
            },
          },
        ],
      }));
      const wheel = add(0, 10);
      const client = join();
      const spins = () => [server, client].map((world) => spinOf(world.entities(Thing)[0]!.angularVelocity));
      wheel.score = 3;
      game.step(30);
      expect(spins()).toEqual(Array(2).fill(expect.closeTo(-3, 1)));

      wheel.score = 0;
      write(wheel, "angularVelocity", spin(1));
      game.step(30);
      expect([spins(), warnings]).toEqual([Array(2).fill(expect.closeTo(1, 1)), []]);
    });

    test.each<[string, (thing: Globe) => JointPlan]>([
      ["the body itself", (thing) => ({ data: rope(1), to: thing })],
      ["which has no body", ({ world }) => ({ data: rope(1), to: world.entities(Sledge)[0]! })],
      ["this world's engine", () => ({ data: rope(1), to: open().post })],
      ["length is NaN", ({ model }) => ({ data: rope(NaN), to: model })],
      ["needs `data`", ({ model }) => ({ to: model }) as unknown as JointPlan],
      [
        "has no such method",
        ({ model }) => ({
          data: rope(1),
          to: model,
          configure: (joint: RevoluteImpulseJoint) => joint.setLimits(0, 1),
        }),
      ],
    ])("that is wrong is reported once: %s", (text, jointOf) => {
      const { game, server, add } = open((thing) => ({ ...ball(), joints: thing.model ? [jointOf(thing)] : [] }));
      const errors: string[] = [];
      server.on("error", ({ message }) => errors.push(message));
      server.spawn(Sledge);
      const thing = add(0, 50);
      game.step();
      thing.model = add(5, 50);
      game.step(30);
      expect([errors, jointsIn(server)]).toEqual([[expect.stringContaining(text)], 0]);
      expect(thing.velocity.y).toBeLessThan(-10);
    });
  });
});
