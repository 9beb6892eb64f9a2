import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server, matchMaker } from "@colyseus/core";
import type { Client } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import type { Room } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import type { DisconnectReason, Link } from "netgen";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { WebSocket } from "ws";
import { PART } from "../../../runtime/transports/colyseus-frames.js";
import { createGame } from "../../scenes/network.js";
import type { Game, GameOptions } from "../../scenes/network.js";
import { LOOPBACK, departuresFrom, play, until } from "../../transports/helpers.js";
import { udpSocket } from "../../transports/relays.js";
import { provideWebRtc, usesTransport } from "./webrtc-peers.js";

class WalkRoom extends NetgenRoom<Game> {
  override maxClients = 2;
  departures: DisconnectReason[] = [];

  override onAuth(_client: Client, options: { name?: string }) {
    return options.name === "banned" ? false : { name: options.name };
  }

  createServer(options: { game?: GameOptions }) {
    const server = createGame({ ...options.game, admit: (_data, context) => context.auth });
    this.departures = departuresFrom(server);
    return server;
  }
}

const httpServer = createServer();
const transport = new WebSocketTransport({ server: httpServer });
const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });
let sdk: Sdk;

beforeAll(async () => {
  colyseus.define("walk", WalkRoom);
  await colyseus.listen(0, LOOPBACK);
  sdk = new Sdk(`ws://${LOOPBACK}:${(httpServer.address() as AddressInfo).port}`);
});

afterAll(() => colyseus.gracefullyShutdown(false));

async function enter(join: () => Promise<Room>) {
  let seat!: Room;
  const player = await play(colyseusConnector(sdk, async () => (seat = await join())));
  return { player, seat, room: matchMaker.getLocalRoomById(seat.roomId) as WalkRoom };
}

const create = (game: GameOptions = {}) => enter(() => sdk.create("walk", { name: "Ada", game }));
const socketOf = (room: WalkRoom, seat: Room) => room.clients.get(seat.sessionId)!.ref as WebSocket;
const disposal = (room: WalkRoom) => until(() => !matchMaker.getLocalRoomById(room.roomId));

test("two clients play in one room, and admit gets what onAuth returned", async () => {
  const { player, room } = await create();
  const second = await enter(() => sdk.joinById(room.roomId, { name: "Grace" }));

  expect(await player.walk()).toBeGreaterThan(0);
  expect(await second.player.walk()).toBeGreaterThan(0);
  expect(room.server.players.map(({ data }) => data)).toEqual([{ name: "Ada" }, { name: "Grace" }]);
});

test("a client that onAuth refuses cannot connect", async () => {
  await expect(enter(() => sdk.create("walk", { name: "banned" }))).rejects.toThrow("onAuth failed");
});

test("requests of any size pass Colyseus's 4 KiB limit", async () => {
  const { player } = await create();
  const aroundOnePart = Array.from({ length: 24 }, (_, index) => 3980 + index);

  for (const length of [...aroundOnePart, 20_000]) {
    const text = "0123456789".repeat(2000).slice(0, length);
    expect(await player.controller().echo(text)).toBe(text);
  }
});

test.each([
  ["parts that add up to more than maxMessageBytes", 4000, "limit"],
  ["empty parts", 0, "protocol"],
])("%s drop their sender", async (_name, size, code) => {
  const { player, seat, room } = await create({ limits: { maxMessageBytes: 10_000 } });

  for (let count = 0; count < 3; count++) seat.sendBytes(PART, new Uint8Array(size));

  expect(await player.ended()).toMatchObject({ code });
  await disposal(room);
  expect(room.departures).toMatchObject([{ code }]);
});

test("the room stops its world when the last player has left", async () => {
  const { player, room } = await create();
  const close = vi.spyOn(room.server, "close");

  player.client.close();

  await disposal(room);
  expect(room.departures).toMatchObject([{ code: "closed" }]);
  await until(() => close.mock.calls.length);
  const stoppedAt = room.server.tick;
  await (await create()).player.walk();
  expect(room.server.tick).toBe(stoppedAt);
});

