import { type Job, type TickSamples, scaled } from "../jobs.js";
import type { Side } from "../sides/side.js";
import { WORKLOADS } from "../workloads/definitions.js";
import { checkDecoded, takeSnapshot } from "./check.js";
import { Game } from "./game.js";
import { startTimedPart } from "./profiler.js";
import type { Steps } from "./steps.js";

/** Times a handshake and the tick that sends the full state. */
export function* measureJoin(side: Side, job: Job): Steps<TickSamples> {
  const workload = WORKLOADS.join;
  const game = new Game(side, workload, job.link);
  const sink = game.sinks[0]!;
  const tickMs: number[] = [];
  const joinAgain = (): number => {
    game.host.removePlayers();
    // The world changes between joins, so that neither side can answer from a cache.
    game.step();
    sink.bytes = 0;
    sink.packets = [];
    const start = performance.now();
    game.join();
    game.host.send();
    game.tick++;
    return performance.now() - start;
  };

  for (let left = scaled(workload.warmUpTicks, job); left > 0; left--) yield void joinAgain();
  const end = startTimedPart("server", job);
  for (let left = scaled(workload.ticks, job); left > 0; left--) yield void tickMs.push(joinAgain());
  end();

  const reader = side.createReader(workload, job.link);
  reader.read(game.tick, sink.packets!);
  reader.finish();
  checkDecoded(workload, 0, takeSnapshot(game.scenario, game.host), reader.units());
  return { bytes: sink.bytes, tickMs, ackMs: [], decodeMs: [] };
}
