import { once } from "node:events";
import { createServer } from "node:http";
import { RTCPeerConnection } from "node-datachannel/polyfill";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ANSWER, HANG_UP, OFFER, signalText, writeSignal } from "../../../runtime/transports/signals.js";
import {
  LOOPBACK,
  bind,
  exposedConnector,
  openSocket,
  play,
  serve,
  startProcess,
  until,
} from "../../transports/helpers.js";
import { udpRelay, udpSocket } from "../../transports/relays.js";
import { provideWebRtc, usesTransport } from "./webrtc-peers.js";

/** Joins a game by a socket on which the test does the signalling. */
async function receiveOffer(url: string) {
  const connector = exposedConnector(url);
  const player = await play(connector.connect);
  const offer = signalText(await until(() => connector.signals[0]));
  return { ...connector, player, offer };
}

describe("a data channel", () => {
  test("two clients share one UDP port of another process, which still exits by itself", async () => {
    const peers = provideWebRtc();
    const server = await startProcess(new URL("server-process.ts", import.meta.url), ["--webrtc"]);

    const { port } = new URL(server.message);

    for (let count = 0; count < 2; count++) {
      const player = await play(server.message);
      await usesTransport(player, "datagram");
      expect(peers.at(-1)!.remoteDescription.sdp).toContain(`${LOOPBACK} ${port} typ host`);
      expect(await player.walk()).toBeGreaterThan(0);
      expect(await player.controller().echo("reliable")).toBe("reliable");
    }

    server.child.send("close");
    expect(await server.exited).toBe(0);
  });

  test.each(["toServer", "toClient"] as const)(
    "when %s packets vanish the game moves to the WebSocket, and back when they return",
    async (direction) => {
      provideWebRtc();
      const relay = await udpRelay();
      const { url, listener } = await serve({ webrtc: { publicAddress: LOOPBACK, publicPort: relay.port } });
      relay.targetPort = listener.port;
      const player = await play(url);
      await usesTransport(player, "datagram");

      relay[direction] = false;
      await usesTransport(player, "stream");
      expect(await player.walk()).toBeGreaterThan(0);

      relay[direction] = true;
      await usesTransport(player, "datagram");
      expect(await player.walk()).toBeGreaterThan(0);
      expect(player.statuses).toEqual(["connecting", "connected"]);
    },
  );

  test.each<[string, (peer: RTCPeerConnection) => void]>([
    ["closes its connection", (peer) => peer.close()],
    ["opens a channel of its own", (peer) => peer.createDataChannel("uninvited")],
  ])("a client that %s plays on over the WebSocket", async (_name, act) => {
    const peers = provideWebRtc();
    const player = await play((await serve({ webrtc: true })).url);
    await usesTransport(player, "datagram");

    act(peers.at(-1)!);

    await usesTransport(player, "stream");
    expect(await player.walk()).toBeGreaterThan(0);
  });

  test("the HTTP server may start listening afterwards", async () => {
    provideWebRtc();
    const httpServer = createServer();
    const { listener } = await serve({ httpServer, webrtc: true });
    await bind(httpServer);
    const player = await play(listener.url);

    await usesTransport(player, "datagram");
    expect(await player.walk()).toBeGreaterThan(0);
  });

  test("worlds share a UDP port, which stays open until the last of them closes", async () => {
    const peers = provideWebRtc();
    const first = await serve({ webrtc: true });
    const { port } = first.listener;
    const [second, apart] = [await serve({ webrtc: { port } }), await serve({ webrtc: true })];
    for (const world of [first, second, apart]) {
      await usesTransport(await play(world.url), "datagram");
      expect(peers.at(-1)!.remoteDescription.sdp.includes(` ${port} typ host`)).toBe(world !== apart);
    }

    await first.listener.close();
    const player = await play(second.url);
    await usesTransport(player, "datagram");
    expect(await player.walk()).toBeGreaterThan(0);

    await second.listener.close();
    await vi.waitFor(() => udpSocket(port), { timeout: 10_000 });
  });

  test("a handshake that fails is followed by a new offer", async () => {
    const peers = provideWebRtc();
    const { createAnswer } = RTCPeerConnection.prototype;
    const spy = vi.spyOn(RTCPeerConnection.prototype, "createAnswer");
    onTestFinished(() => spy.mockRestore());
    spy.mockImplementationOnce(async function (this: RTCPeerConnection) {
      const { sdp } = await createAnswer.call(this);
      return { type: "answer", sdp: sdp!.replace(/sha-256 \S+/, `sha-256 ${Array(32).fill("AB").join(":")}`) };
    });

    await usesTransport(await play((await serve({ webrtc: true })).url), "datagram");

    expect(peers.length).toBeGreaterThan(1);
  });

  test("a client without WebRTC plays over the WebSocket", async () => {
    const player = await play((await serve({ webrtc: true })).url);

    expect(await player.walk()).toBeGreaterThan(0);
    expect(player.client.stats.transport).toBe("stream");
  });
});

