import type { Protocol, Server } from "netgen";
import { createTestGame } from "netgen/testing";
import { protocol as shooter } from "../generated/shooter/index.js";
import { protocol as steered } from "../generated/steered/index.js";
import type { InputCost } from "../jobs.js";
import { Runner, RunnerController } from "../schema/shooter/shooter.js";
import { Avatar, Steerer } from "../schema/steered/steered.js";
import { type LinkKind, SEED } from "../workloads/definitions.js";

const SETTLING_TICKS = 90;
const TICKS = 600;
const CONDITIONS = { latencyMs: 50, frameRate: 60 };

/** Counts what a client sends while it holds its input, and while its aim changes in every tick. */
export function measureInputs(): InputCost[] {
  return [false, true].flatMap((hasViews) => (["stream", "datagram"] as const).map((link) => measure(hasViews, link)));
}

function measure(hasViews: boolean, kind: LinkKind): InputCost {
  const game = createTestGame((hasViews ? shooter : steered) as Protocol, { seed: SEED });
  const server: Server = game.server;
  const { client, player, link } = game.connect({ kind, ...CONDITIONS });
  if (hasViews) server.spawnController(RunnerController, player, server.spawn(Runner));
  else server.spawnController(Steerer, player, server.spawn(Avatar));
  const bytesATick = (angleAt: (tick: number) => number): number => {
    let before = 0;
    for (let tick = -SETTLING_TICKS; tick < TICKS; tick++) {
      if (tick === 0) before = link.bytesToServer;
      if (hasViews)
        for (const { pendingInput } of client.entities(RunnerController)) pendingInput.angle = angleAt(tick);
      else for (const { pendingInput } of client.entities(Steerer)) pendingInput.aim = angleAt(tick);
      game.step();
    }
    return (link.bytesToServer - before) / TICKS;
  };
  return { hasViews, link: kind, held: bytesATick(() => 1), changing: bytesATick((tick) => tick / 20) };
}