test("a client that drops twice returns each time to its seat in a full room, as the same player", async () => {
  const { player, seat, room } = await create();
  await enter(() => sdk.joinById(room.roomId, { name: "Grace" }));
  const ids = room.server.players.map(({ id }) => id);

  for (const drop of ["first", "second"]) {
    expect(await player.survive(() => socketOf(room, seat).terminate())).toEqual(["reconnecting", "connected"]);
    expect(await player.controller().echo(drop)).toBe(drop);
    await player.walk();
  }

  expect(room.server.players.map(({ id }) => id)).toEqual(ids);
  expect(player.controller().pawn!.requestsRun).toBe(2);
  await expect(sdk.joinById(room.roomId, { name: "Linus" })).rejects.toThrow("locked");
});

test.each([1000, 4000, 4001])("close code %i, as from a relay, ends no game", async (code) => {
  const { player, seat, room } = await create();

  expect(await player.survive(() => socketOf(room, seat).close(code))).toEqual(["reconnecting", "connected"]);

  expect(await player.walk()).toBeGreaterThan(0);
  expect(room.departures).toEqual([]);
});

test("a client that leaves the room through the SDK leaves the game", async () => {
  const { player, seat, room } = await create();

  await seat.leave();

  expect(await player.ended()).toMatchObject({ code: "closed" });
  expect(room.departures).toMatchObject([{ code: "closed" }]);
});

test.each([1000, 4000])("after close code %i, the seat is freed when the grace period ends", async (code) => {
  const offline = { reconnect: () => Promise.reject(new Error("offline")) };
  const seat = await sdk.create("walk", { game: { limits: { graceMs: 200 } } });
  await play(colyseusConnector(offline, async () => seat));
  const room = matchMaker.getLocalRoomById(seat.roomId) as WalkRoom;

  socketOf(room, seat).close(code);

  await disposal(room);
  expect(room.departures).toMatchObject([{ code: "lost" }]);
});

test("a kicked player learns why and loses the seat", async () => {
  const { player, room } = await create();

  room.server.players[0]!.kick("cheating");

  expect(await player.ended()).toMatchObject({ code: "kicked", message: "cheating" });
  await disposal(room);
});

test.each<[string, (room: WalkRoom, id: string) => void]>([
  ["kickClient", (room, id) => room.kickClient(id)],
  ["kickClient and a code of the game's", (room, id) => room.kickClient(id, 4100, "idle")],
  ["leave", (room, id) => room.clients.get(id)!.leave()],
])("a client that Colyseus removes with %s leaves the game", async (_, kick) => {
  const { player, seat, room } = await create();

  kick(room, seat.sessionId);

  expect(await player.ended()).toMatchObject({ code: "kicked" });
  expect(player.statuses).not.toContain("reconnecting");
  expect(room.server.players).toEqual([]);
});

test("disconnecting a room tells its players of a shutdown", async () => {
  const { player, room } = await create();

  await room.disconnect();

  expect(await player.ended()).toMatchObject({ code: "shutdown" });
  expect(room.departures).toMatchObject([{ code: "shutdown" }]);
});

test("a connector serves a client that closes and connects again", async () => {
  const connector = colyseusConnector(sdk, () => sdk.create("walk"));
  const first = await play(connector);
  first.client.close();

  expect(await (await play(connector)).walk()).toBeGreaterThan(0);
});

test("rooms give their players datagrams through one UDP port, after a drop too", async () => {
  const peers = provideWebRtc();
  const { port } = httpServer.address() as AddressInfo;
  colyseus.define(
    "fast",
    class extends WalkRoom {
      override webrtc = { port, host: LOOPBACK };
    },
  );
  const entries = [await enter(() => sdk.create("fast")), await enter(() => sdk.create("fast"))];

  for (const { player, room, seat } of entries) {
    await usesTransport(player, "datagram");
    await player.survive(() => socketOf(room, seat).terminate());
    await usesTransport(player, "datagram");
    expect(await player.walk()).toBeGreaterThan(0);
    expect(peers.at(-1)!.remoteDescription.sdp).toContain(`${LOOPBACK} ${port} typ host`);
    await room.disconnect();
  }

  await vi.waitFor(() => udpSocket(port), { timeout: 10_000 });
});

test("a link reports the bytes that wait in its socket", async () => {
  const { room } = await create();
  const accept = vi.spyOn(room.server, "accept");
  const { seat } = await enter(() => sdk.joinById(room.roomId));
  const link: Link = accept.mock.calls[0]![0];
  const socket = socketOf(room, seat);

  while (socket.bufferedAmount === 0) socket.send(Buffer.alloc(1 << 16));

  expect(link.bufferedBytes).toBe(socket.bufferedAmount);
  socket.terminate();
});
