/** netgen's server and clients. They use only public names, so that `--against` can build them on another checkout. */
import type { Entity } from "netgen";
import { listen } from "netgen/node";
import { createClient, createServer } from "../generated/steered/index.js";
import { valuesOf } from "../measure/check.js";
import { Avatar, Steerer, Stroller } from "../schema/steered/steered.js";
import { SEED } from "../workloads/definitions.js";
import { UNIT_FIELDS, type Unit } from "../workloads/scenario.js";
import { LOOPBACK, type Shape, abort } from "./contract.js";
import { GameWorld, PAWN_CLASS } from "./game-world.js";
import { type Seat, serveLoad } from "./load.js";
import { type Site, serveWorlds } from "./serve.js";

/** As in Chromium's SCTP. With node-datachannel's 20 ms, many acks would come in packets of their own. */
const BROWSER_SACK_DELAY_MS = 200;

function createWorld({ world: workload, tickRate }: Shape, site: Site): ReturnType<typeof createServer> {
  const server = createServer({ seed: SEED, tickRate });
  const spawn = (classIndex: number, values: Partial<Unit>): Unit =>
    server.spawn<Entity>(classIndex === PAWN_CLASS ? Avatar : Stroller, (unit) => Object.assign(unit, values)) as never;
  const world = new GameWorld(workload, spawn, (unit) => (unit as Unit & Entity).id);
  site.worlds.push(world);
  server.addLocal({
    update() {
      site.playerTicks += server.players.length;
      world.move();
    },
  });
  server.on("join", (player) => {
    const pawn = world.pawns[player.id - 1]!.unit as Unit & Avatar;
    server.spawnController(Steerer, player, pawn);
    if (workload.radius !== null) player.setInterest({ around: pawn, radius: workload.radius });
  });
  server.on("error", abort);
  return server;
}

async function open(shape: Shape, site: Site): Promise<string[]> {
  const { worlds, webrtc } = shape;
  const { httpServer } = site;
  const urls: string[] = [];
  await site.listen();
  while (urls.length < worlds) {
    const options = { httpServer, path: `/${urls.length}`, webrtc: webrtc && { host: LOOPBACK } };
    urls.push((await listen(createWorld(shape, site), options)).url);
  }
  return urls;
}

async function provideWebRtc(): Promise<void> {
  const { RTCPeerConnection } = await import("node-datachannel/polyfill");
  (await import("node-datachannel")).setSctpSettings({ delayedSackTime: BROWSER_SACK_DELAY_MS });
  class LoopbackPeer extends RTCPeerConnection {
    constructor() {
      super({ iceServers: [], bindAddress: LOOPBACK } as RTCConfiguration);
    }
  }
  Object.assign(globalThis, { RTCPeerConnection: LoopbackPeer });
}

let provided: Promise<void> | undefined;

async function connect(url: string, { webrtc }: Shape): Promise<Seat> {
  if (webrtc) await (provided ??= provideWebRtc());
  const client = createClient();
  client.on("error", abort);
  client.on("status", (_status, reason) => reason && abort(reason));
  await client.connect(url);
  const steerer = client.controller(Steerer)!;
  return {
    frame(moveX, moveY, aim) {
      Object.assign(steerer.pendingInput, { moveX, moveY, aim: (aim * Math.PI) / 128 });
      client.update();
    },
    picture() {
      const units = [...client.entities(Avatar), ...client.entities(Stroller)];
      return { pawnId: steerer.pawn!.id, units: units.map((unit) => [unit.id, valuesOf(unit as never, UNIT_FIELDS)]) };
    },
  };
}

if (process.argv[2] === "server") serveWorlds(open);
else serveLoad(connect);
