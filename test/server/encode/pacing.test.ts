import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { Pipe } from "../../../runtime/testing/pipe.js";
import { Noise } from "../../fixtures/hostile/schema/index.js";
import { SECOND, settledDifferences } from "../../game.js";
import { addNoise, announceEveryTick, boardOf } from "../../scenes/hostile.js";
import { worstStaleness } from "../../game.js";
import { type Game, type Seat, startGame } from "../../scenes/hostile.js";

const KINDS = ["stream", "datagram"] as const;

/** Each state takes about 1,600 bytes, so all of them take 48 kB a second. */
function startBusyGame(options: Parameters<typeof startGame>[0] = {}) {
  const game = startGame(options);
  addNoise(game, 400);
  return game;
}

/** Joins behind a bottleneck, and plays until the first queue has gone. */
function joinSlowly(game: Game, conditions: Parameters<Game["join"]>[0] = {}): Seat {
  const seat = game.join({ latencyMs: 50, bottleneckBytesPerSecond: 20_000, ...conditions });
  game.step(6 * SECOND);
  return seat;
}

describe.each(KINDS)("behind a bottleneck, a %s link", (kind) => {
  test("stays fresh on fewer states, which are not counted as lost, and misses no RPC", () => {
    const game = startBusyGame();
    const { client, player, link, seen } = joinSlowly(game, { kind });
    const { sent, stop } = announceEveryTick(game);
    const before = link.bytesToClient;
    expect(worstStaleness(game, client, 15 * SECOND)).toBeLessThan(0.7 * SECOND);
    expect(link.bytesToClient - before).toBeGreaterThan(0.7 * 15 * 20_000);
    for (const { statesPerSecond, loss } of [client.stats, player.stats]) {
      expect(statesPerSecond).toBeGreaterThan(7);
      expect(statesPerSecond).toBeLessThan(15);
      expect(loss).toBe(0);
    }
    stop();
    expect(settledDifferences(game, client)).toEqual([]);
    expect(boardOf(client).heard).toEqual(sent);
    expect(seen).toMatchObject({ baselines: 0, statuses: [] });
  });

  test.each([20_000, 44_000])("that has long been calm is paced when it narrows to %i bytes a second", (rate) => {
    const game = startBusyGame();
    const { client, link, seen } = game.join({ kind, latencyMs: 50 });
    game.step(15 * SECOND);
    expect(game.server.stats.skippedStates).toBe(0);
    link.configure({ bottleneckBytesPerSecond: rate });
    // What was sent before the acks showed a queue must drain first.
    expect(worstStaleness(game, client, 6 * SECOND)).toBeLessThan(2 * SECOND);
    expect(worstStaleness(game, client, 10 * SECOND)).toBeLessThan(0.7 * SECOND);
    expect(seen).toMatchObject({ baselines: 0, statuses: [] });
  });

  test("gets every state again when the bottleneck has gone", () => {
    const game = startBusyGame();
    const { client, link } = joinSlowly(game, { kind, bottleneckBytesPerSecond: 12_000 });
    link.configure({ bottleneckBytesPerSecond: Infinity });
    game.step(12 * SECOND);
    const { skippedStates } = game.server.stats;
    expect(worstStaleness(game, client, 3 * SECOND)).toBeLessThan(SECOND / 4);
    expect(game.server.stats.skippedStates).toBe(skippedStates);
  });

  test("needs no baseline while its tab is hidden", () => {
    const game = startBusyGame();
    const seat = joinSlowly(game, { kind });
    seat.hidden = true;
    expect(worstStaleness(game, seat.client, 10 * SECOND)).toBeLessThan(2 * SECOND);
    expect(seat.seen).toMatchObject({ baselines: 0, statuses: [] });
  });
});

test("playback keeps moving between the states of a paced link", () => {
  const game = startBusyGame();
  const { client } = joinSlowly(game, { bottleneckBytesPerSecond: 16_500 });
  let starved = 0;
  for (let i = 0; i < 10 * SECOND; i++) {
    game.step();
    if (client.stats.bufferMs === 0) starved++;
  }
  expect(client.stats.statesPerSecond).toBeLessThan(12);
  expect(starved).toBeLessThan(0.1 * 10 * SECOND);
});

test("a bottleneck that drops what it cannot queue is paced too", () => {
  const game = startBusyGame();
  const { client, seen } = joinSlowly(game, { kind: "datagram", bottleneckQueueBytes: 4000 });
  expect(worstStaleness(game, client, 10 * SECOND)).toBeLessThan(SECOND);
  expect(seen.baselines).toBe(0);
});

test("when a lossy data channel stalls, states go on without a wait on the stream", () => {
  const game = startBusyGame();
  const { client, link } = game.join({ kind: "datagram", latencyMs: 100, loss: 0.05 });
  game.step(3 * SECOND);
  link.configure({ loss: 0 });
  game.step(SECOND);
  const stall = vi.spyOn(Pipe.prototype, "sendDatagram").mockImplementation(() => {});
  const onStream: number[] = [];
  link.on("toClient", () => onStream.push(game.server.tick));
  game.step(SECOND / 2);
  stall.mockRestore();
  const [first = 0] = onStream;
  expect(onStream).toEqual([first, first + 1, first + 2]);
  game.step(SECOND);
  expect(worstStaleness(game, client, SECOND)).toBeLessThan(SECOND / 3);
});

