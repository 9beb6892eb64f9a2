import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type AuthContext, type Client, Server, ServerError, matchMaker } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { RequestError } from "netgen";
import { NetgenRoom, colyseusConnector } from "netgen/colyseus";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createGame } from "../../scenes/network.js";
import { LOOPBACK, openSocket, play, until } from "../../transports/helpers.js";

const httpServer = createServer();
const transport = new WebSocketTransport({ server: httpServer });
const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });
let url: string;
let sdk: Sdk;

beforeAll(async () => {
  await colyseus.listen(0, LOOPBACK);
  sdk = new Sdk((url = `ws://${LOOPBACK}:${(httpServer.address() as AddressInfo).port}`));
});

afterAll(() => colyseus.gracefullyShutdown(false));

/** Defines a room whose `hook` throws, and tries to enter it. */
async function failIn(hook: string, error: Error) {
  const [reported, logged]: unknown[][] = [[], []];
  const log = vi.spyOn(console, "error").mockImplementation((...args) => void logged!.push(...args));
  onTestFinished(() => log.mockRestore());
  const pass = (name: string) => (name === hook ? Promise.reject(error) : Promise.resolve());
  class Failing extends NetgenRoom {
    override onAuth = () => pass("onAuth").then(() => true);

    async createServer() {
      await pass("createServer");
      const server = createGame();
      server.on("error", ({ cause }) => reported!.push(cause));
      return server;
    }

    override async onCreate(options: unknown) {
      await super.onCreate(options);
      await pass("onCreate");
    }

    override async onJoin(client: Client) {
      await super.onJoin(client);
      await pass("onJoin");
    }
  }
  colyseus.define("failing", Failing);
  const told = await sdk.create("failing").then(String, ({ message }: Error) => message);
  return { told, reported, logged };
}

const HOOKS = ["createServer", "onCreate", "onAuth", "onJoin"];

test.each(HOOKS)("an error in %s goes to the operator, and not to the client", async (hook) => {
  const error = hook === "onJoin" ? new ServerError(400, "hunter2") : new Error("hunter2");
  const { told, reported, logged } = await failIn(hook, error);
  expect(told).toBe("The server could not admit the player.");
  expect(hook === "createServer" ? logged : reported).toContain(error);
});

test.each(HOOKS)("a RequestError in %s goes to the client", async (hook) => {
  expect(await failIn(hook, new RequestError("Closed today."))).toMatchObject({ told: "Closed today.", reported: [] });
});

test("in a room with no onAuth, admit gets no auth", async () => {
  class Open extends NetgenRoom {
    createServer = () => createGame({ admit: (_data, { auth }) => auth });
  }
  colyseus.define("open", Open);
  await expect(play(colyseusConnector(sdk, () => sdk.create("open")))).rejects.toThrow("refused");
});

test.each([
  ["https://portal.example", null],
  ["https://www.example", "session=ada"],
  [`http://${LOOPBACK}:5173`, "session=ada"],
])("from a page on %s, onAuth sees the cookie %s", async (origin, cookie) => {
  const seen: unknown[] = [];
  class Club extends NetgenRoom {
    override trustedOrigins = ["https://www.example"];
    createServer = () => createGame();

    override onAuth(_client: Client, _options: unknown, { headers }: AuthContext) {
      return seen.push(headers.get("cookie"));
    }
  }
  colyseus.define("club", Club);
  const { processId, roomId, sessionId } = await matchMaker.create("club");
  await openSocket(`${url}/${processId}/${roomId}?sessionId=${sessionId}`, {
    origin,
    headers: { cookie: "session=ada" },
  });
  await until(() => seen.length);
  expect(seen).toEqual([cookie]);
});

test.each([
  [new Error("hunter2"), "The server could not admit the player.", true],
  [new RequestError("Closed today."), "Closed today.", false],
])("of %s in a static onAuth, the client is told %j", async (error, told, isLogged) => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  class Locked extends NetgenRoom {
    static override onAuth = () => Promise.reject(error);
    createServer = () => createGame();
  }
  colyseus.define("locked", Locked);
  expect(await sdk.create("locked").then(String, ({ message }: Error) => message)).toBe(told);
  expect(log.mock.calls.flat().includes(error)).toBe(isLogged);
});

test.each([
  ["https://portal.example", null],
  ["https://www.example", "session=ada"],
  [`http://${LOOPBACK}:5173`, "session=ada"],
])("from a page on %s, a static onAuth sees the cookie %s", async (origin, cookie) => {
  const seen: unknown[] = [];
  class Club extends NetgenRoom {
    createServer = () => createGame();

    static override async onAuth(token: string, _options: unknown, { headers }: AuthContext) {
      return seen.push(token, headers.get("cookie"));
    }
  }
  class Lounge extends Club {
    static override trustedOrigins = ["https://www.example"];
  }
  colyseus.define("club", Club);
  colyseus.define("lounge", Lounge);
  const headers = { origin, cookie: "session=ada", authorization: "Bearer own", "content-type": "application/json" };
  await fetch(`${url.replace("ws", "http")}/matchmake/create/lounge`, { method: "POST", headers, body: "{}" });
  expect(seen).toEqual(["own", cookie]);
});
