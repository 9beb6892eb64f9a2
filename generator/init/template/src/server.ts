import type { Server as HttpServer } from "node:http";
import { type Listener, listen } from "netgen/node";
import { type SaveStore, persist } from "netgen/saves";
import { createServer } from "../generated/index.js";
import { addRules } from "./rules.js";

/** Runs the game. Vite calls this in development, and start.ts in production. */
export default async function host(httpServer: HttpServer, store: SaveStore): Promise<Listener> {
  const server = createServer({ tickRate: 30 });
  await persist(server, { store });
  addRules(server);
  return listen(server, { httpServer, path: "/game" });
}
