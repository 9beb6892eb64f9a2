import { expect, test } from "vitest";
import { BASELINE } from "../../../runtime/wire/messages/message-type.js";
import { Board, Noise, Pilot } from "../../fixtures/hostile/schema/index.js";
import { ack, hello, rawClient, request } from "../../wire/peers.js";
import { aimAt, idleAt } from "../../wire/raw-inputs.js";
import { SECOND, collectGarbage } from "../../game.js";
import { type Game, addNoise, boardOf, startGame } from "../../scenes/hostile.js";

function rawPlayer(game: Game) {
  const link = rawClient(game).say(hello());
  game.step();
  return link.say(ack(game.server.tick));
}

function post(game: Game, serial: number) {
  return request(game.board.id, "Board", "post", (out) => out.writeBits(serial, 32));
}

function heapBytes() {
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

test("a client that repeats an old ack holds less than twice the backlog limit in real memory", () => {
  const maxBacklogBytes = 1_000_000;
  const game = startGame({ limits: { maxBacklogBytes } });
  const link = rawPlayer(game);
  const churn = (ticks: number, acked: () => number) => {
    for (let tick = 0; tick < ticks; tick++) {
      const bullets = Array.from({ length: 100 }, () => game.server.spawn(Noise));
      game.step();
      for (const bullet of bullets) bullet.destroy();
      link.say(ack(acked())).received.length = 0;
    }
  };
  churn(5 * SECOND, () => game.server.tick);
  const [before, stuckAt] = [heapBytes(), game.server.tick];
  churn(25 * SECOND, () => stuckAt);
  expect(heapBytes() - before).toBeLessThan(2 * maxBacklogBytes);
  expect(link.isOpen).toBe(true);
});

test("RPCs that wait for an absent player's baseline keep no destroyed entity in memory", () => {
  const game = startGame({ limits: { maxBacklogBytes: 100_000 } });
  const link = rawClient(game).say(hello());
  link.receiver.closed({ code: "lost", message: "" });
  game.step();
  const before = heapBytes();
  for (let i = 0; i < 100; i++) {
    const board = game.server.spawn(Board);
    Object.assign(board, { ballast: new Uint8Array(100_000) }).announce(i, "");
    game.step();
    board.destroy();
  }
  game.step(2);
  expect(heapBytes() - before).toBeLessThan(2_000_000);
  expect(game.server.players.length).toBe(1);
});

test("inputs for other players' controllers do not pile up in memory", () => {
  const game = startGame();
  const ids = Array.from({ length: 2000 }, () => game.server.spawnController(Pilot, null).id);
  const link = rawPlayer(game);
  game.step(5);
  const before = heapBytes();
  for (let i = 0; i < 2 * SECOND; i++) {
    const { tick } = game.server;
    const first = 250 * (i % 8);
    link.say(aimAt(tick + 1, ids.slice(first, first + 250), 0, tick), idleAt(tick + 2), idleAt(tick + 130));
    game.step();
  }
  expect(heapBytes() - before).toBeLessThan(3_000_000);
  expect(link.isOpen).toBe(true);
});

test("a client that acknowledges nothing new is cut off after maxLagMs and twice timeoutMs", () => {
  const game = startGame({ limits: { maxLagMs: 1000, timeoutMs: 2000 } });
  const link = rawPlayer(game);
  let ticks = 0;
  for (; link.isOpen && ticks < 60 * SECOND; ticks++, game.step()) link.say(ack(1));
  expect(ticks).toBe(5 * SECOND + 2);
  expect(link.reason).toMatchObject({ code: "timeout", message: expect.stringContaining("no new state") });
});

test("a tick runs 100 of a player's requests, the rest wait in order, and other players do not wait", () => {
  const game = startGame();
  const [greedy, modest] = [rawPlayer(game), rawPlayer(game)];
  const serials = Array.from({ length: 250 }, (_, i) => i);
  greedy.say(...serials.map((serial) => post(game, serial)));
  modest.say(post(game, 999));
  const ticks = [1, 2, 3, 4].map(() => (game.step(), game.board.heard.splice(0)));
  expect(ticks).toEqual([[...serials.slice(0, 100), 999], serials.slice(100, 200), serials.slice(200), []]);
});

test("large requests wait too, once a tick has had its share of maxBytesPerSecond", () => {
  const game = startGame();
  const link = rawPlayer(game);
  const padded = (serial: number) => Uint8Array.from({ ...post(game, serial), length: 20_000 });
  link.say(...[1, 2, 3, 4, 5].map(padded));
  expect([1, 2, 3].map(() => (game.step(), game.board.heard.splice(0)))).toEqual([[1, 2], [3, 4], [5]]);
});

test("all requests that came before a goodbye run, however many ticks that takes", () => {
  const game = startGame();
  const { client } = game.join();
  for (let serial = 0; serial < 300; serial++)
    boardOf(client)
      .post(serial)
      .catch(() => {});
  client.close();
  game.step(SECOND);
  expect([game.board.heard.length, game.leaves.get(1)?.code]).toEqual([300, "closed"]);
});

test.each([
  [1250, true],
  [6001, false],
])("after 5 s of silence, %i requests at once are allowed: %s", (count, isAllowed) => {
  const game = startGame();
  const link = rawPlayer(game);
  game.step(5 * SECOND);
  link.say(...Array.from({ length: count + 1 }, (_, serial) => post(game, serial)));
  expect(link.isOpen).toBe(isAllowed);
});

test.each([
  ["as much as it may send in that time", 37, undefined],
  ["faster than its requests run", 65, expect.stringContaining("maxBytesPerSecond")],
])("a client that is silent again and again, and then sends %s", (_, count, message) => {
  const game = startGame({ limits: { timeoutMs: 2000 } });
  const link = rawPlayer(game);
  const large = new Uint8Array(35_000);
  large.set(post(game, 1));
  const opened = [1, 2, 3, 4, 5].map(() => {
    game.step(38);
    return link.say(ack(game.server.tick), ...Array.from({ length: count }, () => large)).isOpen;
  });
  expect([opened[1], link.reason?.message]).toEqual([true, message]);
});

test("settle() waits for requests that take several ticks", () => {
  const game = startGame();
  const { client } = game.join();
  for (let serial = 0; serial < 990; serial++) void boardOf(client).post(serial);
  game.settle();
  expect(game.board.heard.length).toBe(990);
});

test("300 joins at once get their baselines over several states, within 2 s, and lose no RPC", () => {
  const game = startGame();
  addNoise(game, 2000, 0);
  const links = Array.from({ length: 300 }, () => rawClient(game).say(hello()));
  game.server.on("join", (player) => game.server.sendTo(player, () => game.board.announce(7, "Welcome")));
  const served = () => links.filter((link) => link.ofType(BASELINE).length > 0).length;
  game.step();
  expect(served()).toBeGreaterThan(0);
  expect(served()).toBeLessThan(25);
  const { client } = game.join();
  expect([served(), game.server.tick < 2 * SECOND, boardOf(client).heard]).toEqual([300, true, [7]]);
});
