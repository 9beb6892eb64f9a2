import { type ConnectOptions, createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/taps/generated/index.js";
import { Aim, Tapper, Target } from "../fixtures/taps/schema/index.js";

/** A player on a round trip of 100 ms, at 60 ticks a second. */
function start(link: ConnectOptions = {}, limits = {}) {
  const game = createTestGame(protocol, { seed: 1, tickRate: 60, limits });
  const target = game.server.spawn(Target);
  const nextFrames: (() => void)[] = [];
  const connection = game.connect({ latencyMs: 50, frameRate: 144, ...link, onFrame: () => nextFrames.shift()?.() });
  const { client, player } = connection;
  const tapper = game.server.spawnController(Tapper, player);
  game.step(120);
  const own = client.controller(Tapper)!;
  const drawnX = () => client.view(client.entity(target.id) as Target).x;
  return { game, connection, client, tapper, own, input: own.pendingInput, nextFrames, drawnX };
}

test.each<ConnectOptions>([
  { kind: "stream", loss: 0.05 },
  { kind: "datagram", loss: 0.03, duplicates: 0.1 },
])("200 taps count once each, in order, and rewind to the frame seen, on a $kind with loss", (link) => {
  const { game, tapper, own, input, nextFrames, drawnX } = start(link);
  const seen: number[] = [];
  for (let i = 0; i < 200; i++) {
    nextFrames.push(() => ((input.say = `${i}`), seen.push(drawnX())));
    game.step(7);
  }
  game.step(120);
  const said = Array.from({ length: 200 }, (_, i) => `${i}`);
  expect(tapper.taps.map(({ say }) => say)).toEqual(said);
  expect(own.taps.map(({ say }) => say)).toEqual(said);
  expect(tapper.taps.filter(({ x }, i) => Math.abs(x! - seen[i]!) <= 0.01).length).toBeGreaterThanOrEqual(198);
});

test("a tap never overtakes one whose datagrams were all lost", () => {
  const { game, tapper, input, nextFrames } = start({ kind: "datagram", loss: 0.5 });
  const said = Array.from({ length: 200 }, (_, i) => `${i}`);
  for (const say of said) {
    nextFrames.push(() => (input.say = say));
    game.step(2);
  }
  game.step(240);
  expect(tapper.taps.map(({ say }) => say)).toEqual(said);
});

test.each([true, false])("taps on frames in a row each get a tick, with predicts = %s", (predicts) => {
  const { game, client, tapper, input, nextFrames } = start();
  client.predicts = predicts;
  for (let i = 0; i < 3; i++) nextFrames.push(() => (input.jump = true));
  game.step(60);
  expect(tapper.taps.map(({ tick }) => tick - tapper.taps[0]!.tick)).toEqual([0, 1, 2]);
  expect([input.jump, tapper.currentInput.jump]).toEqual([false, false]);
});

test.each([{}, { inputHoldMs: 500 }])("a tap counts once before a hitch, and in a hidden tab, with %o", (limits) => {
  const { game, connection, tapper, input } = start({}, limits);
  input.jump = true;
  game.step();
  connection.hidden = true;
  game.step(300);
  expect(tapper.taps).toHaveLength(1);
  input.jump = true;
  game.step(300);
  expect(tapper.taps).toHaveLength(2);
  connection.hidden = false;
  game.step(60);
  expect(tapper.taps).toHaveLength(2);
});

test("an array is taken once, and the other fields keep their unrounded values", () => {
  const { game, tapper, input } = start();
  input.move = 0.6;
  input.picks.push(3, 4);
  game.step(60);
  expect(tapper.taps.map(({ picks }) => picks)).toEqual([[3, 4]]);
  expect([input.picks, input.move, tapper.currentInput.move]).toEqual([[], 0.6, 0.5]);
});

test("a struct is taken once, whether it is changed in place or replaced", () => {
  const { game, tapper, own, input } = start({ kind: "datagram", loss: 0.1 });
  input.aim.up = 3;
  game.step(30);
  input.aim = Object.assign(new Aim(), { across: 0 });
  game.step(60);
  for (const { aims } of [tapper, own]) expect(aims.join(" ")).toBe("5,3 0,0");
  for (const { aim } of [input, tapper.currentInput]) expect(aim).toStrictEqual(new Aim());
});

test("each variant of a union is taken once, and so is the same value again", () => {
  const { game, tapper, own, input } = start({ kind: "datagram", loss: 0.1 });
  const go = { kind: "go", to: 4 } as const;
  const orders = [go, go, { kind: "buy", item: "rope" } as const];
  for (const order of orders) {
    input.order = Object.freeze(order);
    game.step(30);
  }
  for (const each of [tapper, own]) expect(each.orders).toEqual(orders);
  for (const { order } of [input, tapper.currentInput]) expect(order).toEqual({ kind: "wait" });
});

test("a rival repeats the held fields, and never a tap", () => {
  const { game, tapper, input } = start();
  const rival = game.connect({ latencyMs: 50 }).client;
  game.step(60);
  Object.assign(input, { move: 1, jump: true });
  game.step(60);
  const relayed = rival.entity(tapper.id) as Tapper;
  expect([tapper.taps.length, relayed.taps.length, relayed.currentInput.move]).toEqual([1, 0, 1]);
});

test("a tap that is made while the client reconnects counts once", () => {
  const { game, connection, client, tapper, input } = start();
  connection.link.cut();
  while (client.status === "connected") game.step();
  input.jump = true;
  game.step(300);
  expect([client.status, tapper.taps.length]).toEqual(["connected", 1]);
});

test("a tap on every tick stays within the limit on messages", () => {
  const { game, client, tapper, input } = start({ kind: "datagram", jitterMs: 30 });
  for (let i = 0; i < 600; i++) {
    input.jump = true;
    game.step();
  }
  game.step(60);
  expect([client.status, tapper.taps.length]).toEqual(["connected", 600]);
});

test("taps count once while the client's clock is set back", () => {
  const { game, connection, client, tapper, own, input } = start({ latencyMs: 900 });
  game.step(300);
  connection.link.configure({ latencyMs: 10 });
  let wentBack = false;
  const said = Array.from({ length: 100 }, (_, i) => `${i}`);
  for (const say of said) {
    input.say = say;
    for (let i = 0; i < 5; i++) {
      const before = client.tick;
      game.step();
      wentBack ||= client.tick < before;
    }
  }
  game.step(180);
  expect(wentBack).toBe(true);
  expect(tapper.taps.map(({ say }) => say)).toEqual(said);
  expect(own.taps.map(({ say }) => say)).toEqual(said);
});

test.each([
  [1500, 1],
  [2500, 0],
])("a tap that is held up for %i ms runs %i times", (latencyMs, count) => {
  const { game, connection, client, tapper, input } = start();
  connection.link.configure({ latencyMs });
  input.jump = true;
  game.step(3);
  connection.link.configure({ latencyMs: 50 });
  game.step(360);
  expect([client.status, tapper.taps.length]).toEqual(["connected", count]);
});
