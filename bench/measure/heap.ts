import type { Heap, Job } from "../jobs.js";
import type { Side } from "../sides/side.js";
import { WORKLOADS, type Workload, joiningTicksOf } from "../workloads/definitions.js";
import type { Unit } from "../workloads/scenario.js";
import { Wander } from "../workloads/wander.js";
import { Game } from "./game.js";

/** Long enough for histories and outboxes to reach their steady size. */
const SETTLING_TICKS = 45;

/** What is being weighed stays reachable from here. */
const kept: unknown[] = [];

/** Weighs a world with one player and then with all, without the scenario's own bodies. Typed arrays count. */
export function measureHeap(side: Side, job: Job): Heap {
  const workload: Workload = WORKLOADS[job.workload];
  const { units, players } = workload;
  // A small world comes first, so that compiled code is not counted.
  const small = new Game(side, { ...workload, units: 1000, moving: 1000, players: 20 }, job.link);
  kept.push(small);
  settle(small, 0, 20);
  const bodyBytes = weigh(() => kept.push(bodiesAlone(workload)));
  const emptyBytes = weigh(() => kept.push(side.createHost(workload, job.link)));
  let game!: Game;
  const firstBytes = weigh(() => settle((game = new Game(side, workload, job.link)), 0, 1));
  kept.push(game);
  const playerBytes = weigh(() => settle(game, 1, players, joiningTicksOf(workload)));
  const entityBytes = firstBytes - bodyBytes - emptyBytes;
  return { perEntity: entityBytes / units, perPlayer: playerBytes / (players - 1), total: entityBytes + playerBytes };
}

function settle(game: Game, firstPlayer: number, endPlayer: number, joiningTicks: number = 0): void {
  game.join(firstPlayer, endPlayer);
  for (let i = 0; i < SETTLING_TICKS + joiningTicks; i++) game.step();
}

function bodiesAlone(workload: Workload): Wander {
  const unit = {} as Unit;
  return new Wander(workload, { spawn: () => unit, destroy() {}, sleep() {}, wake() {} });
}

function weigh(build: () => void): number {
  const before = bytesInUse();
  build();
  return bytesInUse() - before;
}

function bytesInUse(): number {
  // Buffers that one collection finds dead are counted until the next.
  gc!();
  gc!();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}
