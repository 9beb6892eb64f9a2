import { once } from "node:events";
import { createServer } from "node:http";
import type { Server as HttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server as TlsServer, TLSSocket } from "node:tls";
import { WebSocketServer } from "ws";
import type { ServerOptions } from "ws";
import { AcceptedSocket } from "./accepted-socket.js";
import { joinDevelopment } from "./development.js";
import { closeServer, driveTicks } from "./hosted-server.js";
import type { HostedServer } from "./hosted-server.js";
import { isCredential, isTrustedPage, readOrigins } from "./origins.js";
import { FrameStream } from "./small-frames.js";
import { refuseUpgrade, routeUpgrades } from "./upgrades.js";
import type { UpgradeHandler } from "./upgrades.js";
import { openWebRtcPort, prepareWebRtcPort } from "./webrtc-port.js";
import type { WebRtcOptions, WebRtcPort } from "./webrtc-port.js";
import { WebRtcLink } from "./webrtc-link.js";

/** Where and for whom `listen` takes connections. */
export interface ListenOptions {
  /** The TCP port: 2567 by default, or 0 for any free one. */
  readonly port?: number | undefined;
  /** The address to bind. The default is every interface. */
  readonly host?: string | undefined;
  /** An HTTP or HTTPS server to share, in place of `port` and `host`. It may start listening later. */
  readonly httpServer?: HttpServer | undefined;
  /** The URL path to answer. The default is every path on a port of its own, and "/" on a shared server. */
  readonly path?: string | undefined;
  /**
   * The origins whose pages may connect, such as "https://game.example". By default all may, but `admit` sees cookies
   * and other credentials only from pages of the server's own host.
   */
  readonly origins?: readonly string[] | undefined;
  /** Offers browsers a WebRTC data channel for states and inputs. It needs the node-datachannel package. */
  readonly webrtc?: boolean | WebRtcOptions | undefined;
  /** A connection is cut when more than this waits unsent for it. The default is 64 MiB. */
  readonly maxUnsentBytes?: number | undefined;
}

/** A server that is taking connections and running its ticks. */
export interface Listener {
  /** The TCP port, or 0 while a shared HTTP server has none. */
  readonly port: number;
  /** The URL at which a client on this machine connects. */
  readonly url: string;
  /**
   * Stops the ticks, closes the server, which tells its players why, and resolves once async "leave" listeners and
   * the last save are over and the sockets have closed. It rejects if that save never lands. A shared HTTP server
   * keeps running.
   */
  close(): Promise<void>;
}

/** An event of the HTTP server: a game on it has lost its lease, and is closing. */
export const HALTED = "netgen:halted";

const DEFAULT_PORT = 2567;
const DEFAULT_UNSENT_BYTES = 64 * 1024 * 1024;
const CLOSE_TIMEOUT_MS = 2000;

