import { ColliderDesc, World as Engine, RigidBodyDesc, init } from "@dimforge/rapier3d-compat";
import type { World } from "netgen";
import { RapierPhysics } from "netgen/rapier";
import { createTestGame } from "netgen/testing";
import { beforeAll, expect, test } from "vitest";
import { protocol } from "../fixtures/rapier/generated/index.js";
import { Hand, Puck, Rock, Thing } from "../fixtures/rapier/schema/yard.js";

const ALONG_X = { x: 1, y: 0, z: 0 };
const ORIGIN = { x: 0, y: 0, z: 0 };

beforeAll(() => init());

/** Balls of radius 0.5 and mass 2, with no gravity, and a wall whose face is at x = 100. */
function locals(world: World) {
  const physics = new RapierPhysics(world, new Engine(ORIGIN));
  physics.engine.createCollider(ColliderDesc.cuboid(1, 10, 10).setTranslation(101, 0, 0));
  physics.addBodies(Thing, () => ({ body: RigidBodyDesc.dynamic(), colliders: [ColliderDesc.ball(0.5).setMass(2)] }));
  return [physics];
}

function openYard() {
  const game = createTestGame(protocol, { tickRate: 60, locals });
  const { server } = game;
  server.on("join", (player) => server.spawnController(Hand, player));
  return {
    game,
    server,
    physics: server.local(RapierPhysics),
    add: (type: new () => Thing, x: number, speed = 0) =>
      server.spawn(type, (thing) => {
        thing.position.x = x;
        thing.velocity.x = speed;
      }),
    join() {
      const { client } = game.connect({ latencyMs: 50 });
      game.step(30);
      return { client, hand: client.controller(Hand)!, engine: client.local(RapierPhysics).engine };
    },
  };
}

test("a body starts from its entity's fields, moves them, and goes with the entity", () => {
  const { game, physics, add } = openYard();
  const rock = add(Rock, 2, 6);

  game.step(30);
  expect(rock.position.x).toBeCloseTo(5, 3);

  rock.position.x = -10;
  rock.velocity.x = -6;
  game.step(30);
  expect(rock.position.x).toBeCloseTo(-13, 3);

  rock.destroy();
  game.step();
  expect(physics.engine.bodies.len()).toBe(0);
  expect(() => physics.bodyOf(rock)).toThrow("This Rock has no body.");
});

test("an impulse shows at once, and counts once however often it is replayed", () => {
  const { game, add, join } = openYard();
  const puck = add(Puck, 0);
  const { client, hand } = join();

  hand.pendingInput.push = true;
  game.step(2);
  expect(client.entities(Puck)[0]!.velocity.x).toBeCloseTo(4);
  expect(puck.velocity.x).toBe(0);

  game.step(60);
  expect([puck.velocity.x, client.entities(Puck)[0]!.velocity.x]).toEqual([expect.closeTo(4), expect.closeTo(4)]);
  expect(client.stats.corrections).toBe(0);
});

test("a rollback brings a body what only the server knew", () => {
  const { game, server, add, join } = openYard();
  const puck = add(Puck, 0);
  const { client } = join();

  puck.velocity.x = 6;
  game.step(30);

  expect(client.entities(Puck)[0]!.position.x).toBeCloseTo(3 + (client.tick - server.tick) / 10, 2);
});

test("a predicted spawn moves at once, and has one body when it is confirmed", () => {
  const { game, server, join } = openYard();
  const { client, hand, engine } = join();

  hand.pendingInput.toss = true;
  game.step(3);
  expect(server.entities(Rock)).toEqual([]);
  expect(client.entities(Rock)[0]!.position.x).toBeGreaterThan(0.09);

  game.step(60);
  expect(engine.bodies.len()).toBe(1);
  expect(client.stats.corrections).toBe(0);
});

test("a client moves a body only while it predicts the entity", () => {
  const { game, add, join } = openYard();
  add(Puck, 0, 6);
  const { client } = join();
  const puck = client.entities(Puck)[0]!;

  client.setPredicted(puck, false);
  game.step(20);
  expect(puck.position.x).toBeCloseTo(client.serverTick / 10, 2);

  client.setPredicted(puck, true);
  game.step(20);
  expect(puck.position.x).toBeCloseTo(client.tick / 10, 2);
});

