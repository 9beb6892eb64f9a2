import type { LinkConditions } from "netgen/testing";
import { expect, test } from "vitest";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { VirtualClock, seededRandom } from "../../runtime/testing/virtual-clock.js";

/** One end of a link, and the times at which its packets reach the other. */
function openLink(conditions: LinkConditions) {
  const clock = new VirtualClock();
  const link = new SimulatedLink(clock, seededRandom(1), () => {});
  const arrivals: number[] = [];
  link.configure({ kind: "datagram", ...conditions });
  const end = link.open((peer) => peer.listen({ receive: () => arrivals.push(clock.now()), closed() {} }));
  return { clock, end, arrivals };
}

test("both channels wait in a bottleneck's queue, which the sender cannot see", () => {
  const { clock, end, arrivals } = openLink({ bottleneckBytesPerSecond: 10_000, latencyMs: 5 });
  end.send(new Uint8Array(1000));
  end.sendDatagram!(new Uint8Array(500));
  end.send(new Uint8Array(1000));
  expect(end.bufferedBytes).toBe(0);
  clock.advanceTo(1000);
  expect(arrivals).toEqual([105, 155, 255]);
});

test("a full queue drops datagrams, and keeps reliable messages", () => {
  const { clock, end, arrivals } = openLink({ bottleneckBytesPerSecond: 10_000, bottleneckQueueBytes: 1500 });
  for (let i = 0; i < 5; i++) end.sendDatagram!(new Uint8Array(1000));
  end.send(new Uint8Array(1000));
  clock.advanceTo(1000);
  expect(arrivals).toEqual([100, 200, 300]);
});

test.each([
  ["sendDatagram", 0.8],
  ["send", 1],
] as const)("bursts of loss silence %s for their length", (method, delivered) => {
  const { clock, end, arrivals } = openLink({ loss: 0.2, lossBurstMs: 300 });
  for (let ms = 0; ms < 200_000; ms += 10) {
    clock.advanceTo(ms);
    end[method]!(new Uint8Array(1));
  }
  clock.advanceTo(210_000);
  const silences = arrivals.map((ms, i) => ms - (arrivals[i - 1] ?? ms)).filter((ms) => ms > 10);
  expect(arrivals.length / 20_000).toBeCloseTo(delivered, 1);
  expect(silences.length).toBeGreaterThan(100);
  expect(Math.min(...silences)).toBeGreaterThanOrEqual(300);
});

test.each([{ bottleneckBytesPerSecond: 0 }, { lossBurstMs: Infinity }, { bottleneckQueueBytes: -1 }])(
  "a link refuses %o",
  (conditions) => expect(() => openLink(conditions)).toThrow(`A link's ${Object.keys(conditions)[0]} cannot be`),
);
