import { expect, onTestFinished, test, vi } from "vitest";
import { ChannelLink } from "../../runtime/transports/channel-link.js";
import { OFFER, PROBE, UP, writeSignal } from "../../runtime/transports/signals.js";
import { DELTA, INPUT } from "../../runtime/wire/messages/message-type.js";

/** A client's link with an open data channel. `sendInput` returns the ways that a datagram has taken. */
async function openLink() {
  vi.useFakeTimers();
  onTestFinished(() => void (vi.useRealTimers(), vi.unstubAllGlobals()));
  const ways: string[] = [];
  const channel = { readyState: "open", send: () => ways.push("channel"), onmessage: (_: { data: ArrayBuffer }) => {} };
  class Peer {
    setRemoteDescription = async () => {};
    setLocalDescription = async () => {};
    createAnswer = async () => ({ sdp: "" });
    createDataChannel = () => channel;
  }
  vi.stubGlobal("RTCPeerConnection", Peer);
  class TestLink extends ChannelLink {
    bufferedBytes = 0;
    listen() {}
    close() {}
    send = () => void ways.push("stream");
    signal = (kind: number) => this.obey(writeSignal(kind));
  }
  const link = new TestLink();
  link.signal(OFFER);
  await vi.advanceTimersByTimeAsync(0);
  const hear = (type: number) => channel.onmessage({ data: Uint8Array.of(type).buffer });
  hear(PROBE);
  link.signal(UP);
  const sendInput = () => ((ways.length = 0), link.sendDatagram(Uint8Array.of(INPUT)), [...ways]);
  return { hear, sendInput };
}

test.each([
  ["a state", DELTA],
  ["a probe", PROBE],
])("after a silence, a client's inputs go on the stream too, until the channel brings %s", async (_, type) => {
  const { hear, sendInput } = await openLink();
  vi.advanceTimersByTime(1000);
  expect(sendInput()).toEqual(["channel"]);
  vi.advanceTimersByTime(1000);
  expect(sendInput()).toEqual(["channel", "stream"]);
  expect(sendInput()).toEqual(["channel", "stream"]);
  hear(type);
  expect(sendInput()).toEqual(["channel"]);
});
