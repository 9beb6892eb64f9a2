import { expect, onTestFinished, test, vi } from "vitest";
import { DOWN, HANG_UP, OFFER, PROBE, UP } from "../../runtime/transports/signals.js";
import { WebRtcLink } from "../../runtime/transports/webrtc-link.js";
import type { ChannelReceiver } from "../../runtime/transports/webrtc-port.js";
import { DELTA, INPUT, WELCOME } from "../../runtime/wire/messages/message-type.js";

/** An admitted player's link, with a channel whose two directions the test switches. */
function startLink() {
  vi.useFakeTimers();
  const signals: number[] = [];
  const client = { hears: true, sends: true, probes: 0 };
  let receiver: ChannelReceiver;
  const send = (probe: Uint8Array) => {
    if (probe[0] !== PROBE) return;
    client.probes++;
    if (client.hears) receiver.receive(probe);
  };
  const link = new WebRtcLink(
    { datagramBytes: 0, bufferedBytes: 0, listen() {}, close() {}, send: (bytes) => void signals.push(bytes[0]!) },
    { close() {}, openChannel: (given) => ((receiver = given), { offer: "", answer() {}, close() {}, send }) },
    ["127.0.0.1"],
  );
  link.listen({ receive() {}, closed() {} });
  link.send(Uint8Array.of(WELCOME));
  const inputs = setInterval(() => client.sends && receiver.receive(Uint8Array.of(INPUT)), 33);
  onTestFinished(() => {
    clearInterval(inputs);
    link.close();
    const timersLeft = vi.getTimerCount();
    vi.useRealTimers();
    expect(timersLeft).toBe(0);
  });
  vi.advanceTimersByTime(250);
  expect(signals.splice(0)).toEqual([WELCOME, OFFER, UP]);
  client.probes = 0;
  return { link, client, signals };
}

test.each([
  [true, 10],
  [false, 2],
])("a channel on which the client sends (%s) gets %i probes in 10 s", (sends, probes) => {
  const { client, signals } = startLink();
  client.sends = sends;
  vi.advanceTimersByTime(10_000);
  expect(client.probes).toBe(probes);
  expect(signals).toEqual([]);
});

test("a channel that has died in a silence delays no state, and is left within 2 s of the first", () => {
  const { link, client, signals } = startLink();
  Object.assign(client, { sends: false, hears: false });
  vi.advanceTimersByTime(2000);
  link.sendDatagram(Uint8Array.of(DELTA));
  expect(signals.splice(0)).toEqual([DELTA]);
  vi.advanceTimersByTime(2000);
  expect(signals).toEqual([DOWN]);
});

test("a channel that is heard carries its states alone", () => {
  const { link, signals } = startLink();
  vi.advanceTimersByTime(5000);
  link.sendDatagram(Uint8Array.of(DELTA));
  expect(signals).toEqual([]);
});

test.each([0, 250, 500, 750])("a channel that goes deaf after %i ms is left within 2.5 s, though it talks", (ms) => {
  const { client, signals } = startLink();
  vi.advanceTimersByTime(ms);
  client.hears = false;
  vi.advanceTimersByTime(1500);
  expect(signals).toEqual([]);
  vi.advanceTimersByTime(1000);
  expect(signals).toEqual([DOWN]);
  vi.advanceTimersByTime(15_000);
  expect(signals).toEqual([DOWN, HANG_UP]);
});

test("a channel that has failed is used again after 2 s of echoes", () => {
  const { client, signals } = startLink();
  client.hears = false;
  vi.advanceTimersByTime(3000);
  client.hears = true;
  vi.advanceTimersByTime(1750);
  expect(signals).toEqual([DOWN]);
  vi.advanceTimersByTime(250);
  expect(signals).toEqual([DOWN, UP]);
});
