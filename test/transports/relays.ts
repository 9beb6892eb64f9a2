/** Stand-ins for the network between a client and a server, which a test can break. */
import { createSocket } from "node:dgram";
import type { RemoteInfo } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import type { Socket } from "node:net";
import { onTestFinished } from "vitest";
import { LOOPBACK, bind } from "./helpers.js";

/** Forwards TCP connections to a port. `cut` resets those that are open, and `close` refuses new ones too. */
export async function tcpRelay(targetPort: number) {
  const open: Socket[] = [];
  const relay = createServer((near) => {
    const far = connect(targetPort, LOOPBACK);
    for (const socket of [near, far]) open.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  const cut = () => open.splice(0).forEach((socket) => socket.resetAndDestroy());
  onTestFinished(cut);
  function close() {
    relay.close();
    cut();
  }
  return { url: `ws://${LOOPBACK}:${await bind(relay)}`, cut, close };
}

export async function udpSocket(port = 0) {
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  await once(socket.bind(port, LOOPBACK), "listening");
  return socket;
}

/** Forwards one client's UDP packets to `targetPort` and back, as a NAT in front of a server does. */
export async function udpRelay() {
  const [near, far] = [await udpSocket(), await udpSocket()];
  const relay = { port: near.address().port, targetPort: 0, toServer: true, toClient: true, packetsToClient: 0 };
  let client: RemoteInfo | undefined;
  near.on("message", (packet, sender) => {
    client ??= sender;
    if (relay.toServer && sender.port === client.port) far.send(packet, relay.targetPort, LOOPBACK);
  });
  far.on("message", (packet) => {
    if (!relay.toClient || !client) return;
    relay.packetsToClient++;
    near.send(packet, client.port, client.address);
  });
  return relay;
}
