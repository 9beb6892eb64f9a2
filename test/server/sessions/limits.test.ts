import { describe, expect, test } from "vitest";
import { VirtualClock } from "../../../runtime/testing/virtual-clock.js";
import { TELEPORT } from "../../../runtime/wire/messages/events.js";
import { BASELINE, DELTA } from "../../../runtime/wire/messages/message-type.js";
import { createServer } from "../../fixtures/hostile/generated/index.js";
import { Noise } from "../../fixtures/hostile/schema/index.js";
import { ack, baseline, delta, event, hello, input, rawClient, rawServer, request, welcome } from "../../wire/peers.js";
import { SECOND, outcomeOf, settledDifferences } from "../../game.js";
import { boardOf, startGame } from "../../scenes/hostile.js";

type Limits = NonNullable<NonNullable<Parameters<typeof startGame>[0]>["limits"]>;

/** `isPassed` uses `amount` of what the limit bounds, and says whether the limit took effect. */
function boundary(name: string, limit: number, isPassed: (amount: number) => boolean | Promise<boolean>) {
  test(`${name} allows ${limit - 1} and ${limit}, and not ${limit + 1}`, async () => {
    const results = [await isPassed(limit - 1), await isPassed(limit), await isPassed(limit + 1)];
    expect(results).toEqual([false, false, true]);
  });
}

function times<T>(count: number, make: (index: number) => T) {
  return Array.from({ length: count }, (_, index) => make(index));
}

function names(reason: { code: string; message: string } | null | undefined, limit: string, code = "limit") {
  if (reason) expect(reason).toMatchObject({ code, message: expect.stringContaining(`limits.${limit}`) });
  return Boolean(reason);
}

/** A player who has acknowledged their baseline, a second into the game. */
function rawPlayer(limits: Limits) {
  const game = startGame({ limits });
  const link = rawClient(game).say(hello());
  game.step();
  link.say(ack(1));
  game.step(SECOND);
  return { game, link, tick: game.server.tick };
}

function padded(bytes: Uint8Array, length: number) {
  return Uint8Array.from({ length }, (_, i) => bytes[i] ?? 0);
}

describe("on the server", () => {
  test("the defaults are above what real games bring", () => {
    const { maxPlayers, maxEntities } = createServer().limits;
    expect(maxPlayers).toBeGreaterThanOrEqual(1000);
    expect(maxEntities).toBeGreaterThanOrEqual(1_000_000);
  });

  test("a misspelt or negative limit is an error", () => {
    expect(() => createServer({ limits: { maxPlayer: 1 } as Limits })).toThrow("limits.maxPlayer is not a setting");
    expect(() => createServer({ limits: { maxPlayers: -1 } })).toThrow("at least 0");
  });

  boundary("maxPlayers", 3, (count) => {
    const game = startGame({ limits: { maxPlayers: 3 } });
    return names(times(count, () => rawClient(game).say(hello())).at(-1)!.reason, "maxPlayers");
  });

  boundary("maxJoinsPerSecond", 3, (count) => {
    const game = startGame({ limits: { maxJoinsPerSecond: 3 } });
    return names(times(count, () => rawClient(game).say(hello())).at(-1)!.reason, "maxJoinsPerSecond");
  });

  boundary("maxEntities", 5, (count) => {
    const server = createServer({ limits: { maxEntities: 5 } });
    try {
      return !times(count, () => server.spawn(Noise));
    } catch (error) {
      return String(error).includes("limits.maxEntities");
    }
  });

  boundary("maxPendingConnections", 3, (count) => {
    const game = startGame({ limits: { maxPendingConnections: 3 } });
    return names(times(count, () => rawClient(game))[0]!.reason, "maxPendingConnections");
  });

  boundary("maxMessageBytes", 100, (bytes) => {
    const { link, tick } = rawPlayer({ maxMessageBytes: 100 });
    return names(link.say(padded(ack(tick), bytes)).reason, "maxMessageBytes");
  });

  boundary("maxMessagesPerSecond", 5, (count) => {
    const { game, link, tick } = rawPlayer({ maxMessagesPerSecond: 5 });
    for (let second = 0; second < 2; second++, game.step(SECOND)) link.say(...times(count, () => ack(tick)));
    return names(link.reason, "maxMessagesPerSecond");
  });

  boundary("maxBytesPerSecond", 100, (bytes) => {
    const { link, tick } = rawPlayer({ maxBytesPerSecond: 100 });
    return names(link.say(padded(ack(tick), 50), padded(ack(tick), bytes - 50)).reason, "maxBytesPerSecond");
  });

  boundary("maxRequestsPerSecond", 5, (count) => {
    const { game, link } = rawPlayer({ maxRequestsPerSecond: 5 });
    link.say(...times(count, () => request(game.board.id, "Board", "wait", () => {})));
    return names(link.reason, "maxRequestsPerSecond");
  });

  boundary("maxPendingRequests", 3, async (count) => {
    const game = startGame({ limits: { maxPendingRequests: 3 } });
    const { client } = game.join();
    const replies = times(count, () => outcomeOf(boardOf(client).wait()));
    game.step(5);
    for (const finish of game.board.waiting) finish();
    return (await game.until(Promise.all(replies))).includes("refused");
  });

  boundary("maxBaselinesPerMinute", 3, (count) => {
    const { game, link } = rawPlayer({ maxBaselinesPerMinute: 3 });
    for (let i = 1; i < count; i++, game.step()) rawClient(game).say(hello({ token: link.token }));
    return names(game.leaves.get(1), "maxBaselinesPerMinute");
  });

  // Each of these RPCs counts for 10 bytes.
  boundary("maxBacklogBytes, in RPCs,", 5, (count) => {
    const game = startGame({ limits: { maxBacklogBytes: 50 } });
    const { client, seen } = game.join();
    game.step(5);
    times(count, (serial) => game.board.announce(serial, ""));
    expect(settledDifferences(game, client)).toEqual([]);
    return seen.resyncs.includes(true);
  });

  boundary("maxBufferedBytes", 100, (bytes) => {
    const { game, link } = rawPlayer({ maxBufferedBytes: 100 });
    link.bufferedBytes = bytes;
    link.received.length = 0;
    game.step();
    return link.ofType(DELTA).length === 0;
  });

  // One send interval is allowed on top of the 60 ticks.
  boundary("maxLagMs, in ticks,", 61, (ticks) => {
    const { game, link, tick } = rawPlayer({ maxLagMs: 2000 });
    link.say(ack(tick));
    game.step(ticks);
    link.say(ack(tick + ticks - 1));
    game.step();
    return link.ofType(BASELINE).length > 1;
  });

  boundary("the age of a base, in ticks,", 60, (ticks) => {
    const { game, link, tick } = rawPlayer({});
    link.say(ack(tick));
    link.bufferedBytes = Infinity;
    game.step(ticks - 1);
    link.bufferedBytes = 0;
    game.step();
    return link.ofType(BASELINE).length > 1;
  });

  boundary("maxInputLeadMs, in ticks,", 6, (ticks) => {
    const { link, tick } = rawPlayer({ maxInputLeadMs: 200 });
    return names(link.say(input(tick + ticks)).reason, "maxInputLeadMs", "protocol");
  });

  boundary("maxCatchUpMs, in ticks,", 3, (ticks) => {
    const clock = new VirtualClock();
    const server = createServer({ clock, limits: { maxCatchUpMs: 100 } });
    server.update();
    clock.advanceTo((ticks * 1000) / SECOND);
    server.update();
    return server.stats.skippedTicks > 0;
  });

  boundary("handshakeTimeoutMs, in ticks,", 6, (ticks) => {
    const game = startGame({ limits: { handshakeTimeoutMs: 200 } });
    const link = rawClient(game);
    game.step(ticks);
    return names(link.say(hello()).reason, "handshakeTimeoutMs", "timeout");
  });

  boundary("timeoutMs, in ticks,", 60, (ticks) => {
    const { game, link, tick } = rawPlayer({ timeoutMs: 2000 });
    link.say(ack(tick));
    game.step(ticks);
    return names(link.reason, "timeoutMs", "timeout");
  });

  boundary("graceMs, in ticks,", 6, (ticks) => {
    const { game, link } = rawPlayer({ graceMs: 200 });
    link.receiver.closed({ code: "lost", message: "The socket broke." });
    game.step(ticks);
    return rawClient(game).say(hello({ token: link.token })).reason?.code === "refused";
  });
});

