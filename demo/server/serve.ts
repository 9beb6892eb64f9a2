import { once } from "node:events";
import { type IncomingMessage, type RequestListener, createServer as createHttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { init as loadRapier } from "@dimforge/rapier3d-compat";
import type { Server } from "netgen";
import { WebSocketServer } from "ws";
import { createServer } from "../../generated/index.js";
import { type Schema as FootballSchema, createServer as createFootballServer } from "../football/generated/index.js";
import { FOOTBALL_OPTIONS, hostFootball } from "../football/host.js";
import { SocketLink } from "../net/socket-link.js";
import { type GameServer, SERVER_OPTIONS, hostGame } from "./game.js";
import { FOOTBALL_PATH, buildSite } from "./site.js";

/** Where to serve the demo, and with how many bots. Port 0 is any free one. */
export interface DemoOptions {
  readonly host: string;
  readonly port: number;
  readonly bots: number;
}

/** A demo that is running. */
export interface Demo {
  readonly url: string;
  readonly server: GameServer;
  readonly football: Server<FootballSchema>;
  close(): Promise<void>;
}

/** Serves both games and their pages on one port. `site` is the result of an earlier `buildSite`, which is slow. */
export async function serveDemo({ host, port, bots }: DemoOptions, site?: RequestListener): Promise<Demo> {
  await loadRapier();
  const httpServer = createHttpServer(site ?? (await buildSite()));
  await once(httpServer.listen(port, host), "listening");

  // The pages write their input once a frame, and a hidden tab gets no frames in which to let go of its keys.
  const server = createServer({ ...SERVER_OPTIONS, limits: { maxPlayers: 32, inputHoldMs: 500 } });
  hostGame(server, bots);
  const football = createFootballServer(FOOTBALL_OPTIONS);
  hostFootball(football);

  const sockets = new WebSocketServer({
    server: httpServer,
    maxPayload: server.limits.maxMessageBytes,
    verifyClient: ({ req }: { req: IncomingMessage }) => isFromOwnPage(req),
  });
  sockets.on("connection", (socket, { url }) => {
    socket.on("error", () => socket.terminate());
    (url === FOOTBALL_PATH ? football : server).accept(new SocketLink(socket));
  });

  let timer: NodeJS.Timeout;
  function runTicks(): void {
    timer = setTimeout(runTicks, Math.ceil(Math.min(server.update(), football.update())));
  }
  runTicks();

  return {
    url: urlOf(httpServer.address() as AddressInfo),
    server,
    football,
    async close(): Promise<void> {
      clearTimeout(timer);
      server.close();
      football.close();
      for (const socket of sockets.clients) socket.terminate();
      await new Promise((resolve) => httpServer.close(resolve).closeAllConnections());
    },
  };
}

/** Browsers let any site open a WebSocket to this machine, so the server has to tell them apart. */
function isFromOwnPage({ headers: { origin, host } }: IncomingMessage): boolean {
  return origin === undefined || (URL.canParse(origin) && new URL(origin).host === host);
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (address === "0.0.0.0" || address === "::") return `http://localhost:${port}/`;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${port}/`;
}
