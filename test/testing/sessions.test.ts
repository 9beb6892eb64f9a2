import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { characters } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { protocol as bank } from "../fixtures/bank-1/generated/index.js";
import { Hero, Pad as HeroPad } from "../fixtures/bank-1/schema/index.js";
import { protocol } from "../fixtures/writes/generated/index.js";
import { Pad, Target } from "../fixtures/writes/schema/index.js";
import { fail, outcomeOf } from "../game.js";
import { start } from "../scenes/writes.js";

const accounts = { admit: (name: unknown) => String(name), identify: (name: string) => name };

/** A lobby and a match that share their heroes. */
async function startRealm(store: Parameters<typeof characters>[1]["store"] = new Map()) {
  const lobby = createTestGame(bank, accounts);
  const match = lobby.addWorld(bank, accounts);
  for (const { server } of [lobby, match]) {
    const heroes = await characters(server, { store });
    const create = () => server.spawn(Hero);
    server.on("join", (player) => void server.spawnController(HeroPad, player, heroes.take(player, create)));
  }
  return { lobby, match };
}

describe("several worlds", () => {
  test("tick at their own rates, whichever is stepped", () => {
    const slow = createTestGame(protocol, { tickRate: 10 });
    const fast = slow.addWorld(protocol, { tickRate: 60 });
    slow.step(10);
    fast.step(30);
    expect([slow.server.tick, fast.server.tick, Math.round(fast.clock.now())]).toEqual([15, 90, 1500]);
  });

  test("run their own clients, also one that is added late and has another schema", () => {
    const first = createTestGame(bank);
    first.step(7);
    const second = first.addWorld(protocol);
    const { client } = second.connect();
    second.server.spawn(Target);
    first.step(30);
    expect(client.entities(Target)[0]!.age).toBeGreaterThan(25);
  });

  test("throw each other's errors", () => {
    const game = createTestGame(protocol);
    game.addWorld(protocol).server.addLocal({ update: fail });
    expect(() => game.step()).toThrow("boom");
  });
});

describe("a reload", () => {
  test("gives a new client the same player, over the same kind of link", async () => {
    const { game, server, connection, player } = start({ kind: "datagram" });
    const events: string[] = [];
    for (const name of ["join", "drop", "resume", "leave"] as const) server.on(name, () => events.push(name));
    const again = await game.reload(await game.reload(connection));
    expect([again.player === player, again.client.stats.transport]).toEqual([true, "datagram"]);
    expect([connection.client.status, again.client.controller(Pad)?.isMine]).toEqual(["closed", true]);
    expect(events).toEqual(["drop", "resume", "drop", "resume"]);
  });

  test("with no storage leaves, and joins as a new player", async () => {
    const { game, server, connection } = start({ storage: null });
    await game.reload(connection);
    expect(server.players.map(({ id }) => id)).toEqual([2]);
  });

  test("rejects if the new page is refused", async () => {
    const { game, connection } = start({ data: "ada" }, { admit: (name: unknown) => name === "ada" });
    await expect(game.reload(connection, { data: "eve" })).rejects.toMatchObject({ cause: { code: "refused" } });
  });
});

describe("a move", () => {
  test("takes the same client and its character to the other world, where a reload finds it", async () => {
    const { lobby, match } = await startRealm();
    const connection = await lobby.connectAsync({ data: "ada", latencyMs: 40, kind: "datagram" });
    lobby.server.entities(Hero)[0]!.gold = 5;
    await lobby.until(lobby.move(connection.player, match));
    match.settle();
    expect([lobby.server.players, match.server.players]).toEqual([[], [connection.player]]);
    expect([connection.client.entities(Hero)[0]!.gold, match.differences(connection.client)]).toEqual([5, []]);
    expect((await match.reload(connection)).player).toBe(match.server.players[0]);
  });

  test("that is refused rejects, and the player plays on over their link", async () => {
    const { game, server, connection, client, player } = start();
    const full = game.addWorld(protocol, { limits: { maxPlayers: 1 } });
    full.connect();
    await expect(game.until(game.move(player, full))).rejects.toMatchObject({ cause: { subcode: "full" } });
    server.spawn(Target);
    game.settle();
    expect([connection.player, game.differences(client)]).toEqual([player, []]);
    connection.link.cut();
    expect(player.isConnected).toBe(false);
  });

  test("that a handler awaits does not hold up the end of the match", async () => {
    const { game, server, client, player, pad } = start();
    const slow = game.addWorld(protocol, { admit: () => new Promise<boolean>(() => {}) });
    pad.onAsk = () => game.move(player, slow);
    const reply = outcomeOf(client.controller(Pad)!.ask());
    game.step(5);
    await server.finish();
    game.step(5);
    expect([await reply, client.disconnectReason?.code]).toEqual(["rejected", "finished"]);
  });

  test("needs a world on the same clock", async () => {
    const { game, player } = start();
    await expect(game.move(player, createTestGame(protocol))).rejects.toThrow("addWorld()");
  });
});

describe("real I/O", () => {
  /** The harness could run thousands of ticks meanwhile. */
  const askDatabase = () => setTimeout(150).then(() => readFile(import.meta.filename, "utf8"));

  test("in admit and in a join listener does not time out", async () => {
    const game = createTestGame(protocol, { admit: askDatabase, limits: { handshakeTimeoutMs: 3000 } });
    game.server.on("join", askDatabase);
    expect((await game.connectAsync()).client.status).toBe("connected");
  });

  test("in a handler does not time out, and settleAsync waits for it", async () => {
    const { game, client, pad, chest, seen } = start({ limits: { requestTimeoutMs: 3000 } });
    pad.onAsk = () => askDatabase().then(() => void chest.score++);
    await game.until(client.controller(Pad)!.ask());
    void client.controller(Pad)!.ask();
    await game.settleAsync();
    expect(seen.score).toBe(2);
  });

  test("in a store is waited for, from a match to the lobby", async () => {
    const kept = new Map<string, string>();
    const store = {
      get: (key: string) => setTimeout(2, kept.get(key)),
      set: (key: string, text: string) => setTimeout(2).then(() => kept.set(key, text)),
    };
    const { lobby, match } = await startRealm(store);
    await match.connectAsync({ data: "ada" });
    match.server.entities(Hero)[0]!.gold = 5;
    await match.until(match.server.finish());
    const { client } = await lobby.connectAsync({ data: "ada" });
    expect(client.entities(Hero)[0]!.gold).toBe(5);
  });

  test("is not waited for with waitsForIo off, so a test can reach a timeout", async () => {
    const game = createTestGame(protocol, { admit: () => new Promise<boolean>(() => {}) });
    game.waitsForIo = false;
    await expect(game.connectAsync()).rejects.toThrow("handshakeTimeoutMs");
  });
});

test("a page that has seen its match finish keeps no token for it", async () => {
  const game = createTestGame(protocol);
  const kept = new Map<string, string>();
  const getItem = (key: string) => kept.get(key) ?? null;
  game.connect({
    storage: { getItem, setItem: (key, text) => kept.set(key, text), removeItem: (key) => kept.delete(key) },
  });
  expect(kept.size).toBe(1);
  await game.until(game.server.finish("Red wins."));
  game.step(5);
  expect(kept.size).toBe(0);
});
