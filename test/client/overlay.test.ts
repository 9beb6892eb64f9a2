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

const COS = Math.cos(Math.PI / 36);
const SIN = Math.sin(Math.PI / 36);

test.each<[string, (ball: Ball) => void, string, unknown]>([
  ["a number", (ball) => (ball.roll = 0.00012345), "Ball.roll", "off by 0.00012"],
  ["an angle, the short way round", (ball) => (ball.heading = (2 * Math.PI * 63) / 64), "Ball.heading", "off by 5.6°"],
  ["a rotation", (ball) => Object.assign(ball.tilt, { y: -SIN, w: -COS }), "Ball.tilt", "off by 10°"],
  ["a member of a struct", (ball) => (ball.spot.along = 7), "Ball.spot.along", "off by 7"],
  ["a reference", (ball) => (ball.touched = ball), "Ball.touched", expect.stringMatching(/^null → #\d+$/)],
])("the overlay says how wrong %s was", (_what, change, name, error) => {
  const { game, server, join } = pitch();
  const { client } = join();
  const log = new CorrectionLog();
  client.on("correction", (correction) => log.add(correction));
  const ball = server.spawn(Ball);
  game.step(TICK_RATE);

  change(ball);
  game.step(TICK_RATE);

  expect(log.latest(4)).toEqual([{ name, count: 1, error }]);
});

test.each([
  [{ x: 22.739, y: 0.39, z: 1 }, { x: 22.7393, y: 0.3904, z: 1 }, "", "off by 0.0005"],
  [[{ count: 1 }, { count: 5 }], [{ count: 1 }, { count: 2 }], "[1].count", "off by 3"],
  [[4], [4, 9], "[1]", "undefined → 9"],
  [new Map([["gold", 10n]]), new Map([["gold", 1244n]]), ".gold", "off by 1234"],
  [true, false, "", "true → false"],
  [NaN, 2, "", "NaN → 2"],
  ["the long road to the north", "the long road to the south", "", '"…the north" → "…the south"'],
])("of two values, the overlay shows the part that differs (%#)", (predicted, server, path, text) => {
  const plain: FieldType = { kind: undefined, partAt: () => plain };

  expect(differenceOf(predicted, server, plain)).toEqual({ path, text });
});