describe("signalling", () => {
  test("the offer names the public addresses and no other", async () => {
    const { url } = await serve({ webrtc: { publicAddress: ["127.0.0.2", "::1"], publicPort: 4000, port: 0 } });
    const { offer } = await receiveOffer(url);

    expect(offer.match(/\S+ \d+(?= typ )/g)).toEqual(["127.0.0.2 4000", "::1 4000"]);
  });

  test("a connection that is not admitted gets no offer", async () => {
    const { url } = await serve({ webrtc: true }, { limits: { handshakeTimeoutMs: 200 } });
    const { socket, closed } = await openSocket(url);
    const firstBytes: number[] = [];
    socket.on("message", (data: Buffer) => firstBytes.push(data[0]!));

    await closed;

    expect(firstBytes).not.toContain(OFFER);
  });

  test("the server sends nothing to an address that an answer names", async () => {
    const named = await udpSocket();
    const onPacket = vi.fn();
    named.on("message", onPacket);
    const { socket, signals, player } = await receiveOffer((await serve({ webrtc: true })).url);
    const answer = [
      `m=application ${named.address().port} UDP/DTLS/SCTP webrtc-datachannel`,
      `c=IN IP4 ${LOOPBACK}`,
      "a=mid:0",
      "a=ice-ufrag:abcd",
      "a=ice-pwd:abcdefghijklmnopqrstuv",
      `a=fingerprint:sha-256 ${Array(32).fill("AB").join(":")}`,
      "a=setup:active",
      `a=candidate:1 1 UDP 2122317823 ${LOOPBACK} ${named.address().port} typ host`,
    ];

    socket().send(writeSignal(ANSWER, answer.join("\r\n")));
    // Connectivity checks would start at once, so these round trips leave them ample time.
    for (let round = 0; round < 3; round++) await player.walk();

    expect(signals).toHaveLength(1);
    expect(onPacket).not.toHaveBeenCalled();
  });

  test.each([
    ["an empty answer", ""],
    ["an answer that is not SDP", "\0{]"],
    ["an answer of 20 kB", "a=x\r\n".repeat(4000)],
  ])("%s ends the channel and not the game", async (_name, answer) => {
    const { socket, signals, player } = await receiveOffer((await serve({ webrtc: true })).url);

    socket().send(writeSignal(ANSWER, answer));

    expect([...(await until(() => signals[1]))]).toEqual([HANG_UP]);
    expect(await player.walk()).toBeGreaterThan(0);
  });

  test("a second answer drops the client", async () => {
    const { url, departures } = await serve({ webrtc: true });
    const { socket } = await receiveOffer(url);

    for (let count = 0; count < 2; count++) socket().send(writeSignal(ANSWER));

    expect(await until(() => departures[0])).toMatchObject({ code: "protocol" });
  });
});

describe("start-up errors", () => {
  test("a UDP port that is taken", async () => {
    const { port } = (await udpSocket()).address();
    await expect(serve({ webrtc: { port } })).rejects.toThrow(`Cannot open UDP port ${port}`);
  });

  test("a host name in place of an address", async () => {
    await expect(serve({ webrtc: { publicAddress: "game.example" } })).rejects.toThrow("needs an IP address");
  });

  test("a UDP port that turns out to be taken when the HTTP server listens", async () => {
    const { port } = (await udpSocket()).address();
    const httpServer = createServer();
    await serve({ httpServer, webrtc: true });
    onTestFinished(() => void httpServer.close());

    const [error] = await once(httpServer.listen(port, LOOPBACK), "error");

    expect(error.message).toContain(`Cannot open UDP port ${port}`);
  });

  test("node-datachannel is not installed", async () => {
    vi.doMock("node-datachannel", () => Promise.reject(new Error("Cannot find package")));
    onTestFinished(() => void vi.doUnmock("node-datachannel"));
    await expect(serve({ webrtc: true })).rejects.toThrow("npm install node-datachannel");
  });
});
