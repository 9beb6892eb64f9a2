import { once } from "node:events";
import { type IncomingMessage, createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { Duplex } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { FrameStream } from "../../runtime/transports/small-frames.js";

const MAX_BYTES = 120;
const [FINAL, CONTINUATION, BINARY, CLOSE, PING] = [0x80, 0, 2, 8, 9];

function frame(first: number, payload: Uint8Array, lengthBytes = 0) {
  const mask = [7, 99, 201, 34];
  const length = lengthBytes ? [0x80 + 126, payload.length >> 8, payload.length & 255] : [0x80 + payload.length];
  return Buffer.from([first, ...length, ...mask, ...payload.map((byte, i) => byte ^ mask[i % 4]!)]);
}

/** Gives ws the packets, and returns what comes out. */
async function read(packets: Buffer[], takesSmall: boolean, head = Buffer.alloc(0)) {
  const stream = new Duplex({ read() {}, write: (_bytes, _encoding, done) => done() });
  const options = { setTimeout: () => stream, setNoDelay: () => stream };
  const frames = takesSmall ? new FrameStream(Object.assign(stream, options) as unknown as Socket) : null;
  const headers = { upgrade: "websocket", "sec-websocket-key": "A".repeat(22) + "==", "sec-websocket-version": "13" };
  const request = { method: "GET", headers } as unknown as IncomingMessage;
  const heard: (number[] | string)[] = [];
  let taken = 0;
  let socket!: WebSocket;
  new WebSocketServer({ noServer: true, maxPayload: MAX_BYTES }).handleUpgrade(
    request,
    frames ?? stream,
    head,
    (opened) => {
      socket = opened;
      socket.on("message", (message: Buffer) => heard.push([...message]));
      socket.on("error", ({ message }) => heard.push(message));
      frames?.takeSmallFrames(socket, MAX_BYTES, (message) => (taken++, heard.push([...message])));
    },
  );
  for (const packet of packets) {
    stream.push(Buffer.from(packet));
    await new Promise(process.nextTick);
  }
  stream.push(null);
  await once(stream, "close");
  return { heard, taken };
}

const small = frame(FINAL + BINARY, Uint8Array.of(1, 2, 3, 4, 5));

test("small frames are taken, also after pings and after frames that were cut or joined", async () => {
  const packets = [small, frame(FINAL + PING, Uint8Array.of(9)), small.subarray(0, 3), small.subarray(3)];
  const { heard, taken } = await read([...packets, Buffer.concat([small, small]), small, small], true);
  expect(heard).toEqual(Array(6).fill([1, 2, 3, 4, 5]));
  expect(taken).toBe(3);
});

test("a frame that came with the upgrade is not overtaken", async () => {
  const { heard } = await read([small], true, frame(FINAL + BINARY, Uint8Array.of(8)));
  expect(heard).toEqual([[8], [1, 2, 3, 4, 5]]);
});

test("any packets give the same messages as ws alone", async () => {
  let takenInAll = 0;
  for (let seed = 1; seed <= 300; seed++) {
    const random = seededRandom(seed);
    const below = (limit: number) => Math.floor(random() * limit);
    const payload = () => Uint8Array.from({ length: below(MAX_BYTES + 4) }, () => below(256));
    const packetsOf = (): Buffer[] => {
      const whole = frame(FINAL + BINARY, payload());
      const cut = 1 + below(whole.length - 1);
      const outer = frame(FINAL + BINARY, new Uint8Array(small.length));
      const odd = [
        [whole.subarray(0, cut), whole.subarray(cut)],
        [Buffer.concat([whole, small])],
        [frame(FINAL + PING, payload())],
        // The second packet only looks like a frame.
        [outer.subarray(0, 6), small],
        [frame(BINARY, Uint8Array.of(1)), frame(FINAL + CONTINUATION, Uint8Array.of(2))],
        [frame(BINARY, Uint8Array.of(1)), small],
        [frame(FINAL + BINARY, payload(), 2)],
        [frame(FINAL + CLOSE, new Uint8Array())],
      ];
      return odd[below(3 * odd.length)] ?? [whole];
    };
    const packets = Array.from({ length: 12 }, packetsOf).flat();
    const { heard, taken } = await read(packets, true);
    expect(heard, `seed ${seed}`).toEqual((await read(packets, false)).heard);
    takenInAll += taken;
  }
  expect(takenInAll).toBeGreaterThan(500);
});

test("messages with each size of header arrive whole and in order, between the pongs of ws", async () => {
  const messages = [0, 125, 126, 16_384, 16_385, 65_535, 65_536, 300_000].map((size) => Buffer.alloc(size, size % 251));
  const http = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void http.close());
  http.on("upgrade", (request, socket: Socket, head) => {
    const frames = new FrameStream(socket);
    new WebSocketServer({ noServer: true }).handleUpgrade(request, frames, head, (webSocket) => {
      for (const message of messages) {
        webSocket.pong("between");
        frames.sendMessage(message);
      }
      webSocket.close(1000);
    });
  });
  await once(http, "listening");
  const client = new WebSocket(`ws://127.0.0.1:${(http.address() as AddressInfo).port}`);
  const heard: Buffer[] = [];
  client.on("message", (message: Buffer) => heard.push(message));
  expect((await once(client, "close"))[0]).toBe(1000);
  expect(heard.map((message, i) => message.equals(messages[i]!))).toEqual(messages.map(() => true));
});
