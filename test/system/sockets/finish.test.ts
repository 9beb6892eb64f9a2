import { createServer } from "node:http";
import { type AddressInfo, type Socket, connect, createServer as createTcpServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Server, matchMaker } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { listen } from "netgen/node";
import { characters, persist } from "netgen/saves";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import * as bank from "../../fixtures/bank-1/generated/index.js";
import { Hero, Pad, shop } from "../../fixtures/bank-1/schema/index.js";
import { Walker } from "../../fixtures/network/schema/walker.js";
import { type Game, createGame } from "../../scenes/network.js";
import { LOOPBACK, bind, play, serve, until } from "../../transports/helpers.js";
import { udpRelay } from "../../transports/relays.js";
import { DATABASES } from "../databases.js";
import { openStore } from "../open-store.js";
import { provideWebRtc, usesTransport } from "./webrtc-peers.js";

const RED_WINS = { code: "finished", message: "Red wins." };

test("a listener's close waits for a client whose link stalls for longer than a socket's close may take", async () => {
  const { server, listener } = await serve();
  let down!: [far: Socket, near: Socket];
  const relay = createTcpServer((near) => {
    const far = connect(listener.port, LOOPBACK).on("error", () => near.destroy());
    near
      .on("error", () => far.destroy())
      .pipe(far)
      .pipe(near);
    down = [far, near];
  });
  const { client, controller } = await play(`ws://${LOOPBACK}:${await bind(relay)}`);
  const [far, near] = down;
  far.unpipe(near);
  server.entities(Walker)[0]!.requestsRun = 7;
  void server.finish("Red wins.");
  let isClosed = false;
  const closed = listener.close().then(() => (isClosed = true));
  await sleep(2500);
  expect(isClosed).toBe(false);
  far.pipe(near);
  await closed;
  expect([client.disconnectReason, controller().pawn!.requestsRun]).toEqual([RED_WINS, 7]);
});

test("on WebRTC the result arrives, although the last datagrams do not", async () => {
  provideWebRtc();
  const relay = await udpRelay();
  const { server, listener, url } = await serve({ webrtc: { publicAddress: LOOPBACK, publicPort: relay.port } });
  relay.targetPort = listener.port;
  const player = await play(url);
  await usesTransport(player, "datagram");
  relay.toClient = false;
  server.entities(Walker)[0]!.requestsRun = 7;
  const { tick } = server;
  await until(() => server.tick > tick + 2);
  await server.finish("Red wins.");
  expect([await player.ended(), player.controller().pawn!.requestsRun]).toEqual([RED_WINS, 7]);
});

test("PostgreSQL keeps what a handler does after it has awaited finish, and not the match", async () => {
  const database = await DATABASES.PostgreSQL();
  async function startMatch() {
    const { store, close } = await openStore(database.url);
    const server = bank.createServer({ admit: String, identify: String });
    const { isLoaded } = await persist(server, { store, key: "match" });
    const heroes = await characters(server, { store });
    const heroOf = (player: (typeof server.players)[number]) => heroes.take(player, () => server.spawn(Hero));
    server.on("join", (player) => void server.spawnController(Pad, player, heroOf(player)));
    const listener = await listen(server, { port: 0, host: LOOPBACK });
    const client = bank.createClient();
    const frames = setInterval(() => client.update(), 10);
    onTestFinished(() => clearInterval(frames));
    await client.connect(listener.url, { data: "ada" });
    await heroes.save();
    return { server, client, isLoaded, hero: client.entities(Hero)[0]!, end: () => listener.close().then(close) };
  }

  const first = await startMatch();
  shop.pay = () => sleep(10).then(() => first.server.finish("Red wins."));
  onTestFinished(() => void (shop.pay = async () => {}));
  await first.hero.buy();
  await first.end();
  expect([first.client.disconnectReason, first.hero.gold]).toEqual([RED_WINS, 100]);

  await database.crashAndRestart();
  const next = await startMatch();
  await next.end();
  expect([next.isLoaded, next.hero.gold]).toEqual([false, 100]);
});

describe("a room", () => {
  const httpServer = createServer();
  const transport = new WebSocketTransport({ server: httpServer });
  const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });
  const isDisposed = (room: Match) => !matchMaker.getLocalRoomById(room.roomId);
  let sdk: Sdk;
  /** What each write of the store waits for. */
  let storeDelayMs = 0;

  class Match extends NetgenRoom<Game> {
    override autoDispose = false;

    async createServer() {
      const server = createGame();
      const kept = new Map<string, string>();
      const set = (key: string, text: string) => sleep(storeDelayMs).then(() => kept.set(key, text));
      await persist(server, { store: { get: (key) => kept.get(key), set } });
      return server;
    }
  }

  async function startMatch() {
    storeDelayMs = 0;
    const { roomId } = await matchMaker.createRoom("match", {});
    const room = matchMaker.getLocalRoomById(roomId) as Match;
    return { room, ...(await play(colyseusConnector(sdk, () => sdk.joinById(roomId)))) };
  }

  beforeAll(async () => {
    colyseus.define("match", Match);
    await colyseus.listen(0, LOOPBACK);
    sdk = new Sdk(`ws://${LOOPBACK}:${(httpServer.address() as AddressInfo).port}`);
  });

  test("locks at the finish, and disposes of itself once its player has the result", async () => {
    const { room, client, controller } = await startMatch();
    room.server.entities(Walker)[0]!.requestsRun = 7;
    void room.server.finish("Red wins.");
    expect(room.locked).toBe(true);
    await until(() => isDisposed(room));
    expect([client.disconnectReason, controller().pawn!.requestsRun]).toEqual([RED_WINS, 7]);
  });

  test("that is disconnected while it stores the result still delivers it", async () => {
    const { room, client } = await startMatch();
    storeDelayMs = 100;
    void room.server.finish("Red wins.");
    await room.disconnect();
    await until(() => client.status === "closed");
    expect(client.disconnectReason).toEqual(RED_WINS);
  });

  test("waits for a player who was away, and tells them", async () => {
    const { room, client } = await startMatch();
    const dropped = new Promise((resolve) => room.server.on("drop", resolve));
    (room.clients[0]!.ref as unknown as { terminate(): void }).terminate();
    await dropped;
    await room.server.finish("Red wins.");
    await until(() => client.status === "closed" && isDisposed(room));
    expect(client.disconnectReason).toEqual(RED_WINS);
  });

  test("lets its match finish at a shutdown, for no longer than finishWithinMs", async () => {
    const [long, short] = [await startMatch(), await startMatch()];
    long.room.finishWithinMs = 60_000;
    short.room.finishWithinMs = 300;
    const shutdown = colyseus.gracefullyShutdown(false);
    await until(() => short.client.disconnectReason?.subcode === "restarting");
    await long.walk();
    void long.room.server.finish("Red wins.");
    await shutdown;
    expect(long.client.disconnectReason).toEqual(RED_WINS);
  });
});