/** Serves a game over WebSocket, and calls `server.update()` on time until the listener is closed. */
export async function listen(server: HostedServer, options: ListenOptions = {}): Promise<Listener> {
  checkOptions(options);
  const listed = readOrigins(options.origins ?? [], "origins");
  const owned = !options.httpServer;
  const httpServer = options.httpServer ?? (await openHttpServer(options, server.limits.handshakeTimeoutMs));
  const { maxMessageBytes } = server.limits;
  const maxUnsentBytes = options.maxUnsentBytes ?? DEFAULT_UNSENT_BYTES;
  const sockets = createSocketServer(maxMessageBytes);
  let webRtc: WebRtcPort | undefined;
  let stopWaiting: (() => void) | undefined;
  let stopRouting: () => void;

  const upgrade: UpgradeHandler = (request, socket, head) => {
    const { headers: all, url = "/" } = request;
    // Every browser sends an origin. Other programs can send any value, so refusing those without one gains nothing.
    if (options.origins && all.origin !== undefined && !listed.has(all.origin)) return refuseUpgrade(socket, 403);
    const peer = { address: socket.remoteAddress ?? "", header: (name: string) => all[name]?.toString() };
    const headers = isTrustedPage(peer.header, listed, socket instanceof TLSSocket)
      ? all
      : Object.fromEntries(Object.entries(all).filter(([name]) => !isCredential(name)));
    // The ws of Bun takes the connection away from the socket, and reads it natively.
    const frames = process.versions.bun ? null : new FrameStream(socket);
    sockets.handleUpgrade(request, frames ?? socket, head, (webSocket) => {
      const stream = new AcceptedSocket(webSocket, frames, maxMessageBytes, maxUnsentBytes);
      const link = webRtc ? new WebRtcLink(stream, webRtc, webRtc.addressesFor(peer)) : stream;
      server.accept(link, { address: peer.address, headers, url });
    });
  };

  async function openWebRtc(webRtcOptions: WebRtcOptions): Promise<void> {
    const bind = await prepareWebRtcPort(webRtcOptions);
    if (httpServer.listening || webRtcOptions.port !== undefined) {
      webRtc = await openWebRtcPort(webRtcOptions, bound(httpServer));
      return;
    }
    const bindNow = (): void => {
      try {
        webRtc = bind(bound(httpServer));
      } catch (error) {
        // `listen` has resolved by now, so this goes where a TCP port that is taken would.
        httpServer.emit("error", error);
      }
    };
    httpServer.once("listening", bindNow);
    stopWaiting = () => httpServer.off("listening", bindNow);
  }

  async function release(): Promise<void> {
    stopWaiting?.();
    for (const socket of sockets.clients) socket.close();
    await new Promise((resolve) => sockets.close(resolve));
    webRtc?.close();
    if (owned) await new Promise((resolve) => httpServer.close(resolve).closeAllConnections());
  }

  try {
    if (options.webrtc) await openWebRtc(options.webrtc === true ? {} : options.webrtc);
    stopRouting = routeUpgrades(httpServer, options.path ?? (owned ? undefined : "/"), upgrade);
  } catch (error) {
    await release();
    throw error;
  }

  const stopTicks = driveTicks(server, () => {
    // The server has reported why it halts.
    listener.close().catch(() => {});
    httpServer.emit(HALTED);
  });
  let address = bound(httpServer);
  const port = (): number => (address ??= bound(httpServer))?.port ?? 0;
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    stopRouting();
    stopTicks();
    try {
      await closeServer(server);
    } finally {
      await release();
    }
  }

  const listener: Listener = {
    get port() {
      return port();
    },
    get url() {
      address ??= bound(httpServer);
      return `${httpServer instanceof TlsServer ? "wss" : "ws"}://${urlHost(address)}:${port()}${options.path ?? ""}`;
    },
    close: () => (closing ??= close()),
  };
  joinDevelopment(httpServer, server, listener);
  return listener;
}

function checkOptions({ httpServer, port, host, path }: ListenOptions): void {
  if (httpServer && (port !== undefined || host !== undefined)) {
    throw new Error("listen takes either `httpServer` or `port` and `host`. Pass those to the HTTP server's listen().");
  }
  if (path !== undefined && !/^\/[^?#]*$/.test(path)) {
    throw new Error(`The path "${path}" must start with a slash and have no query, as in "/game".`);
  }
}

function createSocketServer(maxPayload: number): WebSocketServer {
  // ws itself cuts a peer whose pings outrun the pongs that it reads.
  const options: ServerOptions & { closeTimeout: number } = {
    noServer: true,
    perMessageDeflate: false,
    maxPayload,
    closeTimeout: CLOSE_TIMEOUT_MS,
  };
  return new WebSocketServer(options);
}

async function openHttpServer({ port = DEFAULT_PORT, host }: ListenOptions, timeoutMs: number): Promise<HttpServer> {
  const requestTimeout = Math.min(Math.ceil(timeoutMs), 2 ** 31 - 1);
  const httpServer = createServer({ requestTimeout, connectionsCheckingInterval: 1000 }, (_request, response) => {
    response.writeHead(426, { Upgrade: "websocket", Connection: "close", "Content-Type": "text/plain" });
    response.end("This is a netgen server. Connect to it with a WebSocket.\n");
  });
  try {
    await once(httpServer.listen(port, host), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === "EADDRINUSE" ? "it is in use. Stop what holds it, or pass another `port`." : message;
    throw Object.assign(new Error(`Cannot listen on port ${port}: ${why}`, { cause }), { code });
  }
  // A failed accept, as when file descriptors run out, must not end the games that are running.
  httpServer.on("error", (error) => process.emitWarning(error));
  return httpServer;
}

function bound(httpServer: HttpServer): AddressInfo | undefined {
  const address = httpServer.address();
  return typeof address === "object" && address ? address : undefined;
}

function urlHost(info: AddressInfo | undefined): string {
  if (!info || info.address === "::" || info.address === "0.0.0.0") return "localhost";
  return info.family === "IPv6" ? `[${info.address}]` : info.address;
}
