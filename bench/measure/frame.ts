import type { Client, Player, Server } from "netgen";
import { VirtualClock } from "../../runtime/testing/virtual-clock.js";
import { type Schema, createClient, createServer } from "../generated/shooter/index.js";
import { type FrameSamples, type Job, scaled } from "../jobs.js";
import { Runner, RunnerController, Target } from "../schema/shooter/shooter.js";
import { FakeLink } from "../sides/fake-player.js";
import { NetgenStage, unitsIn } from "../sides/netgen-stage.js";
import { fail } from "../sides/netgen.js";
import { Sink } from "../sides/side.js";
import { SEED, TICK_MS, WORKLOADS, type Workload } from "../workloads/definitions.js";
import { Wander } from "../workloads/wander.js";
import { checkDecoded, takeSnapshot } from "./check.js";
import { startTimedPart } from "./profiler.js";
import type { Steps } from "./steps.js";

const REPLAYED_TICKS = 10;
const SETTLING_TICKS = 300;

/** A client that gets one state in each frame, so every frame decodes, replays, and draws all the views. */
class Screen {
  readonly client: Client<Schema>;
  /** The sum of all views, which keeps them from being optimized away. */
  drawn: number = 0;
  private readonly link: FakeLink;

  constructor(clock: VirtualClock, sink: Pick<Sink, "take">) {
    this.link = new FakeLink("stream", sink);
    this.client = createClient({ clock });
    this.client.on("error", fail);
    this.client.connect(() => this.link).catch(fail);
  }

  /** The returned function gives the ticks that each rollback has replayed since. */
  countReplays(): () => number {
    const runner = this.client.entities(Runner)[0]!;
    runner.rollbacks = runner.replayedTicks = 0;
    return () => runner.replayedTicks / runner.rollbacks;
  }

  frame(tick: number, packets: readonly Uint8Array[]): void {
    const { client } = this;
    for (const packet of packets) this.link.receiver.receive(packet);
    const controller = client.controller(RunnerController);
    if (controller) controller.pendingInput.angle = tick / 20;
    client.update();
    for (const target of client.entities(Target)) {
      const view = client.view(target);
      this.drawn += view.x + view.y + view.angle;
    }
  }
}

/** A server and one player with a pawn, on a virtual clock. It keeps what the client received in each frame. */
class Match {
  readonly server: Server<Schema>;
  readonly stage: NetgenStage;
  readonly scenario: Wander;
  readonly screen: Screen;
  readonly received: Uint8Array[][] = [];
  private readonly clock: VirtualClock = new VirtualClock();
  private readonly inbox: Uint8Array[] = [];

  constructor(workload: Workload, latencyMs: number) {
    const { clock } = this;
    const server = (this.server = createServer({ clock, seed: SEED }));
    const delayed = (deliver: (packet: Uint8Array) => void): Pick<Sink, "take"> => ({
      take: (packet) => clock.at(clock.now() + latencyMs, () => deliver(packet)),
    });
    const link = new FakeLink(
      "stream",
      delayed((packet) => this.inbox.push(packet)),
    );
    this.stage = new NetgenStage(server, [Target]);
    this.scenario = new Wander(workload, this.stage);
    server.on("error", fail);
    server.on("join", (player) => server.spawnController(RunnerController, player, server.spawn(Runner)));
    server.accept(link);
    this.screen = new Screen(
      clock,
      delayed((packet) => link.receiver.receive(packet)),
    );
  }

  step(ticks: number, moving: boolean = true): void {
    for (let i = 0; i < ticks; i++) {
      this.clock.advanceTo((this.server.tick + 1) * TICK_MS);
      if (moving) this.scenario.move();
      this.server.step();
      this.received.push(this.inbox.splice(0));
      this.screen.frame(this.server.tick, this.received.at(-1)!);
    }
  }
}

/** Times a rewind on the server, and then a second client that is given the first one's packets and nothing else. */
export function* measureFrame(job: Job): Steps<FrameSamples> {
  const workload = WORKLOADS.arena;
  const ticks = scaled(workload.ticks, job);
  const match = new Match(workload, findLatencyMs());
  const rewindMs: number[] = [];
  const shoot = (): number => {
    match.step(1);
    return timeRewind(match.server, match.server.players[0]!);
  };
  match.step(SETTLING_TICKS / 2);
  for (let i = 0; i < SETTLING_TICKS / 2; i++) yield void shoot();
  const endServer = startTimedPart("server", job);
  for (let i = 0; i < ticks; i++) yield void rewindMs.push(shoot());
  endServer();
  // The world stands still until its last move has been played.
  match.step(2 * REPLAYED_TICKS, false);

  const clock = new VirtualClock();
  const screen = new Screen(clock, new Sink());
  const frameMs: number[] = [];
  let tick = 0;
  const frame = (): number => {
    clock.advanceTo(++tick * TICK_MS);
    const start = performance.now();
    screen.frame(tick, match.received[tick - 1]!);
    return performance.now() - start;
  };
  while (tick < SETTLING_TICKS) yield void frame();
  const countReplays = screen.countReplays();
  const endClient = startTimedPart("client", job);
  for (let i = 0; i < ticks; i++) yield void frameMs.push(frame());
  endClient();
  const replayedTicks = countReplays();
  while (tick < match.received.length) frame();
  checkDecoded(workload, 0, takeSnapshot(match.scenario, match.stage), unitsIn(screen.client, Target));
  if (screen.drawn !== match.screen.drawn) throw new Error("The timed client drew other views than the live one.");
  return { frameMs, rewindMs, replayedTicks };
}

/** The client chooses its own lead and buffer, so the latency that makes it replay enough is found by trying. */
function findLatencyMs(): number {
  for (let latencyMs = 50; latencyMs < 500; latencyMs += 5) {
    const match = new Match({ ...WORKLOADS.arena, units: 0, moving: 0 }, latencyMs);
    match.step(SETTLING_TICKS);
    const countReplays = match.screen.countReplays();
    match.step(60);
    if (countReplays() >= REPLAYED_TICKS) return latencyMs;
  }
  throw new Error(`No latency makes the client replay ${REPLAYED_TICKS} ticks.`);
}

function timeRewind(server: Server<Schema>, shooter: Player): number {
  const target = server.entities(Target)[0]!;
  const { x } = target;
  const start = performance.now();
  const pastX = server.withLagCompensation(shooter, () => target.x);
  const elapsedMs = performance.now() - start;
  if (pastX === x || target.x !== x) throw new Error("A rewind did not move its target and put it back.");
  return elapsedMs;
}
