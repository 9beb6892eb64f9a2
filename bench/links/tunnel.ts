/** A bad link below TCP, so that the kernel's own recovery is measured. Its process must have a network namespace of its own. */
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { DELAY_MS, LOOPBACK } from "./scenarios.js";

/** The tunnel's own address, and one behind it. A packet that is sent to the far one comes back from there. */
export const NEAR = "10.0.0.1";
export const FAR = "10.0.0.2";
/** Where an IPv4 header has its two addresses. */
const SOURCE = 12;
const DESTINATION = 16;
const READY = "starting data transfer";

/** Delays IP packets, and drops a share of them each way. It lasts as long as its process. */
export async function startTunnel(congestionControl: string, drops: () => boolean): Promise<void> {
  execFileSync("ip", ["link", "set", "lo", "up"]);
  const socket = createSocket("udp4");
  await once(socket.bind(0, LOOPBACK), "listening");
  socket.on("message", (packet, { port }) => {
    if (packet[0]! >> 4 !== 4 || drops()) return;
    // The checksums are sums, so they survive the swap.
    const source = packet.readUInt32BE(SOURCE);
    packet.copyWithin(SOURCE, DESTINATION, DESTINATION + 4).writeUInt32BE(source, DESTINATION);
    setTimeout(() => socket.send(packet, port, LOOPBACK), DELAY_MS);
  });
  // Node cannot open a TUN device, so socat hands over its packets.
  const ends = [`TUN:${NEAR}/24,iff-up,iff-no-pi`, `UDP:${LOOPBACK}:${socket.address().port}`];
  const socat = spawn("socat", ["-d", "-d", ...ends], { stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => socat.kill());
  let lastLine = "";
  for await (lastLine of createInterface(socat.stderr)) if (lastLine.includes(READY)) break;
  if (!lastLine.includes(READY)) throw new Error(`socat could not open a TUN device. ${lastLine}`);
  execFileSync("ip", ["route", "add", FAR, "dev", "tun0", "congctl", congestionControl]);
}
