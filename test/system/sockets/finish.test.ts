import { createServer } from "node:http";
import { type AddressInfo, type Socket, connect, createServer as createTcpServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Server, matchMaker } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { persist } from "netgen/saves";
import { beforeAll, describe, expect, test } from "vitest";
import { Walker } from "../../fixtures/network/schema/walker.js";
import { type Game, createGame } from "../../scenes/network.js";
import { LOOPBACK, bind, play, serve, until } from "../../transports/helpers.js";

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
