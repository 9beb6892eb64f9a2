import { expect, test } from "vitest";
import { Ball, Crate } from "../fixtures/shared/schema/index.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

function owning(type: typeof Ball | typeof Crate) {
  const { game, server, join } = pitch();
  const seat = join();
  const body = server.spawn(type);
  if (type === Crate) server.setOwner(body, seat.player);
  game.step(TICK_RATE);
  return { game, body, ...seat };
}

test.each([Crate, Ball])("a shift is how far the view moves, and not the error at that tick: %o", (type) => {
  const { game, body, client, corrections } = owning(type);
  let ticksAhead = 0;
  client.on("correction", ({ tick }) => (ticksAhead = client.tick - 1 + client.tickFraction - tick));
  body.speed = 3;
  game.step(TICK_RATE);
  expect(corrections).toMatchObject([
    { field: "x", predicted: 0, server: 0.1, shift: expect.closeTo(0.1 * (1 + ticksAhead), 6) },
    { field: "speed", shift: 0 },
  ]);
  expect(ticksAhead).toBeGreaterThan(4);
});

test("the shift of an angle or a rotation is in radians, the short way round", () => {
  const { game, body, corrections } = owning(Crate);
  body.heading = 2 * Math.PI - 0.25;
  Object.assign(body.tilt, { y: -Math.sin(0.2), w: -Math.cos(0.2) });
  game.step(TICK_RATE);
  expect(corrections.map(({ shift }) => shift)).toEqual([expect.closeTo(0.25, 6), expect.closeTo(0.4, 6)]);
});

test("the two values of a correction differ, even inside a struct or a rotation", () => {
  const { game, body, corrections } = owning(Crate);
  body.spot.along = 0.25;
  body.tilt.x = 1e-5;
  body.roll = -0;
  game.step(TICK_RATE);
  expect(corrections).toMatchObject([
    { field: "tilt", predicted: { x: 0 }, server: { x: expect.closeTo(1e-5, 9) } },
    { field: "spot", predicted: { along: 0 }, server: { along: 0.25 } },
  ]);
});
