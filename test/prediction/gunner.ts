import type { ServerOptions } from "netgen";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { type Schema, protocol } from "../fixtures/acts/generated/index.js";
import { Gunner } from "../fixtures/acts/schema/index.js";

/** A player with a mouse. `play` runs its action in each of so many frames. */
export function startGunner(conditions: ConnectOptions<Schema> = {}, options: ServerOptions<Schema> = {}) {
  const game = createTestGame(protocol, { seed: 1, ...options });
  let onFrame = () => {};
  const connection = game.connect({ latencyMs: 40, ...conditions, onFrame: () => onFrame() });
  const { client, link, player } = connection;
  const gunner = game.server.spawnController(Gunner, player);
  const warnings: string[] = [];
  const errors: Error[] = [];
  client.on("warning", (text) => warnings.push(text));
  client.on("error", (error) => errors.push(error.cause as Error));
  const wait = (seconds: number) => game.step(Math.round(seconds / game.server.deltaTime));
  wait(2);
  const own = client.controller(Gunner)!;
  function play(frames: number, action: (frame: number) => void) {
    let frame = 0;
    onFrame = () => void (frame < frames && action(frame++));
    while (frame < frames) game.step();
  }
  return { game, connection, client, link, player, gunner, own, input: own.pendingInput, warnings, errors, wait, play };
}
