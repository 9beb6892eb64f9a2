import { once } from "node:events";
import { type Server, createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { startProfile } from "../measure/profiler.js";
import { LOOPBACK, type ServerOrders, type Shape, obey } from "./contract.js";
import type { GameWorld } from "./game-world.js";

/** What one side's server is given, and where it counts. */
export class Site {
  readonly httpServer: Server = createServer();
  readonly worlds: GameWorld[] = [];
  playerTicks: number = 0;

  get url(): string {
    return `ws://${LOOPBACK}:${(this.httpServer.address() as AddressInfo).port}`;
  }

  async listen(): Promise<void> {
    await once(this.httpServer.listen(0, LOOPBACK), "listening");
  }
}

interface Game extends Pick<ServerOrders, "open" | "freeze" | "snapshot"> {
  work(): number;
}

/** Makes this process a server of worlds with pawns. `open` starts them, and returns the address of each. */
export function serveWorlds(open: (shape: Shape, site: Site) => Promise<string[]>): void {
  serveGame((site) => ({
    open: (shape) => open(shape, site),
    work: () => site.playerTicks,
    freeze() {
      for (const world of site.worlds) world.isMoving = false;
    },
    snapshot: () => site.worlds.map((world) => world.snapshot())[0] ?? null,
  }));
}

/** Makes this process a measured server. */
export function serveGame(create: (site: Site) => Game): void {
  const site = new Site();
  const game = create(site);
  const sockets: Socket[] = [];
  const total = (key: "bytesWritten" | "bytesRead"): number => sockets.reduce((sum, socket) => sum + socket[key], 0);
  let stopProfile = (): void => {};
  site.httpServer.on("connection", (socket) => sockets.push(socket));
  obey({
    open: game.open,
    read() {
      const { user, system } = process.cpuUsage();
      return {
        cpuMicroseconds: user + system,
        elapsedMs: performance.now(),
        work: game.work(),
        bytesDown: total("bytesWritten"),
        bytesUp: total("bytesRead"),
      };
    },
    startProfile: (file) => void (stopProfile = startProfile(file)),
    freeze() {
      stopProfile();
      game.freeze();
    },
    snapshot: game.snapshot,
  });
}
