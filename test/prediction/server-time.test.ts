import { timerAt } from "netgen";
import { expect, test } from "vitest";
import { Match } from "../fixtures/shared/schema/index.js";
import { stepsOf } from "../scenes/prediction.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

test("a countdown that is read at serverTime ends within 20 ms of the server's, whatever the round trip", () => {
  const { game, server, join } = pitch();
  const match = server.spawn(Match);
  const seats = [10, 50, 125].map((latencyMs) => join({ latencyMs, frameRate: 144 }));
  seats[1]!.drive();
  const films = seats.map(({ client, seen, film }) =>
    film(() => timerAt(seen(match).countdown, client.serverTime).isDone && game.clock.now()),
  );
  match.countdown.start(2);
  while (!match.countdown.isDone) game.step();
  const endedAt = game.clock.now();
  game.step(TICK_RATE);
  for (const frames of films) expect(Math.abs(Number(frames.find(Boolean)) - endedAt)).toBeLessThan(20);
});

test("serverTime runs evenly on a link with jitter", () => {
  const { game, join } = pitch();
  const { client, film } = join({ kind: "datagram", jitterMs: 20, loss: 0.05 });
  const frames = film(() => client.serverTime);
  game.step(5 * TICK_RATE);
  for (const step of stepsOf(frames)) expect(Math.abs(step - 0.5)).toBeLessThan(0.1);
});

test("timerAt reads a stopped, a running, a paused and a finished timer", () => {
  const { game, server } = pitch();
  const { countdown } = server.spawn(Match);
  expect(timerAt(countdown, 99)).toEqual({ elapsed: 0, remaining: 0, progress: 0, isRunning: false, isDone: false });
  countdown.start(2);
  const start = server.tick;
  expect(timerAt(countdown, start - 5)).toMatchObject({ elapsed: 0, remaining: 2, isRunning: true });
  expect(timerAt(countdown, start + 7.5)).toMatchObject({ elapsed: 0.25, remaining: 1.75, progress: 0.125 });
  expect(timerAt(countdown, start + 60)).toMatchObject({ remaining: 0, progress: 1, isRunning: false, isDone: true });
  game.step(15);
  countdown.pause();
  expect(timerAt(countdown, start + 99)).toMatchObject({ elapsed: 0.5, isRunning: false, isDone: false });
});
