/** Shares the WebSocket upgrades of one HTTP server between listeners, and with handlers that are not ours. */
import { STATUS_CODES } from "node:http";
import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";

/** Takes over a connection that asks to become a WebSocket. */
export type UpgradeHandler = (request: IncomingMessage, socket: Socket, head: Buffer) => void;

interface Router {
  /** The key `undefined` stands for every path. */
  readonly routes: Map<string | undefined, UpgradeHandler>;
  readonly dispatch: UpgradeHandler;
}

const UNCLAIMED_TIMEOUT_MS = 10_000;

// One router for each HTTP server, so that it can tell a path that no listener has from one that another has.
const routers = new WeakMap<Server, Router>();

/** Sends the upgrades for `path`, or for every path, to `handler` until the returned function is called. */
export function routeUpgrades(httpServer: Server, path: string | undefined, handler: UpgradeHandler): () => void {
  const router = routers.get(httpServer) ?? createRouter(httpServer);
  if (router.routes.has(path)) {
    throw new Error(`Another netgen listener has the path "${path}" on this HTTP server. Give each its own \`path\`.`);
  }
  router.routes.set(path, handler);
  return () => {
    router.routes.delete(path);
    if (router.routes.size > 0) return;
    httpServer.off("upgrade", router.dispatch);
    routers.delete(httpServer);
  };
}

/** Answers an upgrade with an HTTP error. */
export function refuseUpgrade(socket: Socket, status: number): void {
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`, () =>
    socket.destroy(),
  );
}

function createRouter(httpServer: Server): Router {
  const routes: Router["routes"] = new Map();
  const dispatch: UpgradeHandler = (request, socket, head) => {
    // Node removes its own error listener on an upgrade, and a reset with no listener would end the process.
    socket.on("error", () => socket.destroy());
    const shared = httpServer.listenerCount("upgrade") > 1;
    // A netgen client names no subprotocol. Vite's does, and uses the path "/".
    const foreign = shared && request.headers["sec-websocket-protocol"] !== undefined;
    const handler = foreign ? undefined : (routes.get(request.url?.split("?", 1)[0]) ?? routes.get(undefined));
    if (handler) handler(request, socket, head);
    else if (shared) dropIfUnclaimed(socket);
    else refuseUpgrade(socket, 404);
  };
  const router = { routes, dispatch };
  routers.set(httpServer, router);
  httpServer.on("upgrade", dispatch);
  return router;
}

function dropIfUnclaimed(socket: Socket): void {
  const { bytesWritten } = socket;
  // Where another handler ran first it may have answered already, and then it is reading.
  const drop = (): void => {
    if (socket.bytesWritten === bytesWritten && !socket.readableFlowing) socket.destroy();
  };
  const timer = setTimeout(drop, UNCLAIMED_TIMEOUT_MS).unref();
  socket.once("close", () => clearTimeout(timer));
}
