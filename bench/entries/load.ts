/** The clients of the capacity test. The process ends when its parent lets go of it. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { readBases } from "../../runtime/wire/messages/delta.js";
import { DELTA, TYPE_BITS, messageType } from "../../runtime/wire/messages/message-type.js";
import { createClient, protocol } from "../generated/units/index.js";
import { valuesOf } from "../measure/check.js";
import { type Answers, FULL_CLIENTS, type Order, startCpuMeter } from "../measure/load-orders.js";
import { ackPacket, helloPacket } from "../sides/fake-player.js";
import { unitsIn } from "../sides/netgen-stage.js";
import { TICK_MS } from "../workloads/definitions.js";
import { UNIT_FIELDS } from "../workloads/scenario.js";

const JOINS_AT_ONCE = 20;
const HEADER_BYTES = 16;

/** Reads no more of a state than its tick, and acks it. */
class LightClient {
  readonly socket: WebSocket;
  states: number = 0;
  private tick: number = 0;

  constructor(url: string) {
    this.socket = new WebSocket(url, { perMessageDeflate: false });
    this.socket.on("open", () => this.socket.send(helloPacket(protocol.hash)));
    this.socket.on("message", (bytes: Buffer) => {
      if (messageType(bytes) !== DELTA) return;
      const input = BitReader.fromBytes(bytes.subarray(0, HEADER_BYTES));
      input.readBits(TYPE_BITS);
      this.tick = readBases(input, this.tick, 1).tick;
      this.states++;
      this.socket.send(ackPacket(this.tick, performance.now()));
    });
  }
}

const fullClients = Array.from({ length: FULL_CLIENTS }, () => createClient());
const lightClients: LightClient[] = [];

async function resize(url: string, clients: number): Promise<Answers["resize"]> {
  const wanted = clients - FULL_CLIENTS;
  for (const client of fullClients) if (client.status === "idle") await client.connect(url);
  for (const { socket } of lightClients.splice(wanted)) socket.close(1000);
  while (lightClients.length < wanted) {
    const length = Math.min(JOINS_AT_ONCE, wanted - lightClients.length);
    const joining = Array.from({ length }, () => new LightClient(url));
    lightClients.push(...joining);
    await Promise.all(joining.map(({ socket }) => once(socket, "message")));
  }
  return {};
}

async function count(ms: number): Promise<Answers["count"]> {
  for (const client of lightClients) client.states = 0;
  const readCpu = startCpuMeter();
  const start = performance.now();
  await sleep(ms);
  const due = Math.floor((performance.now() - start) / TICK_MS);
  return { delivered: Math.min(due, ...lightClients.map(({ states }) => states)) / due, cpu: readCpu() };
}

async function dump(tick: number): Promise<Answers["dump"]> {
  while (fullClients.some((client) => client.serverTick < tick)) await sleep(TICK_MS);
  return fullClients.map((client) => ({
    playerId: client.playerId,
    units: [...unitsIn(client)].map(([id, unit]) => [id, valuesOf(unit, UNIT_FIELDS)]),
  }));
}

function obey(order: Order): Promise<object> {
  if (order.kind === "resize") return resize(order.url, order.clients);
  return order.kind === "count" ? count(order.ms) : dump(order.tick);
}

setInterval(() => fullClients.forEach((client) => client.update()), TICK_MS / 2);
process.on("message", async (order: Order) => process.send!(await obey(order)));
process.on("disconnect", () => process.exit());
