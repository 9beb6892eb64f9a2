import { once } from "node:events";
import { type AddressInfo, type Socket, connect, createServer as createListener } from "node:net";
import { setImmediate } from "node:timers/promises";
import type { Player } from "netgen";
import { VirtualClock } from "../../runtime/testing/virtual-clock.js";
import { frameOf } from "../../runtime/transports/websocket-frame.js";
import { createServer, protocol } from "../generated/units/index.js";
import type { Plan } from "../plan.js";
import { Unit } from "../schema/units/unit.js";
import { FakeLink, ackPacket, helloPacket } from "../sides/fake-player.js";
import { NetgenStage } from "../sides/netgen-stage.js";
import { fail, netgen } from "../sides/netgen.js";
import { LOOPBACK } from "../whole/contract.js";
import { SEED, TICK_MS, WORKLOADS, type Workload, ackAgeOf } from "../workloads/definitions.js";
import { Wander } from "../workloads/wander.js";

const WORKLOAD: Workload = { ...WORKLOADS.arena, units: 200, moving: 200, players: 8, size: 200 };
/** A player sees about half of the units. */
const SIGHT_RADIUS = 100;
const TURN_TICKS = 20;
const [WARM_UP_TURNS, TURNS] = [100, 60];

/** "test" has no fog, and runs the game's test for each pair all the same. */
const MODES = ["plain", "test", "fog"] as const;
type Mode = (typeof MODES)[number];

/** For each round, the mean µs of a tick. */
export type FogTimes = Record<Mode, number[]>;
export type FogFigures = Record<"withSockets" | "withoutSockets", FogTimes>;

class Match {
  private readonly clock: VirtualClock = new VirtualClock();
  private readonly server: ReturnType<typeof createServer> = createServer({ clock: this.clock, seed: SEED });
  private readonly wander: Wander = new Wander(WORKLOAD, new NetgenStage(this.server, [Unit]));
  private readonly units: readonly Unit[] = this.server.entities(Unit);
  private readonly links: FakeLink[] = [];
  /** By tick, what the first player was sent. */
  private readonly tape: Uint8Array[][] = [[]];
  private seenCount: number = 0;

  constructor(
    private readonly mode: Mode,
    sockets: readonly Socket[],
  ) {
    const { server, units } = this;
    server.on("error", fail);
    server.on("leave", (_player, reason) => fail(reason));
    for (let index = 0; index < WORKLOAD.players; index++) {
      const take = (bytes: Uint8Array): void => {
        sockets[index]?.write(frameOf(bytes));
        if (index === 0) this.tape.at(-1)!.push(bytes);
      };
      const link = new FakeLink("stream", { take });
      this.links.push(link);
      server.accept(link);
      link.receiver.receive(helloPacket(protocol.hash));
      server.setOwner(units[index]!, server.players[index]!);
    }
    if (mode === "fog") server.setSight(Unit, this.sees);
    if (mode === "test") server.addLocal({ lateUpdate: () => this.testAllPairs() });
  }

  /** Plays a turn, and returns the microseconds of CPU time that the server has taken. */
  playTurn(): number {
    const { clock, server, links } = this;
    const acks = Array.from({ length: TURN_TICKS }, (_, nth) =>
      links.map((_, index) => {
        const acked = server.tick + nth + 1 - ackAgeOf(index);
        return acked > 0 ? ackPacket(acked, (server.tick + nth) * TICK_MS) : null;
      }),
    );
    const start = process.cpuUsage();
    for (const packets of acks) {
      clock.advanceTo((server.tick + 1) * TICK_MS);
      this.tape.push([]);
      for (let index = 0; index < links.length; index++)
        if (packets[index]) links[index]!.receiver.receive(packets[index]!);
      this.wander.move();
      server.step();
    }
    const { user, system } = process.cpuUsage(start);
    return user + system;
  }

  /** A real client must end up with exactly the units that the first player may see. */
  check(): void {
    const reader = netgen.createReader(WORKLOAD, "stream");
    for (const [tick, packets] of this.tape.entries()) reader.read(tick, packets);
    reader.finish();
    const expected = this.units.filter((unit) => this.mode !== "fog" || this.sees(this.server.players[0]!, unit));
    const held = reader.units();
    const isRight =
      held.size === expected.length && expected.every(({ id, x }) => Math.abs(held.get(id)!.x - x) < 0.01);
    if (!isRight || (this.mode === "test" && this.seenCount === 0)) fail(`The match "${this.mode}" has gone wrong.`);
  }

  private readonly sees = (viewer: Player<unknown>, unit: Unit): boolean => {
    const eyes = this.units[viewer.id - 1]!;
    return (unit.x - eyes.x) ** 2 + (unit.y - eyes.y) ** 2 <= SIGHT_RADIUS ** 2;
  };

  private testAllPairs(): void {
    const { units, sees } = this;
    for (const player of this.server.players)
      for (let index = 0; index < units.length; index++) this.seenCount += Number(sees(player, units[index]!));
  }
}

/** Connections on loopback whose other ends throw away what they get. */
async function openSockets(count: number): Promise<Socket[]> {
  const listener = createListener((peer) => peer.resume());
  await once(listener.listen(0, LOOPBACK), "listening");
  const { port } = listener.address() as AddressInfo;
  const sockets = Array.from({ length: count }, () => connect({ port, host: LOOPBACK, noDelay: true }));
  await Promise.all(sockets.map((socket) => once(socket, "connect")));
  return sockets;
}

async function measureTimes({ rounds, scale }: Plan, matches: readonly Match[]): Promise<FogTimes> {
  const play = async (turns: number): Promise<number[]> => {
    const totals = matches.map(() => 0);
    for (let turn = 0; turn < turns * matches.length; turn++) {
      const index = turn % matches.length;
      totals[index]! += matches[index]!.playTurn();
      await setImmediate();
    }
    return totals.map((total) => total / (turns * TURN_TICKS));
  };
  const times: FogTimes = { plain: [], test: [], fog: [] };
  await play(WARM_UP_TURNS);
  for (let round = 0; round < rounds; round++) {
    const means = await play(Math.ceil(TURNS * scale));
    for (const [index, mode] of MODES.entries()) times[mode].push(means[index]!);
  }
  return times;
}

export async function measureFogTimes(plan: Plan): Promise<FogFigures> {
  const [bare, wired] = [[], await openSockets(WORKLOAD.players)].map((sockets) =>
    MODES.map((mode) => new Match(mode, sockets)),
  );
  const figures = { withoutSockets: await measureTimes(plan, bare!), withSockets: await measureTimes(plan, wired!) };
  // Last, since a client in this process changes how the engine compiles the code that it shares with a server.
  for (const match of [...bare!, ...wired!]) match.check();
  return figures;
}
