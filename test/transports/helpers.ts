/** Set-up for tests that use real sockets. All of it is on loopback, and is undone when the test ends. */
import { fork } from "node:child_process";
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { fileURLToPath } from "node:url";
import type { Connector, DisconnectReason, TokenStorage } from "netgen";
import { listen } from "netgen/node";
import type { ListenOptions } from "netgen/node";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import type { ClientOptions } from "ws";
import { createClient } from "../fixtures/network/generated/index.js";
import { WalkerController } from "../fixtures/network/schema/walker.js";
import { createGame } from "../scenes/network.js";
import type { Game, GameOptions } from "../scenes/network.js";

export const LOOPBACK = "127.0.0.1";

/** Resolves with the first truthy value of `condition`. */
export function until<T>(condition: () => T | Promise<T>) {
  return vi.waitUntil(condition, { timeout: 30_000, interval: 5 });
}

/** The reasons for which players leave a server from now on. */
export function departuresFrom(server: Game) {
  const reasons: DisconnectReason[] = [];
  server.on("leave", (_player, reason) => reasons.push(reason));
  return reasons;
}

/** Starts the game, on a free port unless it is given an HTTP server. */
export async function serve(options: ListenOptions = {}, gameOptions?: GameOptions) {
  const server = createGame(gameOptions);
  const listener = await listen(server, options.httpServer ? options : { port: 0, host: LOOPBACK, ...options });
  onTestFinished(() => listener.close());
  return { server, listener, url: listener.url, departures: departuresFrom(server) };
}

/** Connects a client that runs a frame loop, and waits for its walker. */
export async function play(
  target: string | Connector,
  data?: unknown,
  options: { storage?: TokenStorage; key?: string } = {},
) {
  const client = createClient();
  const statuses: string[] = [];
  client.on("status", (status) => statuses.push(status));
  const frames = setInterval(() => client.update(), 10);
  onTestFinished(() => {
    clearInterval(frames);
    client.close();
  });
  await client.connect(target, { data, ...options });
  const controller = () => client.controller(WalkerController)!;
  await until(() => controller()?.pawn);

  return {
    client,
    statuses,
    controller,
    /** Walks until the server has confirmed five more steps, which takes inputs one way and states the other. */
    async walk() {
      const before = controller().pawn!.confirmedSteps;
      controller().pendingInput.walking = true;
      await until(() => controller().pawn!.confirmedSteps >= before + 5);
      return controller().pawn!.confirmedSteps - before;
    },
    /** Breaks the connection, and waits until the client has another. */
    async survive(breakConnection: () => void) {
      const seen = statuses.length;
      breakConnection();
      await until(() => statuses.length >= seen + 2);
      return statuses.slice(seen);
    },
    /** Waits until the client has given up its connection for good. */
    ended: () => until(() => client.status === "closed" && client.disconnectReason),
  };
}

/** Opens a WebSocket that speaks no netgen. It rejects if the upgrade is refused. */
export async function openSocket(url: string, options: ClientOptions = {}) {
  const socket = new WebSocket(url, options);
  const closed = new Promise<number>((resolve) => socket.on("close", resolve));
  socket.on("error", () => {});
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  return { socket, closed };
}

/** A connector whose WebSockets the test can cut, pause or write to. It ignores the transport's own signals. */
export function exposedConnector(url: string) {
  const sockets: WebSocket[] = [];
  const signals: Buffer[] = [];
  const connect: Connector = async () => {
    const socket = new WebSocket(url).on("error", () => {});
    sockets.push(socket);
    await once(socket, "open");
    return {
      datagramBytes: 0,
      bufferedBytes: 0,
      send: (bytes) => socket.send(bytes),
      close: () => socket.terminate(),
      listen(receiver) {
        socket.on("message", (data: Buffer) => ((data[0]! & 15) === 15 ? signals.push(data) : receiver.receive(data)));
        socket.on("close", (code) => receiver.closed({ code: "lost", message: `closed with ${code}` }));
      },
    };
  };
  return { connect, signals, socket: () => sockets.at(-1)! };
}

/** Binds a TCP, HTTP or HTTPS server to a free port. */
export async function bind(server: Server) {
  await once(server.listen(0, LOOPBACK), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** Runs a TypeScript file in a child process, and waits for the first message from it. */
export async function startProcess(file: URL, args: string[] = []) {
  const child = fork(fileURLToPath(file), args, { execArgv: ["--import", "tsx"] });
  const exited = new Promise<number | null>((resolve) => child.on("exit", resolve));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const message = await new Promise<string>((resolve, reject) => {
    child.once("message", resolve);
    void exited.then((code) => reject(new Error(`${file.pathname} exited with ${code} before it was ready`)));
  });
  return { child, message, exited };
}
