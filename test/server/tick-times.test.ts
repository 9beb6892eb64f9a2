import type { SlowTick, TickTiming } from "netgen";
import { expect, test } from "vitest";
import { Actor, Bot, Driver, Journal } from "../fixtures/model/schema/index.js";
import { errorsOf, fail } from "../game.js";
import { startTimedGame } from "../scenes/timed.js";

function start(options?: Parameters<typeof startTimedGame>[0]) {
  const game = startTimedGame(options);
  const ticks: TickTiming[] = [];
  const slow: SlowTick[] = [];
  game.server.on("tick", (timing) => ticks.push(timing));
  game.server.on("slowTick", (timing) => slow.push(timing));
  const spawnActor = (name: string) => game.server.spawn(Actor, (actor) => (actor.name = name));
  return { ...game, ticks, slow, spawnActor };
}

test("tick gives the time of each step", () => {
  const { server, ticks, spend, slowDown, spawnActor, join } = start();
  const ada = spawnActor("ada");
  let linkMs = 0;
  const client = join({ onSend: () => spend(linkMs), onFlush: () => spend(2 * linkMs) });
  (client.entity(ada.id) as Actor).poke("once");
  client.update();
  spawnActor("bob");
  server.addLocal({ update: () => spend(1) });
  slowDown("ada poked once", 2);
  slowDown("ada update", 4);
  slowDown("bob late constructed", 8);
  linkMs = 5;
  server.step();
  // The flush sends the receipt for the request, and then flushes the link.
  expect(ticks.at(-1)).toEqual({
    tick: 2,
    durationMs: 35,
    steps: { locals: 1, requests: 2, inputs: 0, updates: 4, bookkeeping: 8, routing: 0, states: 5, flush: 15 },
  });
});

test("a tick that sends no state is timed too, and time between ticks belongs to none", () => {
  const { server, ticks, spend } = start({ sendEvery: 2 });
  server.addLocal({ update: () => spend(3) });
  for (let i = 0; i < 3; i++) {
    server.step();
    spend(100);
  }
  expect(ticks.map(({ tick, durationMs }) => `${tick}: ${durationMs}`)).toEqual(["1: 3", "2: 3", "3: 3"]);
});

test("a tick is slow once it takes longer than the time between two ticks", () => {
  const { server, slow, slowDown, spawnActor } = start();
  spawnActor("ada");
  for (const ms of [49, 50, 51, 0]) {
    slowDown("ada update", ms);
    server.step();
  }
  expect(slow).toMatchObject([{ tick: 3, durationMs: 51, causes: [{ name: "Actor", durationMs: 51 }] }]);
});

test("the first slow tick names its classes and locals, slowest first", () => {
  const { server, slow, spend, slowDown, spawnActor } = start();
  class Physics {
    update = () => spend(30);
    lateUpdate = () => spend(1);
  }
  server.addLocal(new Physics());
  server.spawnController(Driver, null, spawnActor("ada"));
  spawnActor("bob");
  slowDown("driver decides 0", 7);
  slowDown("ada update", 20);
  slowDown("bob update", 15);
  server.step();
  expect(slow[0]!.causes).toEqual([
    { name: "Actor", durationMs: 35 },
    { name: "Physics.update()", durationMs: 30 },
    { name: "Driver", durationMs: 7 },
    { name: "Physics.lateUpdate()", durationMs: 1 },
  ]);
});

test("a request counts for its entity's class, and a slow link for no class", () => {
  const { server, slow, spend, slowDown, spawnActor, join } = start();
  const ada = spawnActor("ada");
  let flushMs = 0;
  const client = join({ onFlush: () => spend(flushMs) });
  (client.entity(ada.id) as Actor).poke("hard");
  client.update();
  slowDown("ada poked hard", 20);
  flushMs = 60;
  server.step();
  expect(slow).toMatchObject([{ durationMs: 80, causes: [{ name: "Actor", durationMs: 20 }] }]);
});

test("a hook that runs inside other code counts for its own class, even if it throws", () => {
  const { server, slow, spend, spawnActor } = start();
  const errors = errorsOf(server);
  const journal = server.local(Journal);
  server.spawnController(Bot, null);
  server.spawnController(Driver, null);
  journal.when("driver decides 0", () => (spend(5), spawnActor("ada"), spend(6)));
  journal.when("ada constructed", () => (spend(60), fail()));
  server.step();
  expect(errors).toHaveLength(1);
  expect(slow[0]!.causes).toEqual([
    { name: "Actor", durationMs: 60 },
    { name: "Driver", durationMs: 11 },
  ]);
});

test("the clock is read for steps only with a listener, and for classes only with one for slow ticks", () => {
  const { server, clock } = startTimedGame();
  for (let i = 0; i < 100; i++) server.spawnController(Driver, null, server.spawn(Actor));
  const readingsInATick = () => {
    clock.readings = 0;
    server.step();
    return clock.readings;
  };
  readingsInATick();
  const untimed = readingsInATick();
  expect(untimed).toBeLessThan(4);
  const stops = [server.on("tick", () => {})];
  expect(readingsInATick()).toBeLessThan(20);
  stops.push(server.on("slowTick", () => {}));
  expect(readingsInATick()).toBeGreaterThan(200);
  for (const stop of stops) stop();
  expect(readingsInATick()).toBe(untimed);
});

test("a listener that throws or steps is reported, and the ticks go on", () => {
  const { server } = startTimedGame();
  const errors = errorsOf(server);
  server.on("tick", () => server.step());
  server.step();
  server.step();
  expect(server.tick).toBe(2);
  expect(errors[0]!.message).toMatch(/"tick" listener.*inside a tick/);
});
