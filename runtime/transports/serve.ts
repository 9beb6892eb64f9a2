/** The process around a game in production. In development, the Vite plugin does the same job. */
import { once } from "node:events";
import { type RequestListener, type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../world/errors.js";
import { HALTED } from "./listen.js";

/** Options of {@link serve}. */
export interface ServeOptions {
  /** Answers the requests that are not the game's, as `sirv("dist")` does. Without it they get 404. */
  readonly files?: RequestListener | undefined;
  /** The default is the environment's `PORT`, or 2567. */
  readonly port?: number | undefined;
  /** The address to bind. The default is the environment's `HOST`, or 127.0.0.1. */
  readonly host?: string | undefined;
}

/** Private to netgen: a game that runs. */
interface Running {
  close(): unknown;
}

/**
 * Makes this process a game's server. It opens a port, and passes its HTTP server to `start`. At SIGTERM, SIGINT or
 * SIGHUP it closes what `start` has returned, waits for that, and exits. If the game cannot start or close, or loses
 * its save to another process, it prints why and exits with 1.
 */
export async function serve(
  start: (httpServer: Server) => Running | Promise<Running>,
  options: ServeOptions = {},
): Promise<void> {
  let game: Running | undefined = undefined;
  let isClosing = false;
  async function close(): Promise<void> {
    // A terminal and a package manager may each send the same signal.
    if (isClosing) return;
    isClosing = true;
    if (game) console.log("Closing…");
    await game?.close();
    process.exit();
  }
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void close().catch(fail));

  const { files = (_request, response) => void response.writeHead(404).end() } = options;
  const httpServer = createServer((request, response) => {
    // A page that loaded now would find no game to connect to.
    if (!game) return void response.writeHead(503, { "Retry-After": 1, Refresh: 1 }).end("The game is starting.");
    try {
      files(request, response);
    } catch {
      // Such as sirv, for a bad Range header. That must not end the game.
      response.destroy();
    }
  });
  httpServer.once(HALTED, () => {
    process.exitCode = 1;
    // The server has reported the loss, for which its close rejects too.
    close().catch(() => process.exit());
  });
  const host = options.host ?? (process.env.HOST || "127.0.0.1");
  const port = options.port ?? portOfEnvironment();
  await once(httpServer.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const isTaken = error.code === "EADDRINUSE";
    fail(
      isTaken
        ? `Port ${port} is in use. Stop the program that has it, or set PORT.`
        : `Cannot listen on ${host}, port ${port}: ${error.message}. Check HOST and PORT.`,
    );
  });
  game = await (async () => start(httpServer))().catch(fail);
  const shown = host.includes(":") ? `[${host}]` : host;
  console.log(`Play at http://${shown}:${(httpServer.address() as AddressInfo).port}/`);
}

function portOfEnvironment(): number {
  const text = process.env.PORT?.trim() || "2567";
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  return fail(`PORT is "${text}", which is no port. Set it to a whole number up to 65535.`);
}

/** netgen's own errors name their cure, and a stack would only bury it. By name, as the game may have another copy. */
function fail(error: unknown): never {
  console.error(
    error instanceof Error && (error.name === "SaveError" || "isStoreFailure" in error) ? messageOf(error) : error,
  );
  process.exit(1);
}