describe("on the client", () => {
  boundary("maxEntities", 3, (count) => {
    const { client, link } = rawServer({ limits: { maxEntities: 3 } });
    link.say(welcome(), baseline(1, Array(count).fill(0)));
    return names(client.disconnectReason, "maxEntities");
  });

  boundary("maxBaselineBytes, once inflated,", 1000, (bytes) => {
    const { client, link } = rawServer({ limits: { maxBaselineBytes: 1000 } });
    link.say(welcome(), baseline(1, [0], bytes));
    return names(client.disconnectReason, "maxBaselineBytes");
  });

  boundary("maxBaselineBytes, for one message,", 1000, (bytes) => {
    const { client, link } = rawServer({ limits: { maxBaselineBytes: 1000 } });
    link.say(welcome(), baseline(1), padded(delta(2), bytes));
    return names(client.disconnectReason, "maxBaselineBytes");
  });

  boundary("maxQueuedEvents", 10, (count) => {
    const { client, link } = rawServer({ limits: { maxQueuedEvents: 10 } });
    const jumps = (tick: number, length: number) => delta(tick, Array(length).fill(event(tick, TELEPORT, 1)));
    link.say(welcome(), baseline(1), jumps(2, 5), jumps(3, count - 5));
    return names(client.disconnectReason, "maxQueuedEvents");
  });

  boundary("timeoutMs", 200, (ms) => {
    const { client, link, play } = rawServer({ limits: { timeoutMs: 200 } });
    link.say(welcome(), baseline(1));
    play(ms);
    return names(client.disconnectReason, "timeoutMs", "timeout");
  });

  boundary("requestTimeoutMs", 200, async (ms) => {
    const { client, link, play } = rawServer({ limits: { requestTimeoutMs: 200 } });
    link.say(welcome(), baseline(1));
    const outcome = outcomeOf(boardOf(client).wait());
    play(ms);
    client.close();
    return (await outcome) === "timeout";
  });

  // The rest of the message takes 4 bytes.
  boundary("the server's maxMessageBytes, in bytes of an argument,", 96, async (bytes) => {
    const game = startGame({ limits: { maxMessageBytes: 100 } });
    const { client, seen } = game.join();
    const outcome = await game.until(boardOf(client).upload(new Uint8Array(bytes)).catch(String));
    game.step(SECOND);
    expect(seen.statuses).toEqual([]);
    if (outcome !== bytes) expect(outcome).toMatch(/101 bytes, and the server accepts 100 \(limits.maxMessageBytes\)/);
    return outcome !== bytes;
  });
});
