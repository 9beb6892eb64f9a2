import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type Conditions, Lane } from "../../demo/net/lane.js";

const SENT = Array.from({ length: 200 }, (_, index) => index);
const BAD: Conditions = { latencyMs: 50, jitterMs: 40, loss: 0.25 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Sends a message every 10 ms, and returns them in their order of arrival. */
function carryAll(method: "carryDatagram" | "carryReliably") {
  let seed = 1;
  const lane = new Lane(BAD, () => (seed = (seed * 48271) % 2147483647) / 2147483647);
  const arrived: number[] = [];
  for (const message of SENT) {
    lane[method](() => arrived.push(message));
    vi.advanceTimersByTime(10);
  }
  vi.runAllTimers();
  return arrived;
}

test("datagrams are lost and overtaken", () => {
  const arrived = carryAll("carryDatagram");

  expect(arrived.length / SENT.length).toBeCloseTo(1 - BAD.loss, 1);
  expect(arrived).not.toEqual(arrived.toSorted((a, b) => a - b));
});

test("reliable messages all arrive, in order", () => {
  expect(carryAll("carryReliably")).toEqual(SENT);
});

test("a reliable message waits for an earlier one when the latency is turned down", () => {
  const conditions = { latencyMs: 100, jitterMs: 0, loss: 0 };
  const lane = new Lane(conditions);
  const arrived: string[] = [];

  lane.carryReliably(() => arrived.push("slow"));
  conditions.latencyMs = 0;
  lane.carryReliably(() => arrived.push("quick"));
  vi.advanceTimersByTime(99);
  expect(arrived).toEqual([]);
  vi.advanceTimersByTime(1);

  expect(arrived).toEqual(["slow", "quick"]);
});
