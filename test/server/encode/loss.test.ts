import { expect, test } from "vitest";
import { testPortOf } from "../../../runtime/client/tool-access.js";
import { FRAGMENT, messageType } from "../../../runtime/wire/messages/message-type.js";
import { Hero, Pilot } from "../../fixtures/hostile/schema/index.js";
import { SECOND, settledDifferences } from "../../game.js";
import { addArena, addNoise, announceEveryTick, boardOf } from "../../scenes/hostile.js";
import { worstStaleness } from "../../game.js";
import { type Game, type Seat, startGame } from "../../scenes/hostile.js";

const LOSSY = { kind: "datagram", latencyMs: 50, jitterMs: 10, loss: 0.05 } as const;

/** Plays, and measures the share of states that the client kept, and the packets that a state needed. */
function measure(game: Game, { client, link }: Seat, ticks: number) {
  const queue = testPortOf(client).queue.states;
  const kept = new Set<number>();
  const packets: number[] = [];
  let staleness = 0;
  link.on("toClient", (bytes) => messageType(bytes) === FRAGMENT && packets.push(bytes[4]!));
  const first = game.server.tick + 1;
  for (let i = 0; i < ticks + SECOND; i++) {
    staleness = Math.max(staleness, worstStaleness(game, client, 1));
    for (const tick of [client.serverTick, ...queue.map((state) => state.tick)]) {
      if (tick >= first && tick < first + ticks) kept.add(tick);
    }
  }
  return { share: kept.size / ticks, staleness, fewestPackets: Math.min(...packets) };
}

test.each([25, 50, 150])("with a packet in 20 lost, arena applies 85 states in 100 (%i ms each way)", (latencyMs) => {
  const game = startGame({ seed: latencyMs });
  addArena(game, 1000);
  const seat = game.join({ ...LOSSY, latencyMs });
  expect(measure(game, seat, 30 * SECOND).share).toBeGreaterThanOrEqual(0.85);
  expect(seat.seen.baselines).toBe(0);
  expect(settledDifferences(game, seat.client)).toEqual([]);
});

test("at 5% loss, a world whose deltas need 20 packets is never a second stale and gets no further baseline", () => {
  const game = startGame();
  addNoise(game, 5400);
  const seat = game.join(LOSSY);
  const { staleness, fewestPackets } = measure(game, seat, 20 * SECOND);
  expect(fewestPackets).toBeGreaterThanOrEqual(20);
  expect(staleness).toBeLessThanOrEqual(SECOND);
  expect(seat.seen.baselines).toBe(0);
  expect(settledDifferences(game, seat.client)).toEqual([]);
});

test("when every datagram of a large state is needed and 40% are lost, the game goes on over the reliable channel", () => {
  const game = startGame();
  addNoise(game, 600);
  const { client, seen } = game.join({ ...LOSSY, loss: 0.4, datagramBytes: 100 });
  expect(worstStaleness(game, client, 20 * SECOND)).toBeLessThan(3 * SECOND);
  expect(seen).toMatchObject({ baselines: 0, statuses: [] });
});

test("a state of more than 128 packets goes on the reliable channel", () => {
  const game = startGame();
  addNoise(game, 1000);
  const { client, seen } = game.join({ kind: "datagram", datagramBytes: 30 });
  game.step(SECOND);
  expect(seen.deltas).toBe(SECOND);
  expect(settledDifferences(game, client)).toEqual([]);
});

test("under loss, duplication and reordering, each RPC runs once and in order", () => {
  const game = startGame();
  const { client } = game.join({ ...LOSSY, loss: 0.3, duplicates: 0.3, jitterMs: 50 });
  const { sent, stop } = announceEveryTick(game, "x".repeat(400));
  game.step(20 * SECOND);
  stop();
  game.settle();
  expect(boardOf(client).heard).toEqual(sent);
});

test.each([1, 2, 3])("a link that changes between stream and datagrams loses nothing (seed %i)", (seed) => {
  const game = startGame({ seed });
  addArena(game, 100);
  const { client, link, seen } = game.join({ ...LOSSY, jitterMs: 45, duplicates: 0.1, datagramBytes: 100 });
  const { sent, stop } = announceEveryTick(game);
  client.controller(Pilot)!.pendingInput.moveX = 1;
  for (let i = 0; i < 60; i++) {
    const kind = i % 2 ? "datagram" : "stream";
    link.configure({ kind });
    game.step(1 + Math.floor(game.roll() * 20));
    expect(client.stats.transport).toBe(kind);
  }
  stop();
  expect(settledDifferences(game, client)).toEqual([]);
  expect(boardOf(client).heard).toEqual(sent);
  expect([...game.server.entities(Hero)][0]!.x).toBeGreaterThan(50);
  expect(seen).toMatchObject({ baselines: 0, statuses: [] });
});
