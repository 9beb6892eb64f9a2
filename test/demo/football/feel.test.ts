import { init } from "@dimforge/rapier3d-compat";
import { beforeAll, expect, test } from "vitest";
import { measureFeel } from "../../../bench/football/feel.js";
import { touchDelays } from "../../../bench/football/touches.js";

beforeAll(() => init());

test("a touch is timed from the frame that draws it to the frame in which the ball leaves", () => {
  // The car reaches the ball in frame 5, and the ball first moves in frame 12.
  const pictures = Array.from({ length: 20 }, (_, frame) => ({
    timeMs: 10 * frame,
    car: { x: 0.1 * Math.min(frame - 5, 0) - 2.25, y: 0, z: 0 },
    rotation: { x: 0, y: 0, z: 0, w: 1 },
    ball: { x: 0.1 * Math.max(frame - 11, 0), y: 0, z: 0 },
  }));

  expect(touchDelays(pictures)).toEqual([70]);
});

test("among four players on a lossy link, the ball moves at the touch and cars are seldom shifted", () => {
  const feel = measureFeel([1], 24, true);

  expect(feel.touches).toBeGreaterThan(5);
  expect(feel.bumpsPerSecond).toBeGreaterThan(0);
  expect(feel.touchMs).toBeLessThanOrEqual(25);
  expect(feel.shiftsPerSecond).toBeLessThanOrEqual(1);
  expect(feel.worstShift).toBeLessThanOrEqual(0.8);
  expect(feel.bytesPerSecond).toBeLessThanOrEqual(5500);
});

test("with shared prediction off, the ball is late and cars are thrown back", () => {
  const feel = measureFeel([1], 8, false);

  expect(feel.touchMs).toBeGreaterThan(100);
  expect(feel.worstShift).toBeGreaterThan(0.8);
});
