import fc from "fast-check";
import { expect, test } from "vitest";
import { Drone, Unit, Weather } from "../../fixtures/field/schema/index.js";
import { field } from "../../scenes/field.js";

const ORIGIN = { x: 0, y: 0 };

test("a player sees what is within the radius, the edge included, and nothing beyond", () => {
  const { game, player, unit, sees } = field();
  const units = [unit(0, 0), unit(60, 80), unit(60.01, 80), unit(-99, 0), unit(0, -101)];
  player.setInterest({ around: ORIGIN, radius: 100 });
  game.settle();
  expect(units.map(sees)).toEqual([true, true, false, true, false]);
});

test("in 3D, height counts", () => {
  const { game, server, player, sees } = field();
  const drones = [5, 15].map((z) => server.spawn(Drone, (drone) => (drone.at.z = z)));
  player.setInterest({ around: ORIGIN, radius: 10 });
  game.settle();
  expect(drones.map(sees)).toEqual([true, false]);
  player.setInterest({ around: { x: 0, y: 0, z: 20 }, radius: 10 });
  game.settle();
  expect(drones.map(sees)).toEqual([false, true]);
});

test("anywhere on an unbounded world, and at any radius, the grid finds what a plain search does", () => {
  const near = fc.integer({ min: -40, max: 40 });
  const offsets = fc.array(fc.tuple(near, near, fc.constantFrom(0, 0, 3, -20)), { minLength: 60, maxLength: 200 });
  const far = fc.constantFrom(0, -3000, 163_840, 2 ** 40);
  fc.assert(
    fc.property(
      far,
      offsets,
      fc.array(fc.constantFrom(0, 2, 10, 30, 1e9, Infinity), { maxLength: 3 }),
      (x, list, radii) => {
        const { game, server, player, client } = field();
        const drones = list.map(([dx, y, z], i) =>
          server.spawn(Drone, (drone) => Object.assign(drone.at, { x: (i % 5 ? x : 0) + dx, y, z })),
        );
        for (const radius of radii) {
          player.setInterest({ around: { x, y: 0 }, radius });
          game.step(5);
          const within = drones.filter(({ at }) => (at.x - x) ** 2 + at.y ** 2 + at.z ** 2 <= radius ** 2);
          expect(client.entities(Drone).map(({ id }) => id)).toEqual(within.map(({ id }) => id));
        }
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

test("an interest around an entity follows it, and stays where it died", () => {
  const { game, player, unit, sees } = field();
  const [scout, home, away] = [unit(0), unit(5), unit(500)] as const;
  player.setInterest({ around: scout, radius: 10 });
  game.settle();
  expect([home, away].map(sees)).toEqual([true, false]);
  scout.x = 495;
  game.settle();
  scout.destroy();
  game.settle();
  expect([home, away].map(sees)).toEqual([false, true]);
});

test.each([
  [0, 10],
  [5, 1],
])("with a margin of %i, an entity that wavers across the edge ten times comes into view %i times", (margin, times) => {
  const { game, player, client, unit } = field();
  player.setInterest({ around: ORIGIN, radius: 100, margin });
  const waverer = unit(102);
  let arrivals = 0;
  client.onSpawn(Unit, () => arrivals++);
  for (let i = 0; i < 20; i++) {
    waverer.x = i % 2 ? 99 : 102;
    game.step();
  }
  game.settle();
  expect(arrivals).toBe(times);
});

test("owned entities and those with no position are always in view", () => {
  const { game, server, player, unit, sees } = field();
  const [mine, theirs, weather] = [unit(9000), unit(9000), server.spawn(Weather)] as const;
  server.setOwner(mine, player);
  player.setInterest({ around: ORIGIN, radius: 10 });
  game.settle();
  expect([mine, theirs, weather].map(sees)).toEqual([true, false, true]);
});

test("children follow their parent, wherever they are themselves", () => {
  const { game, server, player, unit, sees } = field();
  const [parent, placed, unplaced] = [unit(0), unit(9000), server.spawn(Weather)] as const;
  placed.parent = unplaced.parent = parent;
  player.setInterest({ around: ORIGIN, radius: 10 });
  game.settle();
  expect([placed, unplaced].map(sees)).toEqual([true, true]);
  parent.x = 50;
  placed.x = 0;
  game.settle();
  expect([placed, unplaced].map(sees)).toEqual([false, false]);
  placed.parent = null;
  game.settle();
  expect([placed, unplaced].map(sees)).toEqual([true, false]);
});

test("setVisible and sync groups still hold inside the radius, and setVisible does not reach beyond it", () => {
  const { game, server, player, unit, sees, copyOf } = field();
  const [hidden, smuggler, far] = [unit(1), unit(2), unit(50)] as const;
  smuggler.cargo.push(7);
  player.setInterest({ around: ORIGIN, radius: 10 });
  server.setVisible(player, hidden, false);
  server.setVisible(player, far, true);
  server.setSyncGroup(player, smuggler, "cargo", false);
  game.settle();
  expect([hidden, smuggler, far].map(sees)).toEqual([false, true, false]);
  expect([...copyOf(smuggler).cargo]).toEqual([]);
});

test("an entity that comes into view brings its present state and gets onSyncRequested, and the client can tell", () => {
  const { game, player, client, unit, copyOf } = field();
  player.setInterest({ around: ORIGIN, radius: 10 });
  const log: string[] = [];
  client.onSpawn(Unit, (_unit, reason) => log.push(reason));
  client.onDespawn(Unit, (_unit, reason) => log.push(reason));
  const visitor = unit(50);
  game.settle();
  visitor.left = 9;
  visitor.cargo.push(1, 2);
  game.settle();
  visitor.x = 5;
  game.settle();
  expect(copyOf(visitor)).toMatchObject({ x: 5, left: 9, greetings: 1 });
  expect([...copyOf(visitor).cargo]).toEqual([1, 2]);
  visitor.x = 50;
  unit(1).destroy();
  game.settle();
  expect(log).toEqual(["revealed", "hidden", "spawned", "destroyed"]);
});

test("what happens out of view costs the player no bytes", () => {
  const bytesWith = (movers: number) => {
    const { game, player, link, unit } = field();
    player.setInterest({ around: ORIGIN, radius: 10 });
    for (let i = 0; i < movers; i++) unit(100 + i, 0, 5);
    const before = link.bytesToClient;
    game.step(30);
    return link.bytesToClient - before;
  };
  expect(bytesWith(200)).toBe(bytesWith(0));
});

test("lifting the interest shows everything again", () => {
  const { game, player, unit, sees } = field();
  player.setInterest({ around: ORIGIN, radius: 10 });
  const far = unit(500);
  game.settle();
  player.setInterest(null);
  game.settle();
  expect(sees(far)).toBe(true);
});

test("a bad interest is refused with the cause", () => {
  const { server, player } = field();
  expect(() => player.setInterest({ around: ORIGIN, radius: NaN })).toThrow(/radius/);
  expect(() => player.setInterest({ around: { x: NaN, y: 0 }, radius: 1 })).toThrow(/finite/);
  expect(() => player.setInterest({ around: server.spawn(Weather), radius: 1 })).toThrow(/Weather needs @entity/);
});

test.each([31, 32, 33, 171, 255, 256, 257, 384, 385])("those that are left of %i entities go on moving", (count) => {
  const { game, client, player, unit } = field();
  const units = Array.from({ length: count }, (_, i) => unit(i % 20, Math.floor(i / 20)));
  player.setInterest({ around: ORIGIN, radius: 1000 });
  game.settle();
  for (const each of units.splice(10)) each.destroy();
  for (let tick = 0; tick < 10; tick++) {
    for (const each of units) each.x++;
    game.step();
  }
  game.settle();
  expect(client.entities(Unit).map(({ x }) => x)).toEqual([10, 11, 12, 13, 14, 15, 16, 17, 18, 19]);
});
