import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Server, matchMaker } from "@colyseus/core";
import type { AuthContext, Client } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import type { Room } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { RequestError, describeDisconnect } from "netgen";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import type { WebSocket } from "ws";
import { createClient, createServer as createWorld } from "../../fixtures/network/generated/index.js";
import { Walker, WalkerController } from "../../fixtures/network/schema/walker.js";
import { memoryStorage } from "../../memory-storage.js";
import type { Game } from "../../scenes/network.js";
import { LOOPBACK, play, until } from "../../transports/helpers.js";

class Match extends NetgenRoom<Game> {
  override maxClients = 1;
  override maxSpectators = 2;

  override onAuth(_client: Client, options: { user?: string }, { token = options.user ?? "Ada" }: AuthContext) {
    return token !== "banned" && token;
  }

  createServer(options: { isPrivate?: boolean; ignoresWatchers?: boolean; isClosed?: boolean; isBroken?: boolean }) {
    if (options.isPrivate) void this.setPrivate();
    const admit = (_data: unknown, { auth }: { auth?: unknown }) =>
      options.isClosed ? Promise.reject(new RequestError("Closed today.")) : auth;
    const server = createWorld({ admit });
    server.on("join", (player) => {
      if (options.isBroken) throw new RequestError("Out of order.");
      if (this.wantsToWatch(player) && !options.ignoresWatchers) player.viewAs("everything");
      else server.spawnController(WalkerController, player, server.spawn(Walker));
    });
    return server as Game;
  }
}

const httpServer = createServer();
const transport = new WebSocketTransport({ server: httpServer });
const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });

beforeAll(async () => {
  for (const name of ["match", "quick", "empty"]) colyseus.define(name, Match);
  await colyseus.listen(0, LOOPBACK);
});

afterAll(() => colyseus.gracefullyShutdown(false));

type Join = (sdk: Sdk) => Promise<Room>;
const create: Join = (sdk) => sdk.create("match", { isPrivate: true });
const roomOf = (roomId: string) => matchMaker.getLocalRoomById(roomId) as Match;
const listingOf = async ({ roomId }: Match) => {
  const { clients, locked } = (await matchMaker.getRoomById(roomId))!;
  return { clients, locked };
};

function newSdk(token?: string) {
  const sdk = new Sdk(`ws://${LOOPBACK}:${(httpServer.address() as AddressInfo).port}`);
  if (token) sdk.http.authToken = token;
  return sdk;
}

async function open(join: Join, { storage = memoryStorage(), token = "Ada", key = "" } = {}, sdk = newSdk(token)) {
  const consume = vi.spyOn(sdk, "consumeSeatReservation");
  const page = await play(colyseusConnector(sdk, () => join(sdk)), undefined, { storage, key }); // prettier-ignore
  const room = () => roomOf(consume.mock.lastCall![0].roomId);
  const socket = () => room().clients.get(consume.mock.lastCall![0].sessionId)!.ref as WebSocket;
  /** Cuts the link, and keeps the page from the server until the returned function is called. */
  async function goOffline() {
    const reconnect = vi.spyOn(sdk, "reconnect").mockRejectedValue(new Error("Offline."));
    socket().terminate();
    await until(() => page.client.status === "reconnecting" && room().server.players.some((each) => !each.isConnected));
    return () => reconnect.mockRestore();
  }
  return { ...page, sdk, storage, room, socket, goOffline };
}

/** For a client that gets no walker. */
async function visit(join: Join, token?: string) {
  const [client, sdk] = [createClient(), newSdk(token)];
  onTestFinished(() => client.close());
  await client.connect(colyseusConnector(sdk, () => join(sdk))).catch(() => {});
  return client;
}

test("a reloaded page is back in its seat in a full and private room, time after time", async () => {
  let page = await open(create);
  const [room, [player]] = [page.room(), page.room().server.players];
  for (let count = 0; count < 2; count++) {
    await page.goOffline();
    page = await open((sdk) => sdk.joinOrCreate("match"), page);
    expect(page.room() === room && room.server.players.length === 1 && room.server.players[0] === player).toBe(true);
    expect(await page.walk()).toBeGreaterThan(0);
  }
});

