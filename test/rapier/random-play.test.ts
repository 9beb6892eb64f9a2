import type { RigidBody, Rotation, Vector } from "@dimforge/rapier3d-compat";
import type { World } from "netgen";
import { RapierPhysics } from "netgen/rapier";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { protocol } from "../fixtures/rapier-both/generated/index.js";
import type { Globe, Mode } from "../fixtures/rapier-both/schema/index.js";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { DIMENSIONS, write } from "./dimensions.js";

const MODES: Mode[] = ["dynamic", "dynamic", "dynamic", "fixed", "kinematicPositionBased", "kinematicVelocityBased"];
const TICKS = 150;
type Settings = Pick<Globe, "radius" | "mode" | "gravityScale" | "ballast" | "isSolid">;

describe.each(DIMENSIONS)("in $name", ({ R, Thing, vector, spin, turn, spinOf, angleOf }) => {
  const newEngine = () => new R.World(vector(0, -2));
  /** The second collider is off the centre, so a ray depends on the rotation. */
  const plan = ({ radius, mode, gravityScale, ballast, isSolid }: Settings) => {
    const body = R.RigidBodyDesc[mode]().setGravityScale(gravityScale).setAdditionalMass(ballast).setEnabled(isSolid);
    return {
      body: ballast > 2 ? body.lockRotations().setLinearDamping(0.5) : body,
      colliders: [
        R.ColliderDesc.ball(radius).setMass(2),
        R.ColliderDesc.ball(0.6).setMass(1).setTranslation(0.5, 0, 0),
      ],
    };
  };

  /** One body in an engine of its own, which is built anew for each change of its settings. */
  class BareRapier {
    settings: Settings = { radius: 0.5, mode: "dynamic", gravityScale: 1, ballast: 0, isSolid: true };
    engine = newEngine();
    body = this.build();
    /** Rapier keeps no speeds for a body that it does not move. */
    parked = { velocity: vector(), spin: spin(0) };

    get moves() {
      return this.settings.mode === "dynamic" || this.settings.mode === "kinematicVelocityBased";
    }

    get speeds() {
      return this.moves ? { velocity: this.body.linvel(), spin: this.body.angvel() } : this.parked;
    }

    setSpeeds(change: Partial<BareRapier["parked"]>) {
      this.parked = { ...this.speeds, ...change };
      if (!this.moves) return;
      this.body.setLinvel(this.parked.velocity, true);
      this.body.setAngvel(this.parked.spin, true);
    }

    change(settings: Partial<Settings>) {
      const { speeds, body: old } = this;
      Object.assign(this.settings, settings);
      this.body = this.build();
      this.body.setTranslation(old.translation(), true);
      this.body.setRotation(old.rotation(), true);
      this.engine.removeRigidBody(old);
      this.setSpeeds(speeds);
    }

    observe() {
      const { body, speeds } = this;
      this.engine.propagateModifiedBodyPositionsToColliders();
      const { x, y } = body.translation();
      const ray = new R.Ray(vector(x - 5, y), vector(1));
      const distances = [0, 1].map((i) => body.collider(i).castRayAndGetNormal(ray, 9, true)?.timeOfImpact ?? 9);
      const distance = this.settings.isSolid ? Math.min(...distances) : 9;
      return numbersOf(body.translation(), body.rotation(), speeds.velocity, speeds.spin, distance);
    }

    private build() {
      const { body: desc, colliders } = plan(this.settings);
      const body = this.engine.createRigidBody(desc.setCanSleep(false));
      for (const collider of colliders) this.engine.createCollider(collider, body);
      body.recomputeMassPropertiesFromColliders();
      return body;
    }
  }

  function numbersOf(place: Vector, rotation: Rotation, velocity: Vector, turning: Vector, distance: number): number[] {
    const angle = angleOf(rotation);
    return [place.x, place.y, Math.cos(angle), Math.sin(angle), velocity.x, velocity.y, spinOf(turning), distance];
  }

  type Action = [onEntity: (thing: Globe, body: () => RigidBody) => unknown, onBare: (bare: BareRapier) => unknown];

  function randomAction(random: () => number): Action {
    const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)]!;
    const [a, b] = [random(), random()].map((number) => Math.round(number * 32) / 8 - 2) as [number, number];
    const onBody = (act: (body: RigidBody) => unknown): Action => [(_, body) => act(body()), (bare) => act(bare.body)];
    const push = (act: (body: RigidBody) => unknown) => {
      const [onEntity] = onBody(act);
      return [onEntity, ({ body }) => body.isEnabled() && act(body)] satisfies Action;
    };
    const setting = (change: Partial<Settings>): Action => [
      (thing) => Object.assign(thing, change),
      (bare) => bare.change(change),
    ];
    return pick<Action>([
      [(thing) => (thing.position.x = a), ({ body }) => body.setTranslation(vector(a, body.translation().y), true)],
      [(thing) => write(thing, "rotation", turn(a)), ({ body }) => body.setRotation(turn(a), true)],
      [(thing) => (thing.velocity.y = a), (bare) => bare.setSpeeds({ velocity: vector(bare.speeds.velocity.x, a) })],
      [(thing) => write(thing, "angularVelocity", spin(a)), (bare) => bare.setSpeeds({ spin: spin(a) })],
      [
        (thing) => (thing.velocity.x += a),
        (bare) => bare.setSpeeds({ velocity: vector(bare.speeds.velocity.x + a, bare.speeds.velocity.y) }),
      ],
      push((body) => body.applyImpulse(vector(a, b), true)),
      push((body) => body.applyTorqueImpulse(spin(a / 4), true)),
      push((body) => body.applyImpulseAtPoint(vector(a / 2, b / 2), body.translation(), true)),
      onBody((body) => body.setTranslation(vector(a, b), true)),
      onBody((body) => body.setRotation(turn(b), true)),
      onBody((body) => body.setLinvel(vector(a, b), true)),
      onBody((body) => body.setAngvel(spin(b), true)),
      setting({ radius: 1 + a / 4 }),
      setting({ mode: pick(MODES) }),
      setting({ gravityScale: a }),
      setting({ ballast: 2 + a }),
      setting({ isSolid: a > -1.2 }),
    ]);
  }

  const seeds = Array.from({ length: Number(process.env.RAPIER_SEEDS ?? 3) }, (_, index) => index + 1);
  test.each(seeds)("a server, its clients and a loaded world all move as bare Rapier does, with seed %i", (seed) => {
    const random = seededRandom(seed);
    const some = () => Array.from({ length: Math.floor(random() * 3) }, () => randomAction(random));
    const script = Array.from({ length: 2 * TICKS }, () => ({ before: some(), after: some() }));

    const bare = new BareRapier();
    bare.engine.timestep = 1 / 30;
    const expected = script.map(({ before, after }, tick) => {
      if (tick === 0) return [];
      for (const [, act] of before) act(bare);
      bare.engine.step();
      for (const [, act] of after) act(bare);
      return bare.observe();
    });

    const locals = (world: World) => {
      const physics = new RapierPhysics(world, newEngine());
      physics.addBodies(Thing, plan);
      const play = (moment: "before" | "after") => {
        for (const thing of world.entities(Thing)) {
          if (!world.server && !world.isPredicted(thing)) continue;
          for (const [act] of script[world.tick]![moment]) act(thing, () => physics.bodyOf(thing));
        }
      };
      return [physics, { update: () => play("before"), lateUpdate: () => play("after") }];
    };
    const check = (name: string, world: World) => {
      const { position, rotation, velocity, angularVelocity } = world.entities(Thing)[0]!;
      const hit = world.local(RapierPhysics).castRay(vector(position.x - 5, position.y), vector(1), 9);
      expect(
        numbersOf(position, rotation, velocity, angularVelocity, hit?.distance ?? 9),
        `${name} at ${world.tick}`,
      ).toEqual(expected[world.tick]!.map((number) => expect.closeTo(number, 2)));
    };

    const game = createTestGame(protocol, { tickRate: 30, locals });
    game.server.spawn(Thing);
    const early = game.connect({ latencyMs: 50 }).client;
    game.step(TICKS / 3);
    const late = game.connect({ latencyMs: 100 }).client;
    game.step(TICKS / 3);
    const loaded = createTestGame(protocol, { tickRate: 30, locals });
    loadWorld(loaded.server, JSON.parse(JSON.stringify(saveWorld(game.server))));
    for (let step = 0; step < TICKS / 3; step++) {
      game.step();
      loaded.step();
      for (const [name, world] of Object.entries({ server: game.server, early, late, loaded: loaded.server })) {
        check(name, world);
      }
    }
  });
});
