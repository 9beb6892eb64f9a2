import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server, matchMaker } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { RequestError } from "netgen";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { type Persistence, characters, persist } from "netgen/saves";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import type { WebSocket } from "ws";
import { memoryStorage } from "../../memory-storage.js";
import { createGame } from "../../scenes/network.js";
import { LOOPBACK, play, until } from "../../transports/helpers.js";

const httpServer = createServer();
const transport = new WebSocketTransport({ server: httpServer });
const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });
let sdk: Sdk;

beforeAll(async () => {
  await colyseus.listen(0, LOOPBACK);
  sdk = new Sdk(`ws://${LOOPBACK}:${(httpServer.address() as AddressInfo).port}`);
});

afterAll(() => colyseus.gracefullyShutdown(false));

function defineTown(name: string) {
  const town = { store: new Map<string, string>(), saves: [] as Persistence[], failsIn: "", waitMs: 300 };
  const pass = (hook: string) => (town.failsIn === hook ? Promise.reject(new RequestError("A bug.")) : undefined);
  class Town extends NetgenRoom {
    async createServer() {
      const server = createGame();
      server.on("error", () => {});
      town.saves.push(await persist(server, { store: town.store, waitMs: town.waitMs }));
      await pass("createServer");
      return server;
    }

    override async onCreate(options: unknown) {
      await super.onCreate(options);
      await pass("onCreate");
    }
  }
  colyseus.define(name, Town);
  return town;
}

test("a client that creates a second room for a key is refused, and the first saves on", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const { saves } = defineTown("busy");
  await play(colyseusConnector(sdk, () => sdk.joinOrCreate("busy")));
  await expect(sdk.create("busy")).rejects.toThrow("The server could not admit the player.");
  expect(saves).toHaveLength(1);
  await saves[0].save();
});

test.each(["createServer", "onCreate"])("a room that fails in %s gives its key back", async (hook) => {
  const town = Object.assign(defineTown(hook), { failsIn: hook, waitMs: 10_000 });
  await expect(sdk.create(hook)).rejects.toThrow("A bug.");
  town.failsIn = "";
  await play(colyseusConnector(sdk, () => sdk.joinOrCreate(hook)));
});

test("a room that has lost its key is disposed", async () => {
  const { store, saves } = defineTown("lost");
  const { roomId } = await matchMaker.createRoom("lost", {});
  store.set("world", JSON.stringify({ netgen: "characters", revision: 5, writer: "another" }));
  await expect(saves[0].save()).rejects.toThrow("has taken over");
  await until(() => !matchMaker.getLocalRoomById(roomId));
});

test("a page that is reloaded in a transfer, once the other room has the character, finds its player there", async () => {
  const store = new Map<string, string>();
  let finishJoin!: () => void;
  const join = new Promise<void>((resolve) => (finishJoin = resolve));
  class Zone extends NetgenRoom {
    async createServer({ isSlow = false }) {
      const server = createGame({ admit: String, identify: String });
      await characters(server, { store });
      if (isSlow) server.on("join", () => join);
      return server;
    }
  }
  colyseus.define("zone", Zone);
  const zoneOf = ({ roomId }: { roomId: string }) => matchMaker.getLocalRoomById(roomId) as Zone;
  const [storage, copy] = [memoryStorage(), memoryStorage()];
  const [seat, reservation] = [await sdk.create("zone"), await matchMaker.create("zone", { isSlow: true })];
  const [from, to] = [zoneOf(seat), zoneOf(reservation)];
  const offline = {
    reconnect: () => new Promise<never>(() => {}),
    consumeSeatReservation: sdk.consumeSeatReservation.bind(sdk),
    settings: sdk.settings,
  };
  await play(
    colyseusConnector(offline, async () => seat),
    "ada",
    { storage },
  );

  from.transfer(from.server.players[0]!, reservation).catch(() => {});
  await until(() => to.server.players.length);
  for (const [key, value] of storage.items) copy.setItem(key, value);
  for (const room of [from, to]) (room.clients[0]!.ref as WebSocket).terminate();
  finishJoin();
  const reloaded = await play(
    colyseusConnector(sdk, () => sdk.create("zone")),
    "ada",
    { storage: copy },
  );

  expect(await reloaded.walk()).toBeGreaterThan(0);
  // The first room has not heard of the arrival, so its player is in the grace period.
  const states = [from, to].map(({ server }) => server.players.map(({ isConnected }) => isConnected));
  expect(states).toEqual([[false], [true]]);
});
