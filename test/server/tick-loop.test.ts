import { expect, test } from "vitest";
import { createServer } from "../fixtures/model/generated/index.js";
import { errorsOf } from "../game.js";

function startLoop(options: Parameters<typeof createServer>[0] = {}) {
  let nowMs = 12_345.678;
  const server = createServer({ ...options, clock: { now: () => nowMs } });
  server.update();
  const updateAfter = (ms: number) => {
    nowMs += ms;
    return server.update();
  };
  return { server, updateAfter };
}

test("update runs no tick before one is due, and says how long that will be", () => {
  const { server, updateAfter } = startLoop({ tickRate: 20 });
  expect(updateAfter(30)).toBeCloseTo(20);
  expect(server.tick).toBe(0);
  expect(updateAfter(20)).toBeCloseTo(50);
  expect(server.tick).toBe(1);
  expect(server.deltaTime).toBe(0.05);
});

test("ten minutes of timers that always fire late lose no tick", () => {
  const { server, updateAfter } = startLoop({ tickRate: 60 });
  let elapsedMs = 0;
  for (let waitMs = 0; elapsedMs < 600_000;) {
    const lateMs = Math.ceil(waitMs) + 3;
    waitMs = updateAfter(lateMs);
    elapsedMs += lateMs;
  }
  expect(server.tick).toBe(Math.floor((elapsedMs * 60) / 1000));
  expect(server.stats.skippedTicks).toBe(0);
});

test("a short pause is made up for", () => {
  const { server, updateAfter } = startLoop({ tickRate: 20 });
  updateAfter(400);
  expect([server.tick, server.stats.skippedTicks]).toEqual([8, 0]);
});

test("after a long pause only maxCatchUpMs is made up for, and the loop goes on at its usual pace", () => {
  const { server, updateAfter } = startLoop({ tickRate: 20, limits: { maxCatchUpMs: 200 } });
  updateAfter(60_000);
  expect([server.tick, server.stats.skippedTicks]).toEqual([4, 1196]);
  updateAfter(50);
  expect(server.tick).toBe(5);
});

test("a clock that steps back runs no tick twice", () => {
  const { server, updateAfter } = startLoop({ tickRate: 20 });
  for (const ms of [100, -80, 80, 50]) updateAfter(ms);
  expect(server.tick).toBe(3);
});

test("stepping from inside a tick is an error, and the tick finishes", () => {
  const { server } = startLoop();
  const errors = errorsOf(server);
  server.addLocal({ update: () => server.step() });
  server.step();
  server.step();
  expect(server.tick).toBe(2);
  expect(errors[0]!.message).toContain("cannot be called from inside a tick");
});

test.each([{ tickRate: 0 }, { tickRate: 29.5 }, { sendEvery: 0 }, { sendEvery: 31 }])("%o is refused", (options) => {
  expect(() => createServer(options)).toThrow(`${Object.keys(options)[0]} must be a whole number`);
});
