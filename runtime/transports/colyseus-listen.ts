/** A whole Colyseus server, on an HTTP server that it shares. It can close and start again in one process. */
import { type IncomingMessage, type RequestListener, type Server as HttpServer, createServer } from "node:http";
import type { Duplex } from "node:stream";
import { type Room, Server, type ServerOptions, createNodeMatchmakingMiddleware, matchMaker } from "@colyseus/core";
import { selectProcessBySchema } from "./colyseus-placement.js";
import { NetgenRoom } from "./colyseus-room.js";
import { IN_DEVELOPMENT, joinDevelopment } from "./development.js";
import { answerJson, pathOf, routeRequests } from "./requests.js";
import { refuseUpgrade } from "./upgrades.js";

/** Options of {@link listenRooms}. */
export interface ListenRoomsOptions {
  /** The rooms answer `/matchmake` and their own WebSockets on it. All else stays with its other listeners. */
  readonly httpServer: HttpServer;
  /** The class of each room, by its name. */
  readonly rooms: Readonly<Record<string, new () => Room>>;
  /**
   * The one room that a client may ask for, with `joinOrCreate`. It gets into others only by `transfer`, so it cannot
   * create rooms or choose their options.
   */
  readonly entrance: string;
  /** Shares the rooms with all processes on this Redis. It needs @colyseus/redis-presence and @colyseus/redis-driver. */
  readonly redisUrl?: string | undefined;
  /** With `redisUrl`: where players reach this very process, as in `"eu1.game.example"`. The default is the bound address. */
  readonly publicAddress?: string | undefined;
}

/** What {@link listenRooms} gives. */
export interface RoomListener {
  /** Takes no new players, and resolves when each room has closed and saved. It waits for `finishWithinMs`. */
  close(): Promise<void>;
}

/** The path has a process id and a room id. */
const ROOM_SOCKET = /\/[\w-]+\/[\w-]+\?(.*&)?sessionId=/;

let isListening = false;

/** Runs Colyseus rooms on an HTTP server, such as that of `serve` or of the Vite plugin. It needs @colyseus/ws-transport. */
export async function listenRooms(options: ListenRoomsOptions): Promise<RoomListener> {
  const { httpServer, rooms, entrance } = options;
  if (!Object.hasOwn(rooms, entrance)) {
    throw new Error(`listenRooms: the entrance "${entrance}" is not in \`rooms\`: ${Object.keys(rooms).join(", ")}.`);
  }
  const { WebSocketTransport } = await import("@colyseus/ws-transport");
  if (isListening) throw new Error("listenRooms: Colyseus has one matchmaker in a process. Close the first listener.");
  const cluster = await clusterOf(options);
  isListening = true;
  // Colyseus answers all that reaches its HTTP server, and closes it at the end. So it gets one that never listens.
  const inner = createServer();
  const transport = new WebSocketTransport({ noServer: true }).attachToServer(inner);
  const colyseus = new Server({
    ...cluster,
    transport,
    greet: false,
    gracefullyShutdown: false,
    selectProcessIdToCreateRoom: selectProcessBySchema,
  });
  const stops: (() => void)[] = [];
  let closed: Promise<void> | undefined;
  const listener: RoomListener = { close: () => (closed ??= close()) };

  async function close(): Promise<void> {
    const shutdown = colyseus.gracefullyShutdown(false);
    // An edit must not wait for a match.
    if (IN_DEVELOPMENT in httpServer) await Promise.allSettled(matchMaker.disconnectAll());
    await shutdown;
    for (const stop of stops) stop();
    for (const name of Object.keys(rooms)) colyseus.removeRoomType(name);
    inner.emit("close");
    isListening = false;
  }

  for (const [name, type] of Object.entries(rooms)) {
    colyseus.define(name, type).on("create", (room: Room) => {
      if (room instanceof NetgenRoom) joinDevelopment(httpServer, room.server, listener);
    });
  }
  await colyseus.serverless().catch(async (error: unknown) => {
    await listener.close();
    throw error;
  });
  stops.push(routeRequests(httpServer, "/matchmake", matchmaking(entrance)), shareUpgrades(httpServer, inner));
  return listener;
}

async function clusterOf({ httpServer, redisUrl, publicAddress }: ListenRoomsOptions): Promise<ServerOptions> {
  if (!redisUrl) return {};
  const address = publicAddress?.replace(/^\w+:\/\/|\/$/g, "") || boundAddress(httpServer);
  const { RedisPresence } = await import("@colyseus/redis-presence");
  const { RedisDriver } = await import("@colyseus/redis-driver");
  return { presence: new RedisPresence(redisUrl), driver: new RedisDriver(redisUrl), publicAddress: address };
}

function boundAddress(httpServer: HttpServer): string {
  const bound = httpServer.address();
  if (!bound || typeof bound === "string" || ["0.0.0.0", "::"].includes(bound.address)) {
    throw new Error(
      'listenRooms: with Redis, players must reach each process at an address of its own. Give `publicAddress`, as in "eu1.game.example".',
    );
  }
  return `${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`;
}

function matchmaking(entrance: string): RequestListener {
  const answer = createNodeMatchmakingMiddleware();
  return (request, response) => {
    const path = pathOf(request);
    if (path !== `/matchmake/joinOrCreate/${entrance}` && !/^\/matchmake\/reconnect\/[\w-]+$/.test(path)) {
      return answerJson(response, 403, { error: `A client can only call joinOrCreate("${entrance}").` });
    }
    answer(request, response, () => answerJson(response, 400, { error: "That is no request for a seat." })).catch(() =>
      response.destroy(),
    );
  };
}

function shareUpgrades(httpServer: HttpServer, inner: HttpServer): () => void {
  const dispatch = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    // Node removes its own error listener on an upgrade, and a reset with no listener would end the process.
    socket.on("error", () => socket.destroy());
    if (ROOM_SOCKET.test(request.url ?? "")) inner.emit("upgrade", request, socket, head);
    else if (httpServer.listenerCount("upgrade") === 1) refuseUpgrade(request.socket, 404);
  };
  httpServer.on("upgrade", dispatch);
  return () => void httpServer.off("upgrade", dispatch);
}