test("a link that is down to one state a second keeps its base when states are lost", () => {
  const game = startGame({ sendEvery: 15 });
  addNoise(game, 400);
  const { client, seen } = game.join({ kind: "datagram", latencyMs: 50, bottleneckBytesPerSecond: 2800, loss: 0.1 });
  game.step(40 * SECOND);
  expect(seen).toMatchObject({ baselines: 0, statuses: [] });
  expect(settledDifferences(game, client)).toEqual([]);
});

test("the client tells lost states from skipped ones", () => {
  const game = startBusyGame();
  const { client } = joinSlowly(game, { kind: "datagram", loss: 0.05 });
  game.step(20 * SECOND);
  // A state is two datagrams, so about one in ten is lost, while two in three are skipped.
  expect(client.stats.loss).toBeGreaterThan(0.03);
  expect(client.stats.loss).toBeLessThan(0.2);
});

test("settle() brings links with different rates to the same state", () => {
  const game = startBusyGame();
  const seats = [7000, 12_000, 20_000].map((rate) => game.join({ bottleneckBytesPerSecond: rate }));
  game.step(20 * SECOND);
  game.settle();
  for (const { client } of seats) expect(game.differences(client)).toEqual([]);
});

test("client.stats gives the time since the last state", () => {
  const game = startGame();
  addNoise(game, 1);
  const { client, link } = game.join();
  game.step(2 * SECOND);
  expect(client.stats.sinceStateMs).toBe(0);
  expect(client.stats.statesPerSecond).toBeCloseTo(30);
  link.configure({ loss: 1 });
  game.step(3 * SECOND);
  expect(client.stats.sinceStateMs).toBeCloseTo(3000);
  expect(client.stats.statesPerSecond).toBe(0);
});

describe.each(KINDS)("a %s link with room for every state is never slowed", (kind) => {
  test("by delay, jitter, few frames or a hidden tab", () => {
    const game = startBusyGame();
    const links = [{ latencyMs: 450 }, { jitterMs: 50 }, { frameRate: 3 }, { frameRate: 11, jitterMs: 20 }];
    for (const conditions of links) game.join({ kind, latencyMs: 50, ...conditions });
    game.join({ kind, latencyMs: 50, bottleneckBytesPerSecond: 70_000 });
    game.join({ kind, latencyMs: 50 }).hidden = true;
    game.step(15 * SECOND);
    expect(game.server.stats.skippedStates).toBe(0);
  });

  test("by a change of route", () => {
    const game = startBusyGame();
    const seats = [0, 20].map((jitterMs) => game.join({ kind, latencyMs: 50, jitterMs }));
    for (const latencyMs of [50, 130, 200, 450, 30]) {
      for (const { link } of seats) link.configure({ latencyMs });
      game.step(4 * SECOND);
    }
    expect(game.server.stats.skippedStates).toBe(0);
  });

  test.each([0, 15])("by a pause of the server, which then makes up %i ticks", (madeUp) => {
    const game = startBusyGame();
    game.join({ kind, latencyMs: 100 });
    for (let pauses = 0; pauses < 3; pauses++) {
      game.step(2 * SECOND);
      game.server.step = () => {};
      game.step(2 * SECOND);
      Reflect.deleteProperty(game.server, "step");
      for (let i = 0; i < madeUp; i++) game.server.step();
    }
    game.step(2 * SECOND);
    expect(game.server.stats.skippedStates).toBe(0);
  });
});

test("in a crowd that shares bases, only the player behind a bottleneck gets fewer states", () => {
  const game = startGame();
  const crowd = Array.from({ length: 32 }, (_, i) => game.join({ kind: "datagram", latencyMs: 2 * i }));
  addNoise(game, 100);
  const slow = joinSlowly(game, { kind: "datagram", bottleneckBytesPerSecond: 7000 });
  expect(slow.player.stats.statesPerSecond).toBeLessThan(20);
  for (const { player } of crowd) expect(player.stats.statesPerSecond).toBeCloseTo(30);
  expect(settledDifferences(game, slow.client)).toEqual([]);
});

test.each([0, 0.05])(
  "on datagrams with a loss of %d, 20 kB of RPCs are sent once, in order with small ones",
  (loss) => {
    const game = startGame();
    const { client, link } = game.join({ kind: "datagram", latencyMs: 50, loss });
    game.step(SECOND);
    const before = link.bytesToClient;
    game.board.announce(0, "");
    game.step();
    for (let serial = 1; serial <= 5; serial++) game.board.announce(serial, "x".repeat(4000));
    game.step();
    game.board.announce(6, "");
    game.step(2 * SECOND);
    expect(boardOf(client).heard).toEqual([0, 1, 2, 3, 4, 5, 6]);
    expect(link.bytesToClient - before).toBeGreaterThan(20_000);
    expect(link.bytesToClient - before).toBeLessThan(21_000);
  },
);

test("the states that a paced link skips are not encoded", () => {
  const game = startBusyGame();
  const { server } = game;
  joinSlowly(game, { kind: "datagram", bottleneckBytesPerSecond: 12_000 });
  const noise = serverToolsOf(server).capture.common.replicas.find(({ entity }) => entity instanceof Noise)!;
  const writeDelta = vi.spyOn(noise.kind.type.codec, "writeDelta");
  onTestFinished(() => writeDelta.mockRestore());
  const skippedBefore = server.stats.skippedStates;
  game.step(3 * SECOND);
  const sent = 3 * SECOND - (server.stats.skippedStates - skippedBefore);
  expect(sent).toBeLessThan(SECOND);
  expect(writeDelta).toHaveBeenCalledTimes(400 * sent);
});
