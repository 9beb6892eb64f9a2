/** A process that plays one scenario: a real server and a real client, with a bad link between their sockets. */
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "netgen/node";
import { RTCPeerConnection } from "node-datachannel/polyfill";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { createClient, createServer } from "../generated/units/index.js";
import { Unit } from "../schema/units/unit.js";
import { NetgenStage } from "../sides/netgen-stage.js";
import { SEED, TICK_RATE, WORKLOADS } from "../workloads/definitions.js";
import { Wander } from "../workloads/wander.js";
import { startTcpRelay, startUdpRelay } from "./relays.js";
import { LOOPBACK, type LinkJob, type LinkSamples } from "./scenarios.js";
import { FAR, NEAR, startTunnel } from "./tunnel.js";

const FRAME_MS = 1000 / 60;
const WARM_UP_MS = 5000;
const WAIT_MS = 20_000;
/** Half a step of the schema's positions, and a little for rounding. */
const TOLERANCE = 0.0051;

const { scenario, seconds, seed } = JSON.parse(process.argv[2]!) as LinkJob;
const host = scenario.tunnel ? NEAR : LOOPBACK;

/** A browser's WebRTC, with no STUN or TURN server and one candidate. */
class LocalPeer extends RTCPeerConnection {
  constructor() {
    super({ iceServers: [], bindAddress: host } as RTCConfiguration);
  }
}

const server = createServer({ seed: SEED });
const client = createClient();
const workload = { ...WORKLOADS.arena, units: scenario.units, moving: scenario.units };
const wander = new Wander(workload, new NetgenStage(server, [Unit]));
let isMoving = true;
server.addLocal({ update: () => void (isMoving && wander.move()) });

/** Each of these two starts the server behind a bad link, and returns its URL. */
async function serveBehindRelays(drops: () => boolean): Promise<string> {
  const udp = await startUdpRelay(drops);
  const tcp = await startTcpRelay(scenario.bytesPerSecond ?? Infinity, drops);
  const webrtc = scenario.link === "datagram" && { publicAddress: LOOPBACK, publicPort: udp.port };
  const { port } = await listen(server, { host, port: 0, webrtc });
  udp.targetPort = tcp.targetPort = port;
  return `ws://${LOOPBACK}:${tcp.port}`;
}

async function serveBehindTunnel(drops: () => boolean): Promise<string> {
  await startTunnel(scenario.tunnel!, drops);
  const { port } = await listen(server, {
    host,
    port: 0,
    webrtc: scenario.link === "datagram" && { publicAddress: FAR },
  });
  return `ws://${FAR}:${port}`;
}

async function join(): Promise<void> {
  const random = seededRandom(seed);
  const serve = scenario.tunnel ? serveBehindTunnel : serveBehindRelays;
  Object.assign(globalThis, { RTCPeerConnection: LocalPeer });
  await client.connect(await serve(() => random() < scenario.loss));
}

/** Runs frames until `isDone`, and returns the picture's age at each. */
async function playUntil(isDone: (elapsedMs: number) => boolean): Promise<number[]> {
  const ages: number[] = [];
  for (const startMs = performance.now(); !isDone(performance.now() - startMs); await sleep(FRAME_MS)) {
    client.update();
    if (client.status !== "connected") throw new Error(`The client is ${client.status}.`);
    ages.push((server.tick - client.serverTick) / TICK_RATE);
  }
  return ages;
}

function waitFor(what: string, isDone: () => boolean): Promise<number[]> {
  return playUntil((elapsedMs) => {
    if (elapsedMs > WAIT_MS) throw new Error(`Waited in vain for ${what}.`);
    return isDone();
  });
}

function countStates(): { readonly states: number; readonly reliably: number } {
  const { acks } = serverToolsOf(server).sessions.all[0]!.parts.sender.feed;
  const sent = { states: 0, reliably: 0 };
  server.addLocal({
    update() {
      if (acks.sent === server.tick - 1) sent.states++;
      if (acks.sentReliably === server.tick - 1) sent.reliably++;
    },
  });
  return sent;
}

async function measure(): Promise<LinkSamples> {
  const joining = await waitFor(`the ${scenario.link} link`, () => client.stats.transport === scenario.link);
  let transport = scenario.link;
  let transportChanges = 0;
  const playFor = (ms: number): Promise<number[]> =>
    playUntil((elapsedMs) => {
      if (client.stats.transport !== transport) transportChanges++;
      transport = client.stats.transport;
      return elapsedMs >= ms;
    });
  const joinAge = Math.max(...joining, ...(await playFor(WARM_UP_MS)));
  const sent = countStates();
  const ages = await playFor(1000 * seconds);
  const rates = { statesPerSecond: sent.states / seconds, reliableShare: sent.reliably / sent.states };
  return { ages, joinAge, ...rates, transportChanges, furtherBaselines: server.stats.baselines - 1 };
}

async function checkDecoded(): Promise<void> {
  isMoving = false;
  const { tick } = server;
  await waitFor("the last state", () => client.serverTick > tick);
  const decoded = new Map(client.entities(Unit).map((unit) => [unit.id, unit]));
  for (const { id, x, y, hp } of server.entities(Unit)) {
    const unit = decoded.get(id);
    const isRight = unit?.hp === hp && Math.abs(unit.x - x) < TOLERANCE && Math.abs(unit.y - y) < TOLERANCE;
    if (!isRight) throw new Error(`The client has decoded unit ${id} wrongly.`);
  }
}

await join();
const samples = await measure();
await checkDecoded();
process.send!(samples, () => process.exit());