test("a second tab with the same storage takes the seat, and the first is told", async () => {
  const first = await open(create);
  const second = await open(create, first);
  expect(await first.ended()).toMatchObject({ subcode: "replaced" });
  expect(second.room().roomId).toBe(first.room().roomId);
});

test("a stored seat does not give its player to another login, nor let a banned one in", async () => {
  const ada = await open(create);
  await ada.goOffline();
  await expect(open(create, { storage: ada.storage, token: "banned" })).rejects.toThrow("onAuth failed");
  const bob = await open(create, { storage: ada.storage, token: "Bob" });
  expect(bob.room().server.players.map(({ data }) => data)).toEqual(["Bob"]);
});

test("a page whose room has ended joins afresh, and the new room never sees the old token", async () => {
  const first = await open(create);
  const token = Buffer.from([...first.storage.items.values()][0]!.split("@")[0]!.split(",").map(Number));
  await first.goOffline();
  await first.room().disconnect();
  const sizes: number[] = [];
  await open(async (sdk) => {
    const room = await create(sdk);
    const send = room.sendBytes.bind(room);
    room.sendBytes = (type, bytes) => (sizes.push(bytes.length), send(type, bytes));
    return room;
  }, first);
  // A hello has 2 bytes, a hash of 16 and a few counts.
  expect(sizes[0]).toBeLessThan(18 + token.length);
});

test("a lobby and a match of one page keep a seat each, by key", async () => {
  const storage = memoryStorage();
  const before = [await open(create, { storage, key: "lobby" }), await open(create, { storage, key: "match" })];
  for (const page of before) await page.goOffline();
  const after = [await open(create, { storage, key: "lobby" }), await open(create, { storage, key: "match" })];
  expect(after.map((page) => page.room().roomId)).toEqual(before.map((page) => page.room().roomId));
  expect(after[0]!.room().roomId).not.toBe(after[1]!.room().roomId);
});

test("without keys, a page's second client does not take the seat of its first", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const lobby = await open(create);
  const lobbyId = lobby.room().roomId;
  const match = await open(create, lobby, lobby.sdk);
  expect([lobby.client.status, match.room().roomId === lobbyId]).toEqual(["connected", false]);
  expect(warn.mock.calls.join()).toContain("`key`");
});

test("without keys, two clients that connect at once do not overwrite each other's seat", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const [storage, sdk] = [memoryStorage(), newSdk()];
  const lobby = await sdk.create("match");
  await Promise.all([open(async () => lobby, { storage }, sdk), open(create, { storage }, sdk)]);
  expect([...storage.items.values()]).toEqual([expect.stringContaining(lobby.roomId)]);
});

test("a refusal, a full room and a missing room each have a reason and words of their own", async () => {
  const { roomId } = (await open(create)).room();
  const offline = () => Promise.reject(Object.assign(new Error("fetch failed"), { code: "ECONNREFUSED" }));
  const clients = [
    await visit(create, "banned"),
    await visit((sdk) => sdk.joinById(roomId)),
    await visit((sdk) => sdk.joinById("nothing")),
    await visit((sdk) => sdk.join("empty")),
    await visit(offline),
  ];
  const reasons = clients.map(({ disconnectReason }) => disconnectReason!);
  expect(reasons.map(({ code, subcode }) => subcode ?? code)).toEqual([
    "refused",
    "full",
    "missing",
    "missing",
    "lost",
  ]);
  expect(new Set(reasons.map(describeDisconnect)).size).toBe(4);
});

test("a client whose room has ended while it was away is told so, and makes no other room", async () => {
  const join = vi.fn(create);
  const page = await open(join);
  const goOnline = await page.goOffline();
  await page.room().disconnect();
  goOnline();
  expect(await page.ended()).toMatchObject({ subcode: "expired" });
  expect(join).toHaveBeenCalledOnce();
});

