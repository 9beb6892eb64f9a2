import type { Server as HttpServer } from "node:http";
import { admitVisitor } from "netgen/accounts";
import { type Listener, listen } from "netgen/node";
import { type SaveStore, characters, persist } from "netgen/saves";
import { createServer } from "../generated/index.js";
import { OLDEST_RELEASE, RELEASE } from "./release.js";
import { addRules } from "./rules.js";

/** Runs the game. Vite calls this in development, and start.ts in production. */
export default async function host(httpServer: HttpServer, store: SaveStore): Promise<Listener> {
  const server = createServer({
    tickRate: 30,
    release: RELEASE,
    oldestRelease: OLDEST_RELEASE,
    admit: admitVisitor,
    identify: (visitor) => visitor.id,
  });
  await persist(server, { store });
  addRules(server, await characters(server, { store }));
  return listen(server, { httpServer, path: "/game" });
}
