import type { World } from "netgen";
import { type BodyPlan, RapierPhysics } from "netgen/rapier";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { protocol } from "../fixtures/rapier-both/generated/index.js";
import { Disc, Globe, Sledge } from "../fixtures/rapier-both/schema/index.js";
import { DIMENSIONS, write } from "./dimensions.js";

describe.each(DIMENSIONS)("in $name", ({ R, Thing, vector, spin, turn, spinOf, angleOf }) => {
  const ball = (radius: number, body = R.RigidBodyDesc.dynamic()) => ({
    body,
    colliders: [R.ColliderDesc.ball(radius).setMass(1)],
  });

  /** By default a ball of mass 1, with no gravity. A second is 30 ticks. */
  function open(plan: (thing: Globe) => BodyPlan = (thing) => ball(thing.radius, R.RigidBodyDesc[thing.mode]())) {
    const locals = (world: World) => {
      const physics = new RapierPhysics(world, new R.World(vector()));
      physics.addBodies(Thing, plan);
      return [physics];
    };
    const game = createTestGame(protocol, { tickRate: 30, locals });
    const { server } = game;
    const warnings: string[] = [];
    server.on("warning", (text) => warnings.push(text));
    const physics = server.local(RapierPhysics);
    const thing = server.spawn(Thing);
    /** The x at which a ray from the left meets something. */
    const leftEdge = (y = 0) => physics.castRay(vector(-50, y), vector(1), 100)?.point.x;
    return { game, server, physics, engine: physics.engine, thing, warnings, leftEdge };
  }

  test("an impulse shows in the fields at once, and adds up with writes before and after it", () => {
    const { game, physics, thing, warnings } = open();
    const body = physics.bodyOf(thing);
    thing.velocity.x = 1;
    body.applyImpulse(vector(5), true);
    expect(thing.velocity.x).toBe(6);
    thing.velocity.x += 1;
    thing.velocity.y = 2;
    game.step();
    expect([thing.velocity, warnings]).toEqual([vector(7, 2), []]);
  });

  test("a character controller's push outlasts a write to another axis", () => {
    const pushed = (y: number) => {
      const { game, engine, thing } = open();
      const pusher = engine.createCollider(R.ColliderDesc.ball(0.5).setTranslation(-1.2, 0, 0));
      game.step();
      const controller = engine.createCharacterController(0.01);
      controller.setApplyImpulsesToDynamicBodies(true);
      controller.setCharacterMass(1);
      controller.computeColliderMovement(pusher, vector(1));
      thing.velocity.y = y;
      game.step();
      return thing.velocity.x;
    };
    expect(pushed(0)).toBeGreaterThan(1);
    expect(pushed(1)).toBeCloseTo(pushed(0));
  });

  test.each([NaN, Infinity, 1e300, 1e30])("a body goes on after %d in a field or an impulse", (bad) => {
    const { game, physics, thing, warnings } = open();
    thing.velocity.x = 3;
    game.step(10);
    thing.position.y = thing.velocity.x = bad;
    write(thing, "angularVelocity", spin(bad));
    game.step(10);
    physics.bodyOf(thing).applyImpulse(vector(bad), true);
    game.step(10);
    expect([thing.position, spinOf(thing.angularVelocity)]).toEqual([vector(expect.closeTo(3)), 0]);
    expect(warnings.map((text) => /\.(\w+) became/.exec(text)?.[1])).toEqual([
      "position",
      "velocity",
      "angularVelocity",
    ]);
  });

  test("a body goes on after a force that is not a number", () => {
    const { game, physics, thing, warnings, leftEdge } = open();
    thing.velocity.x = 3;
    physics.bodyOf(thing).addForce(vector(NaN), true);
    game.step();
    expect(leftEdge()).toBeCloseTo(-0.5);
    game.step(30);
    expect(thing.position.x).toBeCloseTo(3);
    expect(warnings[0]).toContain("not finite");
  });

  test("Rapier's caps are reported, and the cure for the speed works", () => {
    const { game, engine, thing, warnings } = open();
    engine.lengthUnit = 50;
    thing.velocity.x = 900;
    write(thing, "angularVelocity", spin(23));
    game.step(2);
    expect([thing.velocity.x, warnings]).toEqual([900, []]);

    engine.lengthUnit = 1;
    write(thing, "angularVelocity", spin(50));
    game.step();
    expect([thing.velocity.x, spinOf(thing.angularVelocity)]).toEqual([expect.closeTo(400), expect.closeTo(23.56)]);
    expect(warnings).toEqual([expect.stringContaining("cap of 400"), expect.stringContaining("cap of 23.6")]);
  });

  test("a ray sees each change to the map since the last step", () => {
    const { game, engine, thing, leftEdge } = open();
    thing.position.x = 20.5;
    const changes = (change: () => unknown, edge: number) => {
      game.step();
      change();
      expect(leftEdge()).toBeCloseTo(edge);
    };
    let wall!: ReturnType<typeof engine.createCollider>;
    changes(() => (wall = engine.createCollider(R.ColliderDesc.ball(1))), -1);
    changes(() => wall.setTranslation(vector(0, 5)), 20);
    changes(() => wall.setRadius(13), -12);
    changes(() => wall.setEnabled(false), 20);
    changes(() => wall.setEnabled(true), -12);
    changes(() => engine.removeCollider(wall, true), 20);
    const door = engine.createRigidBody(R.RigidBodyDesc.fixed().setTranslation(0, 30, 0));
    changes(() => engine.createCollider(R.ColliderDesc.ball(1), door), 20);
    changes(() => door.setTranslation(vector(5), true), 4);
    changes(() => door.setEnabled(false), 20);
    changes(() => engine.removeCollider(engine.createCollider(R.ColliderDesc.ball(1)), true), 20);
  });

  test("a ray that is not a number is refused, and hits nobody", () => {
    const { physics } = open();
    expect(() => physics.castRay(vector(NaN), vector(1), 9)).toThrow("castRay needs an origin");
    expect(() => physics.castRay(vector(-5), vector(1), NaN)).toThrow("castRay needs a maxDistance");
    expect(physics.castRay(vector(-5), vector(1), Infinity)?.distance).toBeCloseTo(4.5);
  });

  test("of two bodies at one distance, a ray hits the same one whichever was built first", () => {
    const hitId = (isInOrder: boolean) => {
      const { game, server, physics, thing } = open(({ model }) => ball(model!.radius));
      server.on("error", () => {});
      const things = [thing, server.spawn(Thing)];
      for (const each of isInOrder ? things : things.toReversed()) {
        each.model = each;
        game.step();
      }
      return physics.castRay(vector(), vector(1), 9)!.entity!.id;
    };
    expect(hitId(true)).toBe(hitId(false));
  });

  test("the fields follow a body whose type is set by hand, and a warning names the cure", () => {
    const { game, physics, thing, warnings } = open();
    thing.mode = "kinematicPositionBased";
    thing.velocity.x = 3;
    game.step();
    physics.bodyOf(thing).setBodyType(R.RigidBodyType.Dynamic, true);
    game.step(15);
    thing.sleep();
    game.step(5);
    thing.wake();
    game.step(15);
    expect(thing.position.x).toBeCloseTo(3);
    expect(warnings).toEqual([expect.stringMatching(/^setBodyType\(\) has changed .* synced field/)]);
  });

  test("a setting or a force that outlasts its tick warns, and one that is renewed does not", () => {
    const { game, physics, thing, warnings } = open();
    const body = physics.bodyOf(thing);
    for (let tick = 0; tick < 5; tick++) {
      body.setGravityScale(tick, true);
      body.resetForces(true);
      body.addForce(vector(1), true);
      game.step();
    }
    expect(warnings).toEqual([]);
    body.collider(0).setRadius(2);
    game.step(2);
    expect(warnings.map((text) => text.split("()")[0])).toEqual(["setGravityScale", "addForce", "collider.setRadius"]);
  });

  test("a kinematic body's next place reaches its fields through a rewind, unless they are written after it", () => {
    const { game, server, physics, thing, leftEdge } = open();
    thing.mode = "kinematicPositionBased";
    const { client } = game.connect({ latencyMs: 100 });
    game.step(30);
    client.setPredicted(client.entities(Thing)[0]!, false);
    game.step(30);
    for (let x = 1; x <= 20; x++) {
      physics.bodyOf(thing).setNextKinematicTranslation(vector(x));
      const seen = server.withLagCompensation(server.players[0]!, leftEdge);
      if (x === 20) expect(seen).toBeLessThan(18);
      game.step();
    }
    expect(thing.position.x).toBe(20);
    physics.bodyOf(thing).setNextKinematicTranslation(vector(21));
    thing.position.x = 0;
    game.step();
    expect(thing.position.x).toBe(0);
  });

  test("a client cannot move the body of an entity that it plays back", () => {
    const { game } = open();
    const { client } = game.connect();
    game.step(30);
    const thing = client.entities(Thing)[0]!;
    client.setPredicted(thing, false);
    game.step(10);
    const body = client.local(RapierPhysics).bodyOf(thing);
    body.setTranslation(vector(9), true);
    expect([thing.position.x, body.translation().x]).toEqual([0, 0]);
  });

  const known = new WeakMap<object, { scale: number }>();
  test.each<[string, (thing: Globe) => number, (thing: Globe) => unknown]>([
    ["a getter", (thing) => thing.diameter, (thing) => (thing.radius = 1.5)],
    ["a member of plain data", ({ size }) => size.width, (thing) => (thing.size.width = 3)],
    ["a collection", ({ bumps }) => 1 + bumps.length, ({ bumps }) => [bumps.push(1), bumps.push(1)]],
    ["another entity", ({ model }) => model?.diameter ?? 1, ({ model }) => (model!.radius = 1.5)],
    ["an entity in a collection", ({ parts }) => parts.get(0)?.diameter ?? 1, ({ model }) => (model!.radius = 1.5)],
    ["the world", ({ world }) => world.entities(Thing).at(-1)!.diameter, ({ model }) => (model!.radius = 1.5)],
    ["a map with entities as keys", (thing) => known.get(thing)!.scale * thing.radius, (thing) => (thing.radius = 1.5)],
  ])("a collider follows what its plan reads through %s", (_, radiusOf, grow) => {
    const { game, server, thing, warnings, leftEdge } = open((each) => ball(radiusOf(each)));
    thing.model = server.spawn(Thing, ({ position }) => (position.y = 30));
    thing.parts.push(thing.model);
    thing.model.parts.push(thing);
    thing.score = thing.model.unmarked = 7;
    for (const each of server.entities(Thing)) known.set(each, { scale: 2 });
    game.step();
    expect(leftEdge()).toBeCloseTo(-1);
    grow(thing);
    expect(leftEdge()).toBeCloseTo(-3);
    game.step(30);
    expect(warnings).toEqual([]);
  });

  test.each<[string, (thing: Globe) => number, (thing: Globe) => unknown]>([
    ["unmarked", ({ unmarked }) => unmarked, (thing) => (thing.unmarked = 3)],
    ["forServer", ({ forServer }) => forServer, (thing) => (thing.forServer = 3)],
    ["forOwner", ({ forOwner }) => forOwner, (thing) => (thing.forOwner = 3)],
    ["inGroup", ({ inGroup }) => inGroup, (thing) => (thing.inGroup = 3)],
    ["hull", ({ hull }) => hull.sent * hull.unsent, ({ hull }) => (hull.unsent = 3)],
    ["corners", ({ corners }) => corners[0]!, ({ corners }) => (corners[0] = 3)],
    ["unmarked", ({ model }) => model?.unmarked ?? 1, ({ model }) => (model!.unmarked = 3)],
  ])("a plan that reads %s warns once that has left the value which every client has", (name, radiusOf, grow) => {
    const { game, server, thing, warnings } = open((each) => ball(radiusOf(each)));
    thing.model = server.spawn(Thing, ({ position }) => (position.y = 30));
    thing.hull.sent = 2;
    game.step(30);
    expect(warnings).toEqual([]);
    grow(thing);
    game.step(30);
    expect(warnings).toEqual([expect.stringContaining(`reads ${Thing.name}.${name}, which is not the same for all`)]);
  });

  test.each<[string, (thing: Globe) => unknown]>([
    ["isMine", ({ isMine }) => isMine],
    ["world.server", ({ world }) => world.server],
  ])("a plan that reads %s warns", (name, isBig) => {
    const { game, warnings } = open((each) => ball(isBig(each) ? 2 : 1));
    game.step();
    expect(warnings).toEqual([expect.stringContaining(`reads ${name}, which`)]);
  });

  test("a plan that reads a variable warns when that changes, and old bodies become what a late joiner builds", () => {
    let radius = 1;
    const { game, warnings, leftEdge } = open(() => ball(radius));
    game.step(30);
    expect(warnings).toEqual([]);
    radius = 2;
    game.step(15);
    expect([leftEdge(), warnings]).toEqual([expect.closeTo(-2), [expect.stringContaining("reads something else")]]);
    radius = 3;
    game.step();
    expect(leftEdge()).toBeCloseTo(-3);
  });

  test("each body has its turn to show that its plan reads something else", () => {
    const big = new Set<number>();
    const { game, server, warnings } = open(({ id }) => ball(big.has(id) ? 2 : 1));
    const others = [10, 20, 30].map((y) => server.spawn(Thing, ({ position }) => (position.y = y)));
    game.step();
    others[0]!.destroy();
    big.add(others[2]!.id);
    game.step(40);
    expect(warnings).toEqual([expect.stringContaining("reads something else")]);
  });

  test("a plan that draws a random number warns, and its body keeps its shape", () => {
    const { game, warnings, leftEdge } = open(({ world }) => ball(1 + world.random()));
    game.step();
    const edge = leftEdge();
    game.step(30);
    expect([leftEdge(), warnings]).toEqual([edge, [expect.stringContaining("a random number")]]);
  });

  test("an entity whose plan throws at first does not get the plan of a later class", () => {
    const { game, server, physics, thing, leftEdge } = open(({ model }) => ball(model!.diameter));
    server.on("error", () => {});
    physics.addBodies(Thing, () => ball(9));
    game.step();
    thing.model = thing;
    game.step();
    expect(leftEdge()).toBeCloseTo(-1);
  });

  test("one vector can give several kinematic bodies their next places", () => {
    const { game, server, physics, thing } = open();
    const things = [thing, server.spawn(Thing)];
    const target = vector();
    for (const each of things) {
      each.mode = "kinematicPositionBased";
      target.x += 5;
      physics.bodyOf(each).setNextKinematicTranslation(target);
      physics.bodyOf(each).setNextKinematicRotation(turn(1));
    }
    game.step();
    expect(things.map(({ position }) => position.x)).toEqual([5, 10]);
    expect(angleOf(thing.rotation)).toBeCloseTo(1);
  });

  test("the fields follow a step that the game makes, which warns once there are bodies", () => {
    const { game, physics, engine, thing, warnings } = open();
    engine.step();
    game.step();
    expect(warnings).toEqual([]);
    thing.velocity.x = 30;
    engine.step();
    expect([thing.position.x, physics.bodyOf(thing).translation().x]).toEqual([expect.closeTo(1), expect.closeTo(1)]);
    expect(warnings).toEqual([expect.stringContaining("Remove the call")]);
  });

  test("two worlds cannot share an engine", () => {
    const { engine } = open();
    expect(() => new RapierPhysics(open().server, engine)).toThrow("Another RapierPhysics has this engine");
  });

  test("a plan does not run for fields that it does not read, and a new plan keeps the body and its joints", () => {
    let runs = 0;
    const { game, physics, engine, thing } = open(({ radius }) => (runs++, ball(radius)));
    const body = physics.bodyOf(thing);
    const post = engine.createRigidBody(R.RigidBodyDesc.fixed());
    engine.createImpulseJoint(R.JointData.rope(2, vector(), vector()), post, body, true);
    runs = 0;
    thing.score++;
    thing.velocity.x = 3;
    game.step(5);
    expect(runs).toBe(0);
    thing.radius = 1;
    game.step(60);
    expect(physics.bodyOf(thing)).toBe(body);
    expect([body.numColliders(), thing.position.x]).toEqual([1, expect.closeTo(2, 1)]);
  });

  test("a plan that reads a collection runs again only when that changes", () => {
    let runs = 0;
    const { game, thing, leftEdge } = open(({ bumps }) => (runs++, ball(1 + (bumps.get(0) ?? 0))));
    thing.bumps.push(1);
    game.step();
    runs = 0;
    game.step(5);
    expect([leftEdge(), runs]).toEqual([expect.closeTo(-2), 0]);
    thing.bumps.set(0, 2);
    expect(leftEdge()).toBeCloseTo(-3);
  });

  test("a plan that throws, or fields of the other dimension, are reported and stop no other body", () => {
    const { game, server, physics, thing } = open(({ score }) => {
      if (score < 0) throw new Error("No such shape.");
      return ball(0.5);
    });
    const errors: string[] = [];
    server.on("error", (error) => errors.push(error.message));
    const Other = (Thing === Globe ? Disc : Globe) as typeof Globe;
    physics.addBodies(Other, () => ball(0.5));
    const broken = server.spawn(Thing, (each) => (each.score = -1));
    server.spawn(Other);
    thing.velocity.x = 3;
    game.step(30);
    expect(thing.position.x).toBeCloseTo(3);
    expect(errors).toEqual([
      expect.stringContaining("No such shape."),
      expect.stringContaining("because the engine is"),
    ]);

    broken.score = 0;
    broken.velocity.y = 3;
    game.step(30);
    expect(broken.position.y).toBeCloseTo(3);
  });

  test.each([NaN, 1e300])("a size of %d is reported, and the body keeps its shape until there is a good one", (bad) => {
    const { game, server, thing, leftEdge } = open();
    const errors: string[] = [];
    server.on("error", (error) => errors.push(error.message));
    game.step();
    thing.radius = bad;
    game.step(3);
    expect([leftEdge(), errors]).toEqual([expect.closeTo(-0.5), [expect.stringContaining(`radius is ${bad}`)]]);
    thing.radius = 2;
    expect(leftEdge()).toBeCloseTo(-2);
  });

  test("an entity's body cannot be removed", () => {
    const { physics, engine, thing } = open();
    expect(() => engine.removeRigidBody(physics.bodyOf(thing))).toThrow("Destroy the entity");
  });
});

test("a part of the motion that is not synced warns once it changes", () => {
  const { R, vector } = DIMENSIONS[1]!;
  const game = createTestGame(protocol, { tickRate: 30 });
  const warnings: string[] = [];
  game.server.on("warning", (text) => warnings.push(text.split(" ")[0]!));
  const physics = game.server.addLocal(new RapierPhysics(game.server, new R.World(vector())));
  physics.addBodies(Sledge, () => ({ body: R.RigidBodyDesc.dynamic(), colliders: [R.ColliderDesc.ball(1)] }));
  const sledge = game.server.spawn(Sledge, ({ velocity }) => (velocity.x = 1));
  game.step(5);
  expect(warnings).toEqual([]);
  sledge.velocity.z = sledge.angularVelocity.x = 1;
  game.step(2);
  expect(warnings.sort()).toEqual(
    ["angularVelocity.x", "position.z", "rotation.w", "rotation.x"].map((path) => `Sledge.${path}`),
  );
});