test("a kick is final for a client that has dropped, too", async () => {
  const page = await open((sdk) => sdk.joinOrCreate("quick"));
  const room = page.room();
  const { sessionId } = room.clients[0]!;
  room.autoDispose = false;
  const goOnline = await page.goOffline();
  room.kickClient(sessionId, 4100, "Banned.");
  goOnline();
  expect(await page.ended()).toMatchObject({ code: "kicked", message: "Banned." });
  expect(room.server.players).toEqual([]);
  await room.disconnect();
});

test("a player who is kicked from a private room while offline is told so, and a reload joins afresh", async () => {
  const join = vi.fn(create);
  const page = await open(join);
  const room = page.room();
  room.autoDispose = false;
  const goOnline = await page.goOffline();
  room.server.players[0]!.kick("Idle.");
  goOnline();
  expect(await page.ended()).toMatchObject({ code: "kicked", message: "Idle." });
  expect(join).toHaveBeenCalledOnce();
  expect((await open(create, page)).room().roomId).not.toBe(room.roomId);
  await room.disconnect();
});

test.each(["closed", "still open"])(
  "a client keeps its seat if answers to reconnections are lost on links that are %s",
  async (how) => {
    const page = await open(create);
    const room = page.room();
    const reconnect = page.sdk.reconnect.bind(page.sdk);
    const loseAnswer = async (token: string) => {
      const unheard = await reconnect(token);
      unheard.reconnection.enabled = false;
      unheard.onMessage("*", () => {});
      if (how === "closed") await unheard.leave(false);
      throw new Error("Offline.");
    };
    const spy = vi.spyOn(page.sdk, "reconnect").mockImplementationOnce(loseAnswer).mockImplementationOnce(loseAnswer);
    expect(await page.survive(() => page.socket().terminate())).toEqual(["reconnecting", "connected"]);
    expect([page.room().roomId, room.server.players.map(({ id }) => id)]).toEqual([room.roomId, [1]]);
    await expect(reconnect(spy.mock.calls[0]![0])).rejects.toThrow("expired");
  },
);

test("if only the options of the join say who a person is, a stored seat is theirs alone, after a transfer too", async () => {
  const storage = memoryStorage();
  const enter = (user: string) => open((sdk) => sdk.create("match", { user, isPrivate: true }), { storage, token: "" });
  const first = await enter("Cleo");
  const from = first.room();
  await from.transfer(from.server.players[0]!, matchMaker.create("match", { user: "Cleo", isPrivate: true }));
  await first.goOffline();
  const roomCount = async () => (await matchMaker.query({})).filter(({ roomId }) => roomId !== from.roomId).length;
  const before = await roomCount();

  const reloaded = await enter("Cleo");
  expect(reloaded.room().roomId).toBe(first.room().roomId);
  expect(await roomCount()).toBeLessThanOrEqual(before);
  expect([...storage.items.values()].join()).not.toContain("Cleo");

  await reloaded.goOffline();
  const bob = await enter("Bob");
  const people = [bob, first].map((page) => page.room().server.players.map(({ data }) => data));
  expect(people).toEqual([["Bob"], ["Cleo"]]);

  await bob.goOffline();
  const { roomId } = bob.room();
  await bob.room().disconnect();
  expect((await enter("Bob")).room().roomId).not.toBe(roomId);
});

test("a join that does more work before it gives the room misses no message", async () => {
  const warn = vi.spyOn(console, "warn");
  onTestFinished(() => warn.mockRestore());
  const slowly: Join = async (sdk) => sleep(100, await create(sdk));
  const page = await open(slowly);
  await until(() => [...page.storage.items.values()].join().includes("hasAuth"));
  await page.goOffline();
  await page.room().disconnect();
  expect(await (await open(slowly, page)).walk()).toBeGreaterThan(0);
  expect(warn).not.toHaveBeenCalled();
});

