import { expect, test } from "vitest";
import { QueueGauge } from "../../../runtime/server/encode/queue-gauge.js";

test("a link counts as calm only once the jitter of an earlier spell has been forgotten", () => {
  const gauge = new QueueGauge(50);
  let nowMs = 0;
  for (let ack = 0; ack < 200; ack++) gauge.add(ack % 2 ? 190 : 100, (nowMs += 50), false);
  expect(gauge.jitterMs).toBeGreaterThan(50);
  while (!gauge.isCalm && nowMs < 60_000) gauge.add(100, (nowMs += 50), false);
  expect(gauge.isCalm).toBe(true);
  expect(gauge.jitterMs).toBeLessThan(2);
});
