import { init } from "@dimforge/rapier3d-compat";
import { beforeAll, expect, test } from "vitest";
import { TICK_RATE, addPlayer, startMatch } from "../../../bench/football/match.js";
import { Car } from "../../../demo/football/schema/car.js";
import { Bot } from "../../../demo/football/schema/drivers.js";
import { COUNTDOWN_SECONDS, GOAL_SECONDS, Match } from "../../../demo/football/schema/match.js";
import { CAR, GOAL, HALF_LENGTH, HALF_WIDTH, PLATFORM } from "../../../demo/football/schema/pitch.js";
import { Ball, Platform } from "../../../demo/football/schema/props.js";

beforeAll(() => init());

/** A match whose countdown is over, and whose bots have gone. */
function emptyPitch() {
  const game = startMatch(1);
  game.step(COUNTDOWN_SECONDS * TICK_RATE + 1);
  for (const bot of game.server.entities(Bot)) bot.destroy();
  return game;
}

test("bots score, and the ball stays on the pitch", () => {
  const game = startMatch(1);
  const { position } = game.server.entities(Ball)[0]!;
  for (let tick = 0; tick < 120 * TICK_RATE; tick++) {
    game.step();
    if (Math.abs(position.x) > HALF_LENGTH + GOAL.depth || Math.abs(position.z) > HALF_WIDTH) expect.unreachable();
  }
  const { blue, orange } = game.server.singleton(Match)!;
  expect(blue + orange).toBeGreaterThan(1);
});

test("a goal counts once, and a kickoff follows", () => {
  const game = emptyPitch();
  const [match, ball] = [game.server.singleton(Match)!, game.server.entities(Ball)[0]!];
  ball.position.x = HALF_LENGTH - 2;
  ball.velocity.x = 15;

  game.step(TICK_RATE);
  expect(match).toMatchObject({ blue: 1, orange: 0, phase: "goal" });

  game.step(GOAL_SECONDS * TICK_RATE);
  expect(match).toMatchObject({ blue: 1, orange: 0, phase: "kickoff" });
  expect(ball.position.x).toBe(0);
});

test("a car that stands on the platform is drawn in one place on it", () => {
  const game = emptyPitch();
  const { client } = addPlayer(game, { isIdle: true });
  game.step((COUNTDOWN_SECONDS + 0.5) * TICK_RATE);
  const car = game.server.entities(Car)[0]!;
  Object.assign(car.position, game.server.entities(Platform)[0]!.position, { y: PLATFORM.height + CAR.y });
  car.teleport();
  game.step(TICK_RATE / 2);

  for (let i = 0; i < 4; i++) {
    game.step(TICK_RATE / 2);
    const [rider, platform] = [client.entities(Car)[0]!, client.entities(Platform)[0]!];
    expect(Math.abs(client.view(rider).position.z - client.view(platform).position.z)).toBeLessThan(0.6);
  }
  expect(car.position.z).toBeGreaterThan(5 - PLATFORM.travel);
});
