import { describe, expect, test } from "vitest";
import { writeClose } from "../../../runtime/wire/messages/close.js";
import { CLOSE, WELCOME } from "../../../runtime/wire/messages/message-type.js";
import { Hero, Noise, Pilot } from "../../fixtures/hostile/schema/index.js";
import { baseline, hello, message, rawClient, rawServer, request, welcome } from "../../wire/peers.js";
import { SECOND, outcomeOf, settledDifferences } from "../../game.js";
import { addArena, announceEveryTick, boardOf, startGame } from "../../scenes/hostile.js";
import { letHandlersReply } from "../../game.js";
import { type Game, type Seat } from "../../scenes/hostile.js";

function goOffline(game: Game, { link }: Seat, ticks: number) {
  link.configure({ loss: 1 });
  link.cut();
  game.step(ticks);
  link.configure({ loss: 0 });
}

describe("after a dropped connection", () => {
  test("the client gets the same player and the same entity objects back, with what changed meanwhile", () => {
    const game = startGame();
    const doomed = game.server.spawn(Noise);
    const seat = game.join({ latencyMs: 40 });
    const { client, player } = seat;
    const pilot = client.controller(Pilot)!;
    const hero = pilot.pawn;
    goOffline(game, seat, 3 * SECOND);
    expect(player.isConnected).toBe(false);
    doomed.destroy();
    game.server.spawn(Noise);
    expect(settledDifferences(game, client)).toEqual([]);
    expect(game.server.players).toEqual([player]);
    expect(client.controller(Pilot)).toBe(pilot);
    expect(pilot.pawn).toBe(hero);
    expect(seat.seen).toMatchObject({ statuses: ["reconnecting: lost", "connected"], resyncs: [false] });
    pilot.pendingInput.moveX = 1;
    game.step(SECOND);
    expect([...game.server.entities(Hero)][0]!.x).toBeGreaterThan(3);
  });

  test.each([1, 2, 3, 4, 5, 6])("each RPC and each request runs exactly once (seed %i)", async (seed) => {
    const game = startGame({ seed, sendEvery: 1 + (seed % 3), limits: { maxBaselinesPerMinute: 1000 } });
    addArena(game, 10);
    const { client, link } = game.join({ kind: seed % 2 ? "stream" : "datagram", latencyMs: 60, jitterMs: 30 });
    link.configure({ loss: 0.1, duplicates: 0.1 });
    const { sent, stop } = announceEveryTick(game);
    const replies: Promise<unknown>[] = [];
    for (let serial = 0; serial < 40 * SECOND; serial++) {
      if (game.roll() < 0.02) link.cut();
      replies.push(outcomeOf(boardOf(client).post(serial)));
      game.step();
      await letHandlersReply();
    }
    stop();
    expect(settledDifferences(game, client)).toEqual([]);
    expect(boardOf(client).heard).toEqual(sent);
    const outcomes = await game.until(Promise.all(replies));
    const all = replies.map((_, serial) => serial);
    expect([game.board.heard, outcomes]).toEqual([all, all]);
    expect(game.server.stats.baselines).toBeGreaterThan(5);
  });

  test("a backlog that overflowed meanwhile is reported, even if the first baseline after it is lost too", () => {
    const game = startGame({ limits: { maxBacklogBytes: 500 } });
    const seat = game.join({ latencyMs: 100 });
    const { stop } = announceEveryTick(game);
    goOffline(game, seat, 5 * SECOND);
    stop();
    while (seat.seen.baselines === 0) game.step();
    seat.link.cut();
    expect(settledDifferences(game, seat.client)).toEqual([]);
    expect(seat.seen).toMatchObject({ baselines: 2, resyncs: [true] });
  });

  test("the client tries ever less often, and gives up when the grace period is over", () => {
    const { client, link, dialledAt, play } = rawServer();
    link.say(welcome(), baseline(1));
    link.receiver.closed({ code: "lost", message: "The socket broke." });
    play(15_000);
    expect(client.status).toBe("reconnecting");
    const waits = dialledAt.slice(1).map((ms, i) => ms - dialledAt[i]!);
    expect(waits).toEqual([330, 660, 1310, 2620, 3930, 3930]);
    play(10);
    expect(client.status).toBe("closed");
    expect(client.disconnectReason).toEqual({ code: "lost", message: "The socket broke." });
  });

  test("with no grace period both sides end at once", () => {
    const game = startGame({ limits: { graceMs: 0 } });
    const { link, seen, player } = game.join();
    link.cut();
    expect(seen.statuses).toEqual(["closed: lost"]);
    expect(game.leaves.get(player.id)?.code).toBe("lost");
  });

  test("a client that has given up can join again as a new player", async () => {
    const game = startGame();
    const seat = game.join();
    goOffline(game, seat, 16 * SECOND);
    expect([...game.server.entities(Hero)]).toEqual([]);
    expect(seat.client.status).toBe("closed");
    const link = rawClient(game);
    const connected = seat.client.connect(() => ({
      ...{ datagramBytes: 0, bufferedBytes: 0, close() {} },
      listen: (receiver) => void (link.send = (bytes) => receiver.receive(bytes)),
      send: (bytes) => void link.say(bytes),
    }));
    await game.until(connected);
    expect(seat.client.playerId).toBe(2);
    expect(game.differences(seat.client)).toEqual([]);
  });
});

