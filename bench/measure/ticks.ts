import { type Job, type TickSamples, scaled } from "../jobs.js";
import type { Side } from "../sides/side.js";
import { WORKLOADS, type Workload, joiningTicksOf } from "../workloads/definitions.js";
import { type Frames, readTrace } from "../workloads/trace.js";
import { type Snapshot, checkDecoded, takeSnapshot } from "./check.js";
import { Game } from "./game.js";
import { startTimedPart } from "./profiler.js";
import type { Steps } from "./steps.js";
import { Tape } from "./tape.js";

/** Players with acks of middling age, the oldest and the newest. */
const RECORDED_PLAYERS = [0, 3, 4];
const CHECKPOINTS = 6;
const TRACE_REHEARSALS = 3;

/** Times the server's ticks, and afterwards decodes and checks what a few of its players were sent. */
export function* measureTicks(side: Side, job: Job): Steps<TickSamples> {
  const workload: Workload = WORKLOADS[job.workload];
  const frames = job.workload === "trace" ? readTrace(job.trace!) : null;
  if (frames) rehearse(side, job, frames);
  const ticks = frames?.length ?? scaled(workload.ticks, job);
  const warmUpTicks = frames ? 0 : Math.max(scaled(workload.warmUpTicks, job), joiningTicksOf(workload));
  const game = new Game(side, workload, job.link, frames);
  const tapes = RECORDED_PLAYERS.filter((player) => player < workload.players).map((i) => new Tape(game.sinks[i]!));
  const snapshots = new Map<number, Snapshot>();
  const samples: TickSamples = { bytes: 0, tickMs: [], ackMs: [], decodeMs: [] };
  const firstTick = game.tick + 1;
  const step = (): void => {
    game.step();
    for (const tape of tapes) tape.endTick();
  };

  game.join();
  for (let i = 0; i < warmUpTicks; i++) yield step();
  const bytesBefore = game.bytesSent;
  const endServer = startTimedPart("server", job);
  for (let left = ticks - 1; left >= 0; left--) {
    step();
    samples.tickMs.push(game.tickMs);
    samples.ackMs.push(game.ackMs);
    if (left % Math.ceil(ticks / CHECKPOINTS) === 0) snapshots.set(game.tick, takeSnapshot(game.scenario, game.host));
    yield;
  }
  endServer();
  samples.bytes = (game.bytesSent - bytesBefore) / ticks / workload.players;

  const endClient = startTimedPart("client", job);
  for (const [nth, tape] of tapes.entries()) {
    const player = RECORDED_PLAYERS[nth]!;
    const reader = side.createReader(workload, job.link);
    for (let index = 0; index < tape.ticks; index++) {
      const packets = tape.packetsAt(index);
      const start = performance.now();
      reader.read(firstTick + index, packets);
      if (index >= warmUpTicks) samples.decodeMs.push(performance.now() - start);
      const snapshot = snapshots.get(reader.tick);
      if (snapshot) checkDecoded(workload, player, snapshot, reader.units());
      yield;
    }
    reader.finish();
    if (reader.tick !== game.tick) throw new Error(`Player ${player} reached tick ${reader.tick} of ${game.tick}.`);
    checkDecoded(workload, player, snapshots.get(game.tick)!, reader.units());
  }
  endClient();
  return samples;
}

/** A trace is measured from its first frame, so its warm-up is in other worlds. */
function rehearse(side: Side, job: Job, frames: Frames): void {
  for (let i = 0; i < TRACE_REHEARSALS; i++) {
    const game = new Game(side, WORKLOADS.trace, job.link, frames);
    game.join();
    for (let left = frames.length; left > 0; left--) game.step();
  }
}
