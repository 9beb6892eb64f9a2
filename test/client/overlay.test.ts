import { expect, test } from "vitest";
import { CorrectionLog } from "../../runtime/overlay/corrections.js";
import { differenceOf } from "../../runtime/overlay/difference.js";
import type { FieldType } from "../../runtime/overlay/field-types.js";
import { Ball } from "../fixtures/shared/schema/index.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

test("the overlay names a corrected entity as the schema does, whatever a minifier calls its class", () => {
  const { game, server, join } = pitch();
  const { client } = join({ classes: [class t extends Ball {}] });
  const log = new CorrectionLog();
  client.on("correction", (correction) => log.add(correction));
  const ball = server.spawn(Ball);
  game.step(TICK_RATE);
  ball.speed = 3;
  game.step(TICK_RATE);
  expect(log.latest(1)).toMatchObject([{ name: "Ball.speed" }]);
});

function watchBall() {
  const { game, server, join } = pitch();
  const { client } = join();
  const log = new CorrectionLog();
  client.on("correction", (correction) => log.add(correction));
  const ball = server.spawn(Ball);
  game.step(TICK_RATE);
  return { game, client, ball, log };
}

const COS = Math.cos(Math.PI / 36);
const SIN = Math.sin(Math.PI / 36);

test.each<[string, (ball: Ball) => void, string, unknown]>([
  ["a number", (ball) => (ball.roll = 0.00012345), "Ball.roll", "off by 0.00012"],
  ["an angle, the short way round", (ball) => (ball.heading = (2 * Math.PI * 63) / 64), "Ball.heading", "off by 5.6°"],
  ["a rotation", (ball) => Object.assign(ball.tilt, { y: -SIN, w: -COS }), "Ball.tilt", "off by 10°"],
  ["a member of a struct", (ball) => (ball.spot.along = 7), "Ball.spot.along", "off by 7"],
  ["a reference", (ball) => (ball.touched = ball), "Ball.touched", expect.stringMatching(/^null → #\d+$/)],
])("the overlay says how wrong %s was", (_what, change, name, error) => {
  const { game, ball, log } = watchBall();

  change(ball);
  game.step(TICK_RATE);

  expect(log.latest(4)).toEqual([{ name, count: 1, error }]);
});

test.each([
  [{ x: 22.739, y: 0.39, z: 1 }, { x: 22.7393, y: 0.3904, z: 1 }, "", "off by 0.0005"],
  [[{ count: 1 }, { count: 5 }], [{ count: 1 }, { count: 2 }], "[1].count", "off by 3"],
  [[4], [4, 9], "[1]", "undefined → 9"],
  [new Map([["gold", 10n]]), new Map([["gold", 1244n]]), ".gold", "off by 1234"],
  [[1, 5], [1 + 1e-9, 7], "[1]", "off by 2"],
  [1e12, 1e12 + 1, "", "off by 1"],
  [true, false, "", "true → false"],
  [NaN, 2, "", "NaN → 2"],
  ["the long road to the north", "the long road to the south", "", '"…the north" → "…the south"'],
])("of two values, the overlay shows the part that differs (%#)", (predicted, server, path, text) => {
  const plain: FieldType = { kind: undefined, partAt: () => plain };

  expect(differenceOf(predicted, server, plain)).toEqual({ path, text });
});

test("a timer that only the server has started is one correction, in seconds", () => {
  const { game, ball, log } = watchBall();
  ball.fuse.start(20);
  game.step(TICK_RATE);
  expect(log.latest(4)).toEqual([{ name: "Ball.fuse", count: 1, error: "off by 20 s" }]);
});

test.each<[string, (ball: Ball) => void, string]>([
  ["restarted", ({ fuse }) => fuse.start(20), "off by 2 s"],
  ["restarted with another duration", ({ fuse }) => fuse.start(23), "off by 5 s"],
  ["stopped", ({ fuse }) => fuse.stop(), "off by 18 s"],
])("the overlay says how far off a timer was that the server has %s", (_what, change, error) => {
  const { game, ball, log } = watchBall();
  ball.fuse.start(20);
  game.step(2 * TICK_RATE);
  change(ball);
  game.step(TICK_RATE);
  expect(log.latest(4)).toEqual([{ name: "Ball.fuse", count: 2, error }]);
});

test("rounding noise neither hides a real correction nor takes its row", () => {
  const { client, log } = watchBall();
  const [entity] = client.entities(Ball);
  const add = (field: string, predicted: unknown, server: unknown) =>
    log.add({ entity: entity!, field, tick: 1, predicted, server, shift: 0 });
  add("speed", 1, 3);
  add("speed", 3, 3 + 1.1e-9);
  add("roll", 100, Math.fround(100.00001));
  add("heading", 1, 1 + 1e-7);

  const real = { name: "Ball.speed", count: 1, error: "off by 2" };
  expect(log.latest(1)).toEqual([real]);
  expect(log.latest(4)).toEqual([real, { name: "rounding", count: 3, error: "too small to see" }]);
});