test("a client returns to its seat while the matchmaker is shutting down", async () => {
  const page = await open(create);
  vi.spyOn(page.sdk, "reconnect").mockRejectedValue(Object.assign(new Error("Service Unavailable"), { code: 503 }));
  expect(await page.survive(() => page.socket().terminate())).toEqual(["reconnecting", "connected"]);
});

test("spectators enter a full room, up to maxSpectators, and neither take nor free a player's seat", async () => {
  const player = await open(create);
  const room = player.room();
  const watch = () => visit((sdk) => sdk.joinById(room.roomId, { spectate: true }));
  const watchers = [await watch(), await watch(), await watch()];
  expect(watchers.map((each) => each.disconnectReason?.subcode ?? each.status)).toEqual([
    "connected",
    "connected",
    "full",
  ]);
  expect(await listingOf(room)).toEqual({ clients: 1, locked: true });

  watchers[0]!.close();
  await until(() => room.clients.length === 2);
  expect(await listingOf(room)).toEqual({ clients: 1, locked: true });

  player.client.close();
  await until(async () => !(await listingOf(room)).locked);
  await open((sdk) => sdk.joinById(room.roomId));
  expect(await listingOf(room)).toEqual({ clients: 1, locked: true });
});

test("a player who turns spectator frees their seat", async () => {
  const room = (await open(create)).room();
  for (const entity of [...room.server.entities(WalkerController), ...room.server.entities(Walker)]) entity.destroy();
  room.server.players[0]!.viewAs("everything");
  await open((sdk) => sdk.joinById(room.roomId));
  expect(await listingOf(room)).toEqual({ clients: 1, locked: true });
});

test("asking to watch gets nobody into a full room as a player, or past onAuth", async () => {
  const room = (await open((sdk) => sdk.create("match", { ignoresWatchers: true }))).room();
  const watch: Join = (sdk) => sdk.joinById(room.roomId, { spectate: true });
  const clients = [await visit(watch), await visit(watch, "banned")];
  await until(() => clients.every(({ status }) => status === "closed"));
  expect(clients.map(({ disconnectReason: why }) => why!.subcode ?? why!.code)).toEqual(["full", "refused"]);
  expect(room.server.players).toHaveLength(1);
});

test("a transferred player frees their seat, and returns to the new room after a drop and a reload", async () => {
  const page = await open(create);
  const from = page.room();
  await from.transfer(from.server.players[0]!, matchMaker.create("match", { isPrivate: true }));
  const to = page.room();

  expect(page.statuses.slice(2)).toEqual(["reconnecting", "connected"]);
  await until(() => !roomOf(from.roomId));
  await page.survive(() => page.socket().terminate());
  expect(await page.walk()).toBeGreaterThan(0);
  await page.goOffline();
  const reloaded = await open(create, page);
  expect([reloaded.room().roomId, to.server.players.map(({ id, data }) => [id, data])]).toEqual([
    to.roomId,
    [[1, "Ada"]],
  ]);
});

test("a transfer to a room that is full, is gone or refuses leaves the player where they are", async () => {
  const [page, other] = [await open(create), await open(create)];
  const room = page.room();
  const send = (reservation: Parameters<Match["transfer"]>[1]) => room.transfer(room.server.players[0]!, reservation);
  const gone = await matchMaker.create("match", {});
  await roomOf(gone.roomId).disconnect();

  await expect(send(matchMaker.joinById(other.room().roomId))).rejects.toMatchObject({ cause: { subcode: "full" } });
  await expect(send(gone)).rejects.toMatchObject({ cause: { subcode: "expired" } });
  await expect(send(matchMaker.create("match", { isClosed: true }))).rejects.toMatchObject({
    cause: { message: "Closed today." },
  });
  await expect(send(matchMaker.create("match", { isBroken: true }))).rejects.toMatchObject({
    cause: { message: "Out of order." },
  });
  await expect(send({} as never)).rejects.toThrow("pass a seat reservation");

  expect(await page.walk()).toBeGreaterThan(0);
  expect(page.statuses).toEqual(["connecting", "connected"]);
});
