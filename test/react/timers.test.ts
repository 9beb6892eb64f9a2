import { useTimer } from "netgen/react";
import { expect, test } from "vitest";
import { Pilot } from "../fixtures/react/schema/index.js";
import { SECOND } from "../game.js";
import { openPage, startGame } from "./page.js";

test("a countdown renders once a second, in a world where nothing else changes", () => {
  const { game, match, seen } = startGame();
  const page = openPage();
  const readings = page.watch(() => useTimer(seen.match.clock));
  match.clock.start(2.5);
  page.play(game, 5 * SECOND);
  expect(
    readings.map(({ remaining, progress, isRunning, isDone }) => [remaining, progress, isRunning, isDone]),
  ).toEqual([
    [0, 0, false, false],
    [2.5, 0, true, false],
    [2, 0.2, true, false],
    [1, 0.6, true, false],
    [0, 1, false, true],
  ]);
});

test("a finer step gives round numbers, for a timer inside a syncable too", () => {
  const { game, match, seen } = startGame();
  const page = openPage();
  const readings = page.watch(() => useTimer(seen.match.board.limit, { step: 0.1 }).remaining);
  match.board.limit.start(0.4);
  page.play(game, SECOND);
  expect(readings).toEqual([0, 0.4, 0.3, 0.2, 0.1, 0]);
});

test("a paused timer renders once, and then waits", () => {
  const { game, match, seen } = startGame();
  match.clock.start(9);
  game.settle();
  const page = openPage();
  const readings = page.watch(() => useTimer(seen.match.clock));
  match.clock.pause();
  page.play(game, 3 * SECOND);
  expect(readings.map(({ remaining, isPaused }) => [remaining, isPaused])).toEqual([
    [9, false],
    [9, true],
  ]);
});

test("the player's own cooldown starts at the press, before the server knows of it", () => {
  const { game, client, hero, seen } = startGame({ latencyMs: 100 });
  const page = openPage();
  const readings = page.watch(() => useTimer(seen.hero.cooldown).remaining);
  const { pendingInput } = client.controller(Pilot)!;
  pendingInput.fire = true;
  page.play(game, 2);
  pendingInput.fire = false;
  expect([readings, hero.cooldown.isRunning]).toEqual([[0, 2], false]);
  page.play(game, 3 * SECOND);
  expect(readings).toEqual([0, 2, 1, 0]);
});

test("at the server's time, a distant player's countdown ends with the server's", () => {
  const { game, match, seen } = startGame({ latencyMs: 200 });
  const page = openPage();
  const early = page.watch(() => useTimer(seen.match.clock, { atServerTime: true }).isDone);
  const played = page.watch(() => useTimer(seen.match.clock).isDone);
  match.clock.start(2);
  page.play(game, 2 * SECOND - 2);
  expect(early.at(-1)).toBe(false);
  page.play(game, 4);
  expect([early.at(-1), played.at(-1)]).toEqual([true, false]);
});

test.each([-1, NaN, Infinity])("a step of %d is refused", (step) => {
  expect(() => useTimer(null, { step })).toThrow("it needs a finite number of seconds from 0 up");
});
