import { getHeapSpaceStatistics } from "node:v8";
import { Quaternion } from "netgen";
import { describe, expect, expectTypeOf, test } from "vitest";
import { Target, Vector } from "../fixtures/prediction/schema/index.js";
import { MATRIX, TICK_RATE, arena, stepsOf } from "../scenes/prediction.js";

const TURN = 2 * Math.PI;

function aboutZ(angle: number): Quaternion {
  return new Quaternion(0, 0, Math.sin(angle / 2), Math.cos(angle / 2));
}

function angleOf({ z, w }: Quaternion): number {
  return 2 * Math.atan2(z, w);
}

function turnsOf(angles: readonly number[]): number[] {
  return stepsOf(angles).map((step) => step - TURN * Math.round(step / TURN));
}

/** The clocks may stretch by a tenth, and the wire rounds. */
function expectSteady(steps: readonly number[], each: number): void {
  expect(Math.min(...steps) / each).toBeGreaterThan(0.88);
  expect(Math.max(...steps) / each).toBeLessThan(1.12);
}

describe.each(MATRIX)("with sendEvery $sendEvery at $frameRate frames a second", (rates) => {
  const ticksAFrame = TICK_RATE / rates.frameRate;

  test("numbers, structs and foreign objects of a remote entity move evenly", () => {
    const { client, theirs, film } = arena({
      ...rates,
      target: (target) => (target.x = target.size.width = target.offset.y = target.world.tick),
    });
    const view = client.view(theirs);
    for (const read of [() => view.x, () => view.size.width, () => view.offset.y]) {
      expectSteady(stepsOf(film(20, () => client.view(theirs) && read())), ticksAFrame);
    }
    expect(theirs.offset).toBeInstanceOf(Vector);
  });

  test("angles and quaternions turn the short way, at an even rate", () => {
    const { client, theirs, film } = arena({
      ...rates,
      target: (target) => (target.rotation = aboutZ((target.heading += 0.8))),
    });
    expectSteady(turnsOf(film(30, () => client.view(theirs).heading)), 0.8 * ticksAFrame);
    expectSteady(turnsOf(film(30, () => angleOf(client.view(theirs).rotation))), 0.8 * ticksAFrame);
  });

  test("an owned entity moves and turns evenly between its predicted ticks", () => {
    const { client, mine, film } = arena({
      ...rates,
      hero(hero) {
        hero.x++;
        hero.tilt = aboutZ((hero.heading = (hero.heading + 0.8) % TURN));
      },
    });
    expectSteady(stepsOf(film(30, () => client.view(mine).x)), ticksAFrame);
    expectSteady(turnsOf(film(30, () => client.view(mine).heading)), 0.8 * ticksAFrame);
    expectSteady(turnsOf(film(30, () => angleOf(client.view(mine).tilt))), 0.8 * ticksAFrame);
  });

  test("a respawn far away is drawn as a jump, for others and for the owner", () => {
    const { game, client, hero, target, mine, theirs, film } = arena(rates);
    for (const place of [500, 1000, 1500]) {
      for (const entity of [hero, target]) {
        entity.x = place;
        entity.teleport();
      }
      const drawn = film(30, () => [client.view(mine).x, client.view(theirs).x]);
      expect(new Set(drawn.flat())).toEqual(new Set([place - 500, place]));
      game.step();
    }
  });

  test("a predicted teleport is drawn as a jump", () => {
    const { client, mine, input, film } = arena({
      ...rates,
      fire: (hero) => void (hero.x === 0 && hero.teleport(), (hero.x = 500)),
    });
    input.fire = true;
    expect(new Set([0, ...film(30, () => client.view(mine).x)])).toEqual(new Set([0, 500]));
  });

  test("an entity that rests and then moves does not start early", () => {
    const start = 180;
    const { client, theirs, film } = arena({ ...rates, target: (target) => target.world.tick > start && target.x++ });
    const frames = film(120, () => ({ tick: client.serverTick, x: client.view(theirs).x }));
    expect(frames.find(({ x }) => x > 0)!.tick).toBeGreaterThanOrEqual(start);
    expect(Math.max(...stepsOf(frames.map(({ x }) => x)))).toBeLessThan(1.12 * ticksAFrame);
  });
});

test("a corrected angle or quaternion is eased the short way, whatever its sign", () => {
  const { client, hero, mine, film } = arena();
  hero.heading = TURN - 0.5;
  hero.tilt = aboutZ(TURN - 0.5);
  const frames = film(45, () => [client.view(mine).heading, angleOf(client.view(mine).tilt)]);
  for (const index of [0, 1]) {
    const turns = turnsOf(frames.map((frame) => frame[index]!));
    expect(Math.max(...turns)).toBeLessThan(1e-9);
    expect(Math.min(...turns)).toBeGreaterThan(-0.12);
    expect(turns.reduce((sum, turn) => sum + turn)).toBeCloseTo(-0.5, 2);
  }
});

test("the view of an entity that has gone keeps its last values", () => {
  const { game, client, target, theirs } = arena({ target: (target) => (target.x = 5) });
  target.destroy();
  game.step(30);
  expect(client.view(theirs).x).toBe(5);
});

test("a view has the interpolated fields and no others", () => {
  const { client, theirs } = arena();
  const view = client.view(theirs);
  expectTypeOf<keyof typeof view>().toEqualTypeOf<"x" | "heading" | "size" | "rotation" | "offset">();
  expectTypeOf(view.size.width).toEqualTypeOf<number>();
  expect(Object.keys(view)).toEqual(["x", "heading", "size", "rotation", "offset"]);
});

test("a view is one object for good, and reading it allocates nothing", () => {
  const { game, client, input, mine, theirs } = arena({ frameRate: 144, target: (target) => (target.x += 0.37) });
  const { size, rotation } = client.view(theirs);
  input.moveX = input.turn = 1;
  game.step(10);
  expect(client.view(client.entities(Target)[0]!).size).toBe(size);
  expect(client.view(theirs).rotation).toBe(rotation);

  const youngBytes = (): number => getHeapSpaceStatistics().find((s) => s.space_name === "new_space")!.space_used_size;
  const bytesACall = (): number => {
    const before = youngBytes();
    for (let i = 0; i < 5000; i++) client.view(i % 2 === 0 ? mine : theirs);
    return (youngBytes() - before) / 5000;
  };
  // The early rounds run before the optimizer has, and one with a collection in it comes out negative.
  let least = Infinity;
  for (let round = 0; round < 2000 && least >= 1; round++) least = Math.min(least, Math.abs(bytesACall()));
  expect(least).toBeLessThan(1);
});
