import { expect, test } from "vitest";
import { Pilot } from "../../fixtures/hostile/schema/index.js";
import { SECOND } from "../../game.js";
import { startGame } from "../../scenes/hostile.js";
import { hello, rawClient } from "../../wire/peers.js";
import { aimAt } from "../../wire/raw-inputs.js";

function start() {
  const game = startGame({ limits: { inputHoldMs: 500 } });
  const { server } = game;
  const link = rawClient(game).say(hello());
  const pilot = server.entities(Pilot)[0]!;
  game.step(SECOND);
  /** Sends an input for the tick that is `lead` after the last one. */
  const say = (lead: number, aim: number, ack = server.tick) =>
    link.say(aimAt(server.tick + lead, [pilot.id], aim, ack));
  const nextAim = () => (game.step(), pilot.currentInput.aim);
  return { game, server, say, nextAim };
}

test("a player whose inputs are all late still plays, and inputHoldMs counts from the last", () => {
  const { game, server, say, nextAim } = start();
  for (let aim = 1; aim <= 2 * SECOND; aim++) {
    say(-10, aim);
    expect(nextAim()).toBe(aim);
  }
  expect(server.stats.lateInputs).toBe(2 * SECOND);
  game.step(SECOND / 2 - 1);
  expect([nextAim(), nextAim()]).toEqual([2 * SECOND, 0]);
});

test.each([
  ["after", false],
  ["before", true],
])("a late input is dropped if a newer one comes %s it, and that keeps its own tick", (_, isOvertaken) => {
  const { server, say, nextAim } = start();
  const messages = [() => say(-1, 5, server.tick - 2), () => say(2, 6)];
  for (const send of isOvertaken ? messages.toReversed() : messages) send();
  expect([nextAim(), nextAim()]).toEqual([0, 6]);
});
