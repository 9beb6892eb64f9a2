import { SyncTimer } from "netgen";
import { expect, test } from "vitest";
import { Chest } from "../fixtures/collections/schema/chest.js";
import { copyIn } from "../game.js";
import { type Game, newGame } from "../scenes/collections.js";

function ticksUntilDone(game: Game, timer: SyncTimer): number {
  let ticks = 0;
  for (; !timer.isDone && ticks < 1000; ticks++) game.step(1);
  return ticks;
}

const readings = ({ duration, elapsed, remaining, progress, isRunning, isPaused, isDone }: SyncTimer) => ({
  duration,
  elapsed,
  remaining,
  progress,
  isRunning,
  isPaused,
  isDone,
});

test.each([
  [1, 30, 30],
  [0.1, 30, 3],
  [0.1 + 0.2, 60, 18],
  [0.11, 30, 4],
  [0, 30, 0],
])("a timer of %d s at %d Hz is done after %d ticks", (seconds, tickRate, ticks) => {
  const game = newGame({ tickRate });
  const { lock } = game.server.spawn(Chest);
  game.step(7);
  lock.start(seconds);
  expect(ticksUntilDone(game, lock)).toBe(ticks);
  expect(readings(lock)).toMatchObject({ elapsed: seconds, remaining: 0, progress: 1, isRunning: false });
});

test("a paused timer stands still on both sides, and runs the rest when it is resumed", () => {
  const game = newGame();
  const chest = game.server.spawn(Chest, ({ lock }) => lock.start(2));
  game.step(15);
  chest.lock.pause();
  const connection = game.connect();
  game.step(100);
  chest.lock.pause();
  const paused = {
    duration: 2,
    elapsed: 0.5,
    remaining: 1.5,
    progress: 0.25,
    isRunning: false,
    isPaused: true,
    isDone: false,
  };
  expect([readings(chest.lock), readings(copyIn(connection.client, chest).lock)]).toEqual([paused, paused]);
  chest.lock.resume();
  expect(ticksUntilDone(game, chest.lock)).toBe(45);
  chest.lock.stop();
  expect(readings(chest.lock)).toEqual(readings(new SyncTimer()));
});

test("a running timer costs no bytes, and runs out on clients", () => {
  const [idle, running] = [false, true].map((started) => {
    const game = newGame();
    const connection = game.connect();
    const chest = game.server.spawn(Chest, ({ lock }) => started && lock.start(3));
    game.step(30);
    const before = connection.link.bytesToClient;
    game.step(90);
    return { bytes: connection.link.bytesToClient - before, isDone: copyIn(connection.client, chest).lock.isDone };
  });
  expect(running).toEqual({ bytes: idle!.bytes, isDone: true });
});

test("a timer outside a world reads as stopped, and says why it cannot start", () => {
  const timer = new SyncTimer();
  expect(Object.values(readings(timer))).toEqual([0, 0, 0, 0, false, false, false]);
  expect(() => timer.start(1)).toThrow("Start it in onConstructed() or later");
});

test.each([-1, NaN, Infinity])("a timer refuses a duration of %d", (seconds) => {
  expect(() => newGame().server.spawn(Chest).lock.start(seconds)).toThrow(RangeError);
});
