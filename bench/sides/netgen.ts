import type { Client, Entity } from "netgen";
import { WebClient } from "netgen/codegen/v2";
import { Server } from "netgen/codegen/v2-server";
import { featuresFor } from "../../runtime/client/features-for.js";
import { playAll } from "../../runtime/client/tool-access.js";
import { VirtualClock } from "../../runtime/testing/virtual-clock.js";
import { type LinkKind, SEED, TICK_MS, type Workload, ackAgeOf, mutedUnitsOf } from "../workloads/definitions.js";
import type { Body, Unit } from "../workloads/scenario.js";
import { FakeLink, ackPacket, helloPacket } from "./fake-player.js";
import { NetgenStage, SCHEMAS, entityOf, unitsIn } from "./netgen-stage.js";
import { type Host, type Reader, type Side, Sink } from "./side.js";

interface Seat {
  readonly link: FakeLink;
  readonly ackAge: number;
  /** Infinity while it waits for its turn. A crowd's baselines are spread over several states. */
  baselineTick: number;
  ack: Uint8Array | null;
}

/** The library reports an error and carries on, but a figure from such a run would mean nothing. */
export function fail(error: unknown): never {
  console.error(error);
  process.exit(1);
}

class NetgenHost extends NetgenStage<Server> implements Host {
  private seats: Seat[] = [];

  constructor(
    private readonly workload: Workload,
    private readonly linkKind: LinkKind,
    private readonly clock: VirtualClock = new VirtualClock(),
  ) {
    const { protocol, classes } = SCHEMAS[workload.schema];
    const groups = workload.schema === "owned" ? { radar: true } : {};
    super(new Server(protocol, { clock, seed: SEED, groups }), classes);
    this.world.on("error", fail);
    this.world.on("leave", (_player, reason) => reason.code === "kicked" || fail(reason));
  }

  join(index: number, sink: Sink, bodies: readonly Body[]): void {
    const { world: server, workload } = this;
    const link = new FakeLink(this.linkKind, sink);
    server.accept(link);
    link.receiver.receive(helloPacket(SCHEMAS[workload.schema].protocol.hash));
    this.seats.push({ link, ackAge: ackAgeOf(index), baselineTick: Infinity, ack: null });
    const player = server.players.at(-1)!;
    const entity = (at: number): Entity => entityOf(bodies[at]!.unit);
    if (workload.radius !== null) player.setInterest({ around: entity(index), radius: workload.radius });
    if (workload.schema !== "owned") return;
    server.setOwner(entity(index), player);
    for (const muted of mutedUnitsOf(index, workload)) server.setSyncGroup(player, entity(muted), "radar", false);
  }

  removePlayers(): void {
    for (const player of [...this.world.players]) player.kick();
    this.seats = [];
  }

  writeAcks(): void {
    const { clock } = this;
    const { tick } = this.world;
    clock.advanceTo((tick + 0.5) * TICK_MS);
    for (const seat of this.seats) {
      // The first message is the welcome.
      if (seat.baselineTick === Infinity && seat.link.reliableCount > 1) seat.baselineTick = tick;
      const acked = tick + 1 - seat.ackAge;
      seat.ack = acked >= seat.baselineTick ? ackPacket(acked, clock.now()) : null;
    }
  }

  readAcks(): void {
    for (const { link, ack } of this.seats) if (ack) link.receiver.receive(ack);
  }

  send(): void {
    this.clock.advanceTo((this.world.tick + 1) * TICK_MS);
    this.world.step();
  }
}

class NetgenReader implements Reader {
  private readonly clock: VirtualClock = new VirtualClock();
  private readonly client: Client;
  private readonly link: FakeLink;

  constructor(workload: Workload, linkKind: LinkKind) {
    this.link = new FakeLink(linkKind, new Sink());
    const { protocol } = SCHEMAS[workload.schema];
    this.client = new WebClient(protocol, { clock: this.clock }, featuresFor(protocol));
    this.client.on("error", fail);
    this.client.on("status", (_status, reason) => reason && fail(reason));
    this.client.connect(() => this.link).catch(fail);
  }

  get tick(): number {
    return this.client.serverTick;
  }

  read(tick: number, packets: readonly Uint8Array[]): void {
    this.clock.advanceTo(tick * TICK_MS);
    for (const packet of packets) this.link.receiver.receive(packet);
    this.client.update();
  }

  finish(): void {
    playAll(this.client);
  }

  units(): Map<number, Unit> {
    return unitsIn(this.client);
  }
}

export const netgen: Side = {
  createHost: (workload, link) => new NetgenHost(workload, link),
  createReader: (workload, link) => new NetgenReader(workload, link),
};
