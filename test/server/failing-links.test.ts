import { expect, test } from "vitest";
import type { GameError } from "netgen";
import { LAST_TICK } from "../../runtime/server/tick-clock.js";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { DELTA } from "../../runtime/wire/messages/message-type.js";
import { createServer } from "../fixtures/hostile/generated/index.js";
import { Hero, Noise, Shield, Unit } from "../fixtures/hostile/schema/index.js";
import { ack, hello, rawClient } from "../wire/peers.js";
import { SECOND, settledDifferences } from "../game.js";
import { addArena, startGame } from "../scenes/hostile.js";

function startWithBystander() {
  const game = startGame();
  const errors: GameError[] = [];
  game.server.on("error", (error) => errors.push(error));
  addArena(game, 5);
  const { client, player } = game.join();
  const carriesOn = () => {
    game.step(SECOND);
    expect([client.status, settledDifferences(game, client)]).toEqual(["connected", []]);
  };
  return { game, server: game.server, errors, client, player, carriesOn };
}

function fail(): never {
  throw new Error("broken");
}

test.each(["send", "flush", "bufferedBytes", "datagramBytes"])("a link whose %s throws is lost, alone", (member) => {
  const { game, server, carriesOn } = startWithBystander();
  const link = rawClient(game).say(hello());
  game.step();
  Object.defineProperty(link, member, member.endsWith("Bytes") ? { get: fail } : { value: fail });
  carriesOn();
  expect([link.isOpen, server.players[1]!.isConnected]).toEqual([false, false]);
});

test("a link whose close() throws in a tick is reported, and its player still leaves", () => {
  const { game, server, errors, carriesOn } = startWithBystander();
  rawClient(game).say(hello()).close = fail;
  game.everyTick(() => server.players[1]?.kick());
  carriesOn();
  expect([errors.map(({ message }) => message), game.leaves.get(2)?.code]).toEqual([
    [expect.stringContaining("close()")],
    "kicked",
  ]);
});

test("an interest point that throws is reported with its player, and the centre stays", () => {
  const { game, errors, client, player } = startWithBystander();
  const near = game.server.spawn(Unit, (unit) => Object.assign(unit, { x: 1000, y: 1000 }));
  const around = { x: 1000, y: 1000 };
  player.setInterest({ around, radius: 1 });
  Object.defineProperty(around, "x", { get: fail });
  game.step(SECOND);
  expect([errors[0]!.player, client.entities(Unit).map(({ id }) => id)]).toEqual([player, [near.id]]);
});

test("an error listener may destroy an entity whose syncable threw at its spawn", () => {
  const { server, client, carriesOn } = startWithBystander();
  server.on("error", (error) => error.entity?.destroy());
  const hero = server.spawn(Hero, (each) => each.prices.set("tea", 2));
  (hero.shield as Shield).onSyncRequested = fail;
  carriesOn();
  expect([hero.isDestroyed, client.entities(Hero).length]).toEqual([true, 1]);
});

test("a warning listener may spawn thousands while the world is captured", () => {
  const { game, server, client, carriesOn } = startWithBystander();
  const unit = server.spawn(Unit);
  carriesOn();
  server.on("warning", () => Array.from({ length: 3000 }, () => server.spawn(Noise)));
  Object.assign(unit, { x: 5000, score: 77 });
  expect(settledDifferences(game, client)).toEqual([expect.stringMatching(/x is 5000 on the server.* sent as 1000$/)]);
  unit.x = 1000;
  carriesOn();
  expect([client.entities(Noise).length, (client.entity(unit.id) as Unit).score]).toEqual([3000, 77]);
});

test("a link that a game writes gets buffers that hold its own message and nothing else", () => {
  const { game } = startWithBystander();
  const links = [rawClient(game).say(hello()), rawClient(game).say(hello())];
  for (let i = 0; i < 5; i++, game.step()) if (i > 0) for (const link of links) link.say(ack(game.server.tick));
  const deltas = links.flatMap((link) => link.ofType(DELTA));
  expect(new Set(deltas.map(({ buffer }) => buffer)).size).toBe(8);
  expect(deltas.map(({ buffer }) => buffer.byteLength)).toEqual(deltas.map(({ length }) => length));
});

test("a player can join shortly before the last tick, and the server then closes with an error", () => {
  const game = startGame();
  const errors: string[] = [];
  game.server.on("error", ({ message }) => errors.push(message));
  game.step();
  serverToolsOf(game.server).clock.tick = LAST_TICK - 3 * SECOND;
  addArena(game, 5);
  game.step();
  const { client } = game.join();
  expect(settledDifferences(game, client)).toEqual([]);
  game.step(4 * SECOND);
  expect(errors).toEqual([expect.stringContaining("at most 2147352576 ticks")]);
  expect([game.server.tick, client.disconnectReason?.code]).toEqual([LAST_TICK, "shutdown"]);
});

test("a clock that is set back by ten seconds does not stop the ticks", () => {
  let now = 50_000;
  const server = createServer({ tickRate: 10, clock: { now: () => now } });
  for (const ms of [0, 100, -10_000, 100, 100]) {
    now += ms;
    server.update();
  }
  expect(server.tick).toBe(3);
});

test("an error in a join listener says for whom it ran", () => {
  const { game, server, errors } = startWithBystander();
  server.on("join", fail);
  expect(() => game.join()).toThrow();
  expect(errors.map((error) => error.player?.id)).toEqual([2]);
});
