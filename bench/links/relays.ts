/** Bad links between real sockets on loopback. They last as long as their process. */
import { type RemoteInfo, type Socket as UdpSocket, createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, type Socket, connect, createServer } from "node:net";
import { DELAY_MS, LOOPBACK } from "./scenarios.js";

const SEGMENT_BYTES = 1448;
/** A round trip, and the least that Linux adds to it for a timeout. */
const RETRANSMIT_MS = 2 * DELAY_MS + 200;

export interface Relay {
  readonly port: number;
  /** Where it sends what a client sends to it. */
  targetPort: number;
}

/** Delays UDP packets, and drops a share of them each way. It serves one client. */
export async function startUdpRelay(drops: () => boolean): Promise<Relay> {
  const [near, far] = [await bindUdp(), await bindUdp()];
  const relay = { port: near.address().port, targetPort: 0 };
  let client: RemoteInfo | undefined;
  const pass = (socket: UdpSocket, packet: Buffer, port: number): void => {
    if (!drops()) setTimeout(() => socket.send(packet, port, LOOPBACK), DELAY_MS);
  };
  near.on("message", (packet, sender) => {
    client = sender;
    pass(far, packet, relay.targetPort);
  });
  far.on("message", (packet) => client && pass(near, packet, client.port));
  return relay;
}

/**
 * A proxy that reads at once, so that the server sees nothing of its queue, and passes on at a limited rate. A relay
 * cannot drop TCP's packets, so each segment that `drops` picks is held up as by a timeout, with all behind it.
 */
export async function startTcpRelay(bytesPerSecondToClient: number, drops: () => boolean): Promise<Relay> {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: relay.targetPort, host: LOOPBACK, noDelay: true });
    forward(near, far, Infinity, drops);
    forward(far, near, bytesPerSecondToClient, drops);
  });
  await once(server.listen(0, LOOPBACK), "listening");
  const relay = { port: (server.address() as AddressInfo).port, targetPort: 0 };
  return relay;
}

async function bindUdp(): Promise<UdpSocket> {
  const socket = createSocket("udp4");
  await once(socket.bind(0, LOOPBACK), "listening");
  return socket;
}

function forward(from: Socket, to: Socket, bytesPerSecond: number, drops: () => boolean): void {
  const waiting: Buffer[] = [];
  let drainedAtMs = 0;
  let dueMs = 0;
  from.on("data", (chunk: Buffer) => {
    const nowMs = performance.now();
    drainedAtMs = Math.max(drainedAtMs, nowMs) + (1000 * chunk.length) / bytesPerSecond;
    let lateMs = 0;
    for (let left = chunk.length; left > 0; left -= SEGMENT_BYTES) while (drops()) lateMs += RETRANSMIT_MS;
    dueMs = Math.max(dueMs, drainedAtMs + lateMs + DELAY_MS);
    waiting.push(chunk);
    // Timers of different lengths may swap places, so each takes the oldest chunk.
    setTimeout(() => to.write(waiting.shift()!), dueMs - nowMs);
  });
  from.on("error", () => to.destroy());
}
