import { describe, expect, test } from "vitest";
import { testPortOf } from "../../../runtime/client/tool-access.js";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { BASELINE, INPUT } from "../../../runtime/wire/messages/message-type.js";
import { baseline, hello, rawClient, rawServer, welcome } from "../../wire/peers.js";
import { SECOND, outcomeOf, settledDifferences } from "../../game.js";
import { addArena, addNoise, announceEveryTick, boardOf } from "../../scenes/hostile.js";
import { worstStaleness } from "../../game.js";
import { type Game, type Seat, startGame } from "../../scenes/hostile.js";

/** Steps, and returns the most that each queue between the server and a client held. */
function peaks(game: Game, { client, player }: Seat, ticks: number) {
  const { parts, connection } = serverToolsOf(game.server).sessions.byId.get(player.id)!;
  const peak = { unsentBytes: 0, events: 0, states: 0 };
  for (let i = 0; i < ticks; i++) {
    game.step();
    peak.unsentBytes = Math.max(peak.unsentBytes, connection!["link"].bufferedBytes);
    peak.events = Math.max(
      peak.events,
      parts.sender.feed.queue.packs.reduce((sum, { count }) => sum + count, 0),
    );
    peak.states = Math.max(peak.states, client.stats.bufferDepth);
  }
  return peak;
}

describe("a slow link", () => {
  test("makes the server skip states and not queue them, and no RPC is lost", () => {
    const game = startGame({ limits: { maxBufferedBytes: 8000 } });
    addNoise(game, 500);
    const seat = game.join({ bytesPerSecond: 20_000 });
    const { sent, stop } = announceEveryTick(game);
    expect(peaks(game, seat, 20 * SECOND).unsentBytes).toBeLessThan(8000 + 2500);
    expect(game.server.stats.skippedStates).toBeGreaterThan(10 * SECOND);
    expect(worstStaleness(game, seat.client, 5 * SECOND)).toBeLessThan(2 * SECOND);
    stop();
    game.settle();
    expect(boardOf(seat.client).heard).toEqual(sent);
    expect(seat.seen.baselines).toBe(0);
  });

  test("that takes seven seconds over the baseline is not sent another", () => {
    const game = startGame({ limits: { maxBufferedBytes: 2000 } });
    addNoise(game, 3000, 50);
    const seat = game.join({ bytesPerSecond: 2200 });
    game.step(60 * SECOND);
    expect(seat.seen).toMatchObject({ baselines: 0, statuses: [] });
    expect(settledDifferences(game, seat.client)).toEqual([]);
  });

  test("towards the server makes the client refuse requests and hold back inputs", async () => {
    const { client, link, play } = rawServer();
    link.say(welcome(), baseline(1));
    link.bufferedBytes = 1024 * 1024 + 1;
    link.received.length = 0;
    play(1000);
    await expect(boardOf(client).post(1)).rejects.toThrow("the link is backed up");
    expect(link.received).toEqual([]);
    link.bufferedBytes--;
    play(200);
    expect(link.ofType(INPUT)).not.toEqual([]);
  });

  test("that stalls for eight seconds brings one baseline, with every RPC", () => {
    const game = startGame();
    const { client, link, seen } = game.join({ latencyMs: 30 });
    const { sent, stop } = announceEveryTick(game);
    game.step(SECOND);
    link.configure({ loss: 1 });
    game.step(8 * SECOND);
    link.configure({ loss: 0 });
    stop();
    expect(settledDifferences(game, client)).toEqual([]);
    expect(boardOf(client).heard).toEqual(sent);
    expect(seen).toMatchObject({ resyncs: [false], statuses: [] });
  });
});

describe.each(["stream", "datagram"] as const)("a hidden tab on a %s link", (kind) => {
  test("stays connected for two minutes with bounded queues, and resumes cleanly", () => {
    const game = startGame();
    addArena(game, 20);
    const seat = game.join({ kind, latencyMs: 40, loss: 0.02 });
    const { sent, stop } = announceEveryTick(game);
    const { rows } = testPortOf(seat.client).entities.store;
    seat.hidden = true;
    game.step(20 * SECOND);
    const words = rows.words.length;
    const { events, states } = peaks(game, seat, 100 * SECOND);
    expect(events).toBeLessThan(SECOND);
    expect(states).toBeLessThan(2 * SECOND);
    expect(rows.words.length).toBe(words);
    seat.hidden = false;
    game.step(12 * SECOND);
    expect(worstStaleness(game, seat.client, SECOND)).toBeLessThan(SECOND / 2);
    stop();
    expect(settledDifferences(game, seat.client)).toEqual([]);
    expect(boardOf(seat.client).heard).toEqual(sent);
    expect(seat.seen).toMatchObject({ baselines: 0, statuses: [] });
  });

  test("stays connected through a stall", () => {
    const game = startGame();
    const seat = game.join({ kind, latencyMs: 40 });
    seat.hidden = true;
    game.step(SECOND);
    seat.link.configure({ loss: 1 });
    game.step(8 * SECOND);
    seat.link.configure({ loss: 0 });
    game.step(60 * SECOND);
    expect(seat.seen).toMatchObject({ baselines: 1, statuses: [] });
  });

  test("gets its player back when its link drops", () => {
    const game = startGame();
    const seat = game.join({ kind, latencyMs: 40 });
    seat.hidden = true;
    game.step(5 * SECOND);
    seat.link.cut();
    game.step(60 * SECOND);
    expect(seat.seen.statuses).toEqual(["reconnecting: lost", "connected"]);
  });
});

test("when one client goes silent after its baseline, the others notice nothing", () => {
  const bytesToBystander = (withSilentClient: boolean) => {
    const game = startGame();
    addArena(game, 50);
    const { client, link } = game.join();
    const silent = withSilentClient ? rawClient(game).say(hello()) : game.join() && null;
    game.step(SECOND - game.server.tick);
    const before = link.bytesToClient;
    expect(worstStaleness(game, client, 13 * SECOND)).toBeLessThanOrEqual(2);
    if (silent) expect(silent.ofType(BASELINE)).toHaveLength(1);
    return link.bytesToClient - before;
  };
  expect(bytesToBystander(true)).toBe(bytesToBystander(false));
});

test("past the backlog limit a player gets a baseline, pending replies reject, and the game is told", async () => {
  const game = startGame({ limits: { maxBacklogBytes: 2000 } });
  const seat = game.join({ latencyMs: 30 });
  const { client, link, seen } = seat;
  const reply = outcomeOf(boardOf(client).wait());
  game.step(5);
  link.configure({ loss: 1 });
  const { sent, stop } = announceEveryTick(game, "x".repeat(100));
  expect(peaks(game, seat, 3 * SECOND).events).toBeLessThan(20);
  link.configure({ loss: 0 });
  expect(await game.until(reply)).toBe("lost");
  game.step(SECOND);
  stop();
  expect(settledDifferences(game, client)).toEqual([]);
  expect(seen).toMatchObject({ resyncs: [true], statuses: [] });
  const { heard } = boardOf(client);
  expect(heard.length).toBeLessThan(sent.length);
  expect(heard).toEqual(sent.filter((serial) => heard.includes(serial)));
  expect(heard.at(-1)).toBe(sent.at(-1));
});