test("a sleeping entity is an obstacle, and moves on when it wakes", () => {
  const { game, add } = openYard();
  const sleeper = add(Rock, 3, 6);
  sleeper.sleep();
  const runner = add(Rock, 0, 6);

  game.step(60);
  expect([sleeper.position.x, runner.position.x]).toEqual([3, expect.closeTo(2, 1)]);

  sleeper.wake();
  game.step(60);
  expect(sleeper.position.x).toBeCloseTo(9, 1);
});

test("in a rewind, a ray hits what the shooter drew on both sides, and the body goes on undisturbed", () => {
  const { game, server, add, join } = openYard();
  const rock = add(Rock, -50, 30);
  const { client, hand } = join();

  for (let shot = 0; shot < 10; shot++) {
    Object.assign(hand.pendingInput, { shoot: true, aimX: client.view(client.entities(Rock)[0]!).position.x });
    game.step(7);
  }
  game.step(20);

  expect(server.entities(Hand)[0]!.shots).toEqual(Array(10).fill({ rewound: true, present: false }));
  expect(hand.shots.map(({ rewound }) => rewound)).toEqual(Array(10).fill(true));
  expect(rock.position.x).toBeCloseTo(-50 + server.tick / 2, 2);
});

test.each([0, 1])("after %i steps, a ray gives the nearest of bodies and walls, and skips sensors", (steps) => {
  const { game, physics, add } = openYard();
  physics.engine.createCollider(ColliderDesc.ball(1).setTranslation(50, 0, 0).setSensor(true));
  const [near, far] = [add(Rock, 10), add(Rock, 20), add(Rock, 110)];
  game.step(steps);

  expect(physics.castRay(ORIGIN, { x: 5, y: 0, z: 0 }, 200)).toMatchObject({
    entity: near,
    distance: expect.closeTo(9.5),
    point: { x: expect.closeTo(9.5) },
    normal: { x: expect.closeTo(-1) },
  });
  expect(physics.castRay(ORIGIN, ALONG_X, 200, near)?.entity).toBe(far);
  expect(physics.castRay(ORIGIN, ALONG_X, 9)).toBeNull();
  expect(physics.castRay({ x: 30, y: 0, z: 0 }, ALONG_X, 200)).toMatchObject({ entity: null, distance: 70 });
  expect(() => physics.castRay(ORIGIN, ORIGIN, 1)).toThrow("castRay needs a direction");
});

test.each([
  ["inside a rewind, through its fields", (rock: Thing) => (rock.position.x = 50), true],
  ["inside a rewind, through its body", (_, body) => body.setTranslation({ x: 50, y: 0, z: 0 }, true), true],
  ["before a rewind, through its body", (_, body) => body.setTranslation({ x: 50, y: 0, z: 0 }, true), false],
])("a body that is moved %s stays there", (_, move, isInside) => {
  const { game, server, physics, add, join } = openYard();
  const rock = add(Rock, 0, 6);
  join();
  if (!isInside) move(rock, physics.bodyOf(rock));
  server.withLagCompensation(server.players[0]!, () => {
    expect(physics.castRay({ x: -10, y: 0, z: 0 }, ALONG_X, 20)?.entity).toBe(rock);
    if (isInside) move(rock, physics.bodyOf(rock));
  });
  game.step();
  expect(rock.position.x).toBeCloseTo(50.1);
});

test("an impulse inside a rewind acts on the body where it is now", () => {
  const { game, server, physics, add, join } = openYard();
  const rock = add(Rock, 0, 6);
  join();
  const { x } = rock.position;
  server.withLagCompensation(server.players[0]!, () => physics.bodyOf(rock).applyImpulse({ x: 12, y: 0, z: 0 }, true));
  game.step();
  expect(rock.position.x).toBeCloseTo(x + 0.2);
});
