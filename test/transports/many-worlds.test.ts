import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Receiver } from "ws";
import { driveTicks } from "../../runtime/transports/hosted-server.js";
import { MAX_FRAMED_BYTES, frameOf } from "../../runtime/transports/websocket-frame.js";
import { createGame } from "../scenes/network.js";

/** The time that ticks have taken, which passes without any timer running. */
let busyMs = 0;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setImmediate", "clearImmediate", "Date"] });
  const startMs = Date.now();
  const now = vi.spyOn(performance, "now").mockImplementation(() => Date.now() - startMs + busyMs);
  busyMs = 0;
  return () => {
    now.mockRestore();
    vi.useRealTimers();
  };
});

function world(tickRate: number, tickMs = 0) {
  const server = createGame({ tickRate });
  const times: number[] = [];
  server.addLocal({
    update() {
      times.push(performance.now());
      busyMs += tickMs;
    },
  });
  return { server, times };
}

function drive(...args: Parameters<typeof world>) {
  const made = world(...args);
  const stop = driveTicks(made.server);
  onTestFinished(stop);
  return { ...made, stop };
}

function runUntil(ms: number) {
  while (performance.now() < ms) vi.advanceTimersToNextTimer();
}

test("worlds share one timer, and each keeps its own rate", () => {
  const worlds = [30, 20, 60].map((rate) => drive(rate));
  vi.advanceTimersByTime(10_010);
  expect(vi.getTimerCount()).toBe(1);
  expect(worlds.map(({ server }) => server.tick)).toEqual([300, 200, 600]);
});

test("a world that starts later ticks together with the others", () => {
  const first = drive(30);
  vi.advanceTimersByTime(110);
  const second = drive(30);
  runUntil(2000);
  expect(Math.abs(second.times.at(-2)! - first.times.at(-2)!)).toBeLessThanOrEqual(1);
});

test("a slow world holds up its neighbour for one of its ticks, and the neighbour loses none", () => {
  const slow = drive(20, 80);
  const { server, times } = drive(60, 3);
  runUntil(5000);
  expect(slow.server.stats.skippedTicks).toBeGreaterThan(0);
  expect(Math.max(...times.slice(1).map((time, i) => time - times[i]!))).toBeLessThan(100);
  expect(server.stats.skippedTicks).toBe(0);
});

test("a game's own call of update() still runs all ticks that are due", () => {
  const { server } = drive(20, 80);
  runUntil(1);
  busyMs += 200;
  server.update();
  expect(server.tick).toBe(4);
});

test("a world that stops in its own tick costs the next one no turn", () => {
  const [first, second] = [drive(30), drive(30)];
  first.server.addLocal({ update: () => first.stop() });
  runUntil(34);
  expect([first.server.tick, second.server.tick]).toEqual([1, 1]);
});

test.each([0, 1, 125, 126, 127, MAX_FRAMED_BYTES])("ws reads a ready-made frame of %i bytes", (length) => {
  const message = Uint8Array.from({ length }, (_, i) => i * 7);
  const heard: unknown[] = [];
  new Receiver()
    .on("message", (data: Buffer, isBinary: boolean) => heard.push([...data], isBinary))
    .write(frameOf(message));
  expect(heard).toEqual([[...message], true]);
});
