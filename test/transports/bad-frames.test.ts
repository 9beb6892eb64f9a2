import type { Socket } from "node:net";
import type { Link } from "netgen";
import { listen } from "netgen/node";
import type { ListenOptions } from "netgen/node";
import { expect, onTestFinished, test } from "vitest";
import type { WebSocket } from "ws";
import { LOOPBACK, exposedConnector, openSocket, play, serve, until } from "./helpers.js";

const tcpOf = (socket: WebSocket) => (socket as unknown as { _socket: Socket })._socket;

/** A listener whose server only records what its one link reports. */
async function recordLink(maxMessageBytes: number, options: ListenOptions = {}) {
  const seen = { link: undefined as Link | undefined, sizes: [] as number[], ends: [] as string[] };
  const accept = (link: Link) => {
    seen.link = link;
    link.listen({
      receive: (bytes) => seen.sizes.push(bytes.length),
      closed: ({ message }) => seen.ends.push(message),
    });
  };
  const limits = { maxMessageBytes, handshakeTimeoutMs: 5000 };
  const server = { limits, players: [], accept, on() {}, update: () => 100, close() {} };
  const listener = await listen(server, { port: 0, host: LOOPBACK, ...options });
  onTestFinished(() => listener.close());
  return { seen, ...(await openSocket(listener.url)) };
}

test.each<[string, (socket: WebSocket) => void, RegExp, string?]>([
  ["a text frame", (socket) => socket.send("hello"), /text frame/],
  ["a text frame that is not UTF-8", (socket) => socket.send(Buffer.of(0xff), { binary: false }), /UTF-8/],
  ["a frame without a mask", (socket) => tcpOf(socket).write(Buffer.of(0x82, 1, 0)), /MASK/],
  ["a frame with an unknown opcode", (socket) => tcpOf(socket).write(Buffer.of(0x83, 0x80, 0, 0, 0, 0)), /opcode/],
  ["an oversized frame", (socket) => socket.send(new Uint8Array(200_000)), /maxMessageBytes/, "limit"],
])("%s drops its sender with a reason, and nobody else", async (_name, offend, reason, code = "protocol") => {
  const { url, departures } = await serve();
  const bystander = await play(url);
  const { connect, socket } = exposedConnector(url);
  await play(connect);

  offend(socket());

  expect(await until(() => departures[0])).toEqual({ code, message: expect.stringMatching(reason) });
  expect(await bystander.walk()).toBeGreaterThan(0);
  expect(departures).toHaveLength(1);
});

test("messages up to the size limit arrive, and one byte more ends the link", async () => {
  const { seen, socket, closed } = await recordLink(100);

  for (const size of [99, 100, 101, 1]) socket.send(new Uint8Array(size));

  expect(await closed).toBe(1009);
  expect(seen.sizes).toEqual([99, 100]);
  expect(seen.ends).toEqual(["Over limits.maxMessageBytes."]);
});

test("a client whose connection data is too large is told which limit it passed", async () => {
  const { url } = await serve({}, { limits: { maxMessageBytes: 2000 } });

  await expect(play(url, "x".repeat(3000))).rejects.toMatchObject({
    cause: { code: "limit", message: expect.stringContaining("maxMessageBytes") },
  });
});

test("a reset connection is reported once", async () => {
  const { seen, socket } = await recordLink(100);

  tcpOf(socket).resetAndDestroy();

  await until(() => seen.ends.length);
  expect(seen.ends).toEqual(["The WebSocket closed with code 1006."]);
});

test("a flood of pings from a peer that reads no pongs ends the link", async () => {
  const { seen, socket } = await recordLink(100);
  socket.pause();

  await until(() => {
    for (let count = 0; count < 1000; count++) socket.ping(Buffer.alloc(125));
    return seen.ends.length;
  });

  expect(seen.link!.bufferedBytes).toBeLessThan(16_384);
});

test("a peer that never reads shows in bufferedBytes, and is cut once its backlog passes the limit", async () => {
  const maxUnsentBytes = 1 << 20;
  const { seen, socket } = await recordLink(100, { maxUnsentBytes });
  const link = seen.link!;
  const message = new Uint8Array(1 << 16);
  socket.pause();

  while (link.bufferedBytes <= maxUnsentBytes) link.send(message);
  await Promise.resolve();
  expect(seen.ends).toEqual([]);
  link.send(message);

  expect(await until(() => seen.ends[0])).toContain("maxUnsentBytes");
});
