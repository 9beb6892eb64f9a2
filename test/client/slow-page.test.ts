import { describe, expect, test } from "vitest";
import { type Trouble, slowPage } from "../scenes/slow-page.js";

function playThrough(trouble: Trouble) {
  const { play, server } = slowPage({ frameMs: [33, 33], ...trouble });
  play(6);
  const lateBefore = server.stats.lateInputs;
  const ticks = play(20);
  let [gap, longestGap] = [0, 0];
  for (const { key } of ticks) longestGap = Math.max(longestGap, (gap = key === 0 ? gap + 1 : 0));
  const keys = ticks.map(({ key }) => key).filter((key) => key > 0);
  return { ticks, keys, longestGap, lateShare: (server.stats.lateInputs - lateBefore) / ticks.length };
}

describe.each([false, true])("with datagrams: %s", (hasDatagrams) => {
  test.each([1, 2, 3])("700 ms of jitter is not taken for a queue or a pause (seed %i)", (seed) => {
    const { ticks, keys, longestGap, lateShare } = playThrough({ hasDatagrams, seed, delayMs: [0, 700] });
    expect(longestGap).toBe(0);
    expect(keys).toEqual(keys.toSorted((a, b) => a - b));
    // The page has had 600 frames.
    expect(new Set(keys).size).toBeGreaterThan(500);
    expect(lateShare).toBeLessThan(0.1);
    expect(Math.max(...ticks.map(({ ageMs }) => ageMs))).toBeLessThan(1500);
  });

  test.each([1, 2, 3, 5, 6, 8])("a held key stays held through 700 ms of jitter (seed %i)", (seed) => {
    const { longestGap } = playThrough({ hasDatagrams, seed, delayMs: [0, 700], isHeld: true });
    expect(longestGap).toBe(0);
  });

  test("a page with long and uneven frames keeps control", () => {
    const { keys, longestGap, lateShare } = playThrough({ hasDatagrams, frameMs: [20, 450], holdsSends: true });
    expect(lateShare).toBeGreaterThan(0);
    expect(longestGap).toBeLessThan(20);
    expect(keys).toEqual(keys.toSorted((a, b) => a - b));
  });
});

test.each([1, 2, 3])("inputs do not wait for the slowest datagrams, since later ones repeat them (seed %i)", (seed) => {
  const { ticks, lateShare } = playThrough({ hasDatagrams: true, seed, frameMs: [16, 16], delayMs: [0, 700] });
  expect(ticks.reduce((sum, { ageMs }) => sum + ageMs, 0) / ticks.length).toBeLessThan(650);
  expect(lateShare).toBeLessThan(0.02);
});