describe("a token", () => {
  test("has 128 bits that the game's seed does not decide", () => {
    const [first, second] = [1, 1].map((seed) => rawClient(startGame({ seed })).say(hello()).token);
    expect(first).toHaveLength(16);
    expect(first).not.toEqual(second);
  });

  test("that is wrong by a bit or cut short is refused, and the player is not disturbed", () => {
    const game = startGame();
    const owner = rawClient(game).say(hello());
    for (const token of [owner.token.map((byte, i) => (i ? byte : byte ^ 1)), owner.token.subarray(0, 15)]) {
      expect(rawClient(game).say(hello({ token })).reason?.code).toBe("refused");
    }
    expect(owner.isOpen).toBe(true);
  });

  test("takes the player over from a link that the server still thinks is alive, without a second admit", () => {
    let admitted = 0;
    const game = startGame({ admit: () => ++admitted });
    const old = rawClient(game).say(hello());
    const fresh = rawClient(game).say(hello({ token: old.token }));
    expect(fresh.ofType(WELCOME)).toHaveLength(1);
    expect(old.reason?.code).toBe("lost");
    old.say(message(CLOSE));
    expect([admitted, game.server.players.length]).toEqual([1, 1]);
  });

  test("in a hello that comes late, from an attempt that was given up, does not end the client's game", () => {
    const game = startGame();
    const seat = game.join({ latencyMs: 30 });
    const sent: Uint8Array[] = [];
    seat.link.on("toServer", (bytes) => sent.push(bytes));
    goOffline(game, seat, 0);
    game.step(SECOND);
    rawClient(game).say(sent[0]!);
    game.step(SECOND);
    expect(seat.seen.statuses).toEqual(["reconnecting: lost", "connected", "reconnecting: lost", "connected"]);
    expect(settledDifferences(game, seat.client)).toEqual([]);
  });

  test("does not renew a player's allowance of requests", () => {
    const game = startGame({ limits: { maxRequestsPerSecond: 3 } });
    const post = request(game.board.id, "Board", "post", (out) => out.writeBits(0, 32));
    const first = rawClient(game).say(hello(), post, post);
    const second = rawClient(game).say(hello({ token: first.token }), post);
    expect(second.isOpen).toBe(true);
    expect(second.say(post).reason?.message).toContain("maxRequestsPerSecond");
  });

  test("is worthless once its player has been kicked", () => {
    const game = startGame();
    const seat = game.join();
    seat.link.cut();
    seat.player.kick("Idle.");
    game.step(SECOND);
    expect(seat.seen.statuses).toEqual(["reconnecting: lost", "closed: kicked"]);
    expect([seat.client.disconnectReason!.message, game.server.players]).toEqual(["Idle.", []]);
  });
});

describe("both sides have the reason when", () => {
  const endings: [string, string, (seat: Seat, game: Game) => void][] = [
    ["the client closes", "closed", ({ client }) => client.close()],
    ["the player is kicked", "kicked", ({ player }) => player.kick("Idle.")],
    ["the server closes", "shutdown", (_, game) => game.server.close()],
    ["the link goes silent", "timeout", ({ link }) => link.configure({ loss: 1 })],
    ["the link breaks for good", "lost", (seat, game) => goOffline(game, seat, 20 * SECOND)],
    ["the client sends nonsense", "protocol", ({ link }) => link.inject("toServer", Uint8Array.of(0))],
    ["the server sends nonsense", "protocol", ({ link }) => link.inject("toClient", Uint8Array.of(0))],
    ["the client passes a limit", "limit", ({ link }) => link.inject("toServer", new Uint8Array(200_000))],
    ["the server passes a limit", "limit", (_, game) => addArena(game, 10)],
  ];
  test.each(endings)("%s", (_, code, end) => {
    const game = startGame();
    const seat = game.join({ latencyMs: 30, limits: { maxEntities: 10 } });
    end(seat, game);
    game.step(32 * SECOND);
    expect(seat.client.status).toBe("closed");
    for (const reason of [seat.client.disconnectReason, game.leaves.get(seat.player.id)]) {
      expect(reason).toEqual({ code, message: expect.stringMatching(/\w+/) });
    }
  });
});

test("requests made before close() still run, and RPCs sent before a kick still arrive", () => {
  const game = startGame();
  const [leaver, kicked] = [game.join({ latencyMs: 50 }), game.join({ latencyMs: 50 })];
  void outcomeOf(boardOf(leaver.client).post(1));
  leaver.client.close();
  game.board.announce(2, "");
  game.step();
  kicked.player.kick();
  game.step(SECOND);
  expect(game.board.heard).toEqual([1]);
  expect(boardOf(kicked.client).heard).toEqual([2]);
});

test("a client's own words for leaving never reach the server's game code", () => {
  const game = startGame();
  rawClient(game).say(hello(), writeClose({ code: "kicked", message: "Forged." }));
  expect(game.leaves.get(1)).toEqual({ code: "closed", message: "The client left." });
});

test("a client whose own frames freeze for a minute does not blame the server", () => {
  const { client, link, play } = rawServer();
  link.say(welcome(), baseline(1));
  play(60_000, 60_000);
  expect(client.status).toBe("connected");
});

test("connect() rejects with a reason when the server never answers", async () => {
  const { connected, play } = rawServer();
  play(16_000);
  await expect(connected).rejects.toMatchObject({ cause: { code: "timeout" } });
});
