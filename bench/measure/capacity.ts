import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "netgen/node";
import { createServer } from "../generated/units/index.js";
import type { Capacity, Job, Trial } from "../jobs.js";
import { NetgenStage, SCHEMAS, entityOf } from "../sides/netgen-stage.js";
import { fail } from "../sides/netgen.js";
import { percentile } from "../statistics.js";
import { SEED, TICK_MS, WORKLOADS } from "../workloads/definitions.js";
import { Wander } from "../workloads/wander.js";
import { checkDecoded, takeSnapshot } from "./check.js";
import { type Answers, FULL_CLIENTS, type Order, startCpuMeter } from "./load-orders.js";

const FIRST_CLIENTS = 100;
const MAX_CLIENTS = 5000;
const MAX_TRIALS = 10;
const QUICK_TRIALS = 4;
/** The search ends when what held and what did not are this close. */
const PRECISION = 0.05;
const SETTLING_MS = 2000;
const TRIAL_MS = 5000;
const QUICK_TRIAL_MS = 3000;
const ANSWER_TIMEOUT_MS = 60_000;
/** A window cuts off a state or two at its ends. */
const MIN_DELIVERED = 0.98;

/** The aoi world behind a real WebSocket listener, with its clients in another process. */
class Rig {
  readonly server = createServer({ seed: SEED });
  private readonly stage: NetgenStage = new NetgenStage(this.server, SCHEMAS.units.classes);
  private readonly scenario: Wander = new Wander(WORKLOADS.aoi, this.stage);
  private moving: boolean = true;
  private finishMs: number[] = [];

  constructor(private readonly load: ChildProcess) {
    const { server, scenario } = this;
    const step = server.step.bind(server);
    let originMs: number | undefined;
    server.step = (): void => {
      const sinceOrigin = (server.tick + server.stats.skippedTicks) * TICK_MS;
      // No tick starts early, so the earliest start tells when they are due.
      originMs = Math.min(originMs ?? Infinity, performance.now() - sinceOrigin);
      if (this.moving) scenario.move();
      step();
      this.finishMs.push(performance.now() - sinceOrigin - originMs);
    };
    server.on("error", fail);
    server.on("join", (player) => {
      const { unit } = scenario.bodies[unitOf(player.id)]!;
      player.setInterest({ around: entityOf(unit), radius: WORKLOADS.aoi.radius! });
    });
  }

  /** Clients are held if each gets its 30 states a second, and 99% of ticks end before the next is due. */
  async trial(url: string, clients: number, quick: boolean): Promise<Trial> {
    await this.ask({ kind: "resize", url, clients });
    await sleep(SETTLING_MS);
    this.finishMs = [];
    const readCpu = startCpuMeter();
    const { delivered, cpu } = await this.ask({ kind: "count", ms: quick ? QUICK_TRIAL_MS : TRIAL_MS });
    const p99FinishMs = percentile(this.finishMs, 0.99);
    const held = delivered >= MIN_DELIVERED && p99FinishMs <= TICK_MS && this.server.players.length === clients;
    return { clients, held, delivered, p99FinishMs, serverCpu: readCpu(), loadCpu: cpu };
  }

  async checkFullClients(url: string): Promise<void> {
    await this.ask({ kind: "resize", url, clients: FULL_CLIENTS });
    this.moving = false;
    const snapshot = takeSnapshot(this.scenario, this.stage);
    for (const { playerId, units } of await this.ask({ kind: "dump", tick: this.server.tick + 1 })) {
      checkDecoded(WORKLOADS.aoi, unitOf(playerId), snapshot, new Map(units));
    }
  }

  private async ask<O extends Order>(order: O): Promise<Answers[O["kind"]]> {
    this.load.send(order);
    const [answer] = await once(this.load, "message", { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
    return answer as Answers[O["kind"]];
  }
}

function unitOf(playerId: number): number {
  return playerId % WORKLOADS.aoi.units;
}

/** Doubles the clients until the server falls behind, and then halves the gap. */
export async function measureCapacity({ scale }: Job): Promise<Capacity> {
  const quick = scale < 1;
  const load = fork(new URL("load.js", import.meta.url), { execArgv: [] });
  load.on("exit", (code) => code && fail("The load process failed."));
  const rig = new Rig(load);
  const listener = await listen(rig.server, { host: "127.0.0.1", port: 0 });
  const trials: Trial[] = [];
  let best: Trial | null = null;
  let tooMany = Infinity;
  try {
    for (let clients = FIRST_CLIENTS; trials.length < (quick ? QUICK_TRIALS : MAX_TRIALS);) {
      const trial = await rig.trial(listener.url, clients, quick);
      trials.push(trial);
      if (trial.held) best = trial;
      else tooMany = clients;
      const held = best?.clients ?? FULL_CLIENTS;
      if (held === MAX_CLIENTS || tooMany - held <= Math.max(held * PRECISION, 5)) break;
      clients = Math.min(tooMany === Infinity ? 2 * held : Math.round((held + tooMany) / 2), MAX_CLIENTS);
    }
    await rig.checkFullClients(listener.url);
  } finally {
    load.disconnect();
    await listener.close();
  }
  return { best, trials };
}
