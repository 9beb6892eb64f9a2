import type { Correction, Entity } from "netgen";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/shared/generated/index.js";
import { Car, Driver, type Logic, Rules, type Seat } from "../fixtures/shared/schema/index.js";
import { copyIn } from "../game.js";

export const TICK_RATE = 30;

/** A game of entities that everyone predicts. */
export function pitch(logic: Logic = {}, options: { sendEvery?: number } = {}) {
  const game = createTestGame(protocol, { ...options, seed: 1, locals: (world) => [new Rules(world, logic)] });
  const { server } = game;

  /** A player on a round trip of 150 ms, whose clocks have settled. */
  function join(link: ConnectOptions = {}) {
    let draw = () => {};
    const connection = game.connect({ latencyMs: 75, frameRate: 60, ...link, onFrame: () => draw() });
    const { client, player } = connection;
    game.step(2 * TICK_RATE);
    const corrections: Correction[] = [];
    client.on("correction", (correction) => corrections.push(correction));
    const seen = <E extends Entity>(entity: E) => copyIn(client, entity)!;

    /** Collects what `read` gives on each frame from now on. */
    function film<T>(read: () => T) {
      const frames: T[] = [];
      draw = () => void frames.push(read());
      return frames;
    }

    function drive(type: new () => Seat = Driver) {
      const car = server.spawn(Car);
      const driver = server.spawnController(type, player, car);
      game.step(TICK_RATE);
      return { car, driver, input: seen(driver).pendingInput };
    }

    return { connection, client, player, link: connection.link, corrections, seen, film, drive };
  }

  return { game, server, join };
}
