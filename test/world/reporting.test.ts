import { afterEach, expect, test, vi } from "vitest";
import type { GameError } from "netgen";
import { Reporter } from "../../runtime/world/reporter.js";
import { Hero, Item } from "../fixtures/identity/schema/index.js";
import { fail } from "../game.js";
import { startGame } from "../scenes/identity.js";

function startWithErrors(options?: Parameters<typeof startGame>[0]) {
  const started = startGame(options);
  const errors: GameError[] = [];
  started.server.on("error", (error) => errors.push(error));
  return { ...started, errors };
}

afterEach(() => void vi.restoreAllMocks());

test("the error of a join or a leave listener names the player, also if it is async", async () => {
  const { game, server, errors } = startWithErrors();
  const joined: unknown[] = [];
  server.on("join", (player) => (joined.push(player), fail()));
  server.on("leave", async () => fail());
  expect(() => game.connect()).toThrow("could not admit the player");
  await Promise.resolve();
  expect(joined).toHaveLength(1);
  expect(errors.map((error) => error.player === joined[0])).toEqual([true, true]);
});

test("the error of code that ran for no player names none", () => {
  const { server, errors } = startWithErrors();
  server.onSpawn(Item, fail);
  expect(errors.map((error) => error.player)).toEqual([null]);
});

test("an error listener that causes an error each time comes to an end", () => {
  const { game, server, errors } = startWithErrors();
  server.on("error", () => server.spawn(Item));
  server.onSpawn(Item, fail);
  expect(errors.length).toBe(8);
  // The test game throws the error that no listener was given.
  expect(() => game.step()).toThrow("boom");
});

test("reporting never throws, whatever was thrown and whoever takes it", () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const reporter = new Reporter([], { tick: 0 });
  reporter.unheard = fail;
  for (const cause of [Object.create(null), Object.assign(new Error(), { message: Symbol() })]) {
    reporter.report("A test", null, cause);
  }
  expect(logged).toHaveBeenCalledTimes(2);
});

test("locals with no prototype run, and a hook's getter that throws is reported", () => {
  const { game, server, errors } = startWithErrors();
  const update = vi.fn();
  server.addLocal(Object.defineProperty(Object.create(null), "update", { get: fail }));
  server.addLocal(Object.assign(Object.create(null), { update }));
  game.step(2);
  expect([errors.length, update.mock.calls.length]).toEqual([2, 2]);
});

test("a constructor that throws leaves no entity, and the game goes on", () => {
  let isBroken = false;
  class FragileHero extends Hero {
    readonly part = isBroken && fail();
  }
  const { game, server, client } = startGame({ classes: [FragileHero] });
  isBroken = true;
  expect(() => server.spawn(Hero)).toThrow("boom");
  server.spawn(Item);
  game.settle();
  expect([client.entities(Hero).length, client.entities(Item).length]).toEqual([1, 2]);
});

test("when one entity cannot be put back after a rewind, the others are, and later rewinds work", () => {
  const { game, server, player, item, errors } = startWithErrors();
  const second = server.spawn(Item);
  game.step(30);
  second.weight = 9;
  const weightInRewind = (action = () => {}) => server.withLagCompensation(player, () => (action(), second.weight));
  const breakItem = () => void Object.defineProperty(item, "weight", { get: () => 0, set: fail });
  expect([weightInRewind(breakItem), second.weight]).toEqual([0, 9]);
  expect(errors.map((error) => error.entity === item)).toEqual([true]);
  item.destroy();
  expect([weightInRewind(), second.weight]).toEqual([0, 9]);
});
