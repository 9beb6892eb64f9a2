import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server, matchMaker } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { expect, onTestFinished, test, vi } from "vitest";
import type { WebSocket } from "ws";
import { Walker } from "../../fixtures/network/schema/walker.js";
import { type Game, createGame } from "../../scenes/network.js";
import { LOOPBACK, play, until } from "../../transports/helpers.js";

const PING_MS = 100;

class LargeRoom extends NetgenRoom<Game> {
  createServer() {
    const server = createGame();
    for (let i = 1; i <= 2000; i++) server.spawn(Walker).confirmedSteps = Math.imul(i * i, 0x9e3779b1) >>> 0;
    return server;
  }
}

test("Colyseus's pings spare a client whose baseline is slow, and cut one that falls silent later", async () => {
  const httpServer = createServer();
  const transport = new WebSocketTransport({ server: httpServer, pingInterval: PING_MS });
  const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });
  colyseus.define("large", LargeRoom);
  await colyseus.listen(0, LOOPBACK);
  onTestFinished(() => colyseus.gracefullyShutdown(false));
  const sdk = new Sdk(`ws://${LOOPBACK}:${(httpServer.address() as AddressInfo).port}`);
  const seat = await sdk.create("large");
  const room = matchMaker.getLocalRoomById(seat.roomId) as LargeRoom;
  const socket = room.clients[0]!.ref as WebSocket;
  const ping = vi.spyOn(socket, "ping");
  // Nothing that the server writes from the join on leaves, as if the baseline were taking its time.
  const wire = (socket as unknown as { _socket: { cork(): void; uncork(): void } })._socket;
  room.server.on("join", () => wire.cork());

  const joining = play(colyseusConnector(sdk, async () => seat));
  await until(() => ping.mock.calls.length >= 8 || socket.readyState !== socket.OPEN);
  wire.uncork();

  const player = await joining;
  await player.walk();
  expect(player.statuses).toEqual(["connecting", "connected"]);

  await once(socket, "pong");
  const dropped = new Promise((resolve) => room.server.on("drop", (_player, reason) => resolve(reason)));
  wire.cork();
  expect(await dropped).toMatchObject({ code: "lost" });
});
