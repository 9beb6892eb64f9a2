import type { Server as HttpServer } from "node:http";
import { type Listener, listen } from "netgen/node";
import { createServer } from "../generated/index.js";
import { addRules } from "./rules.js";

/** Runs the game on an HTTP server: Vite's in development, and that of start.ts in production. */
export default function host(httpServer: HttpServer): Promise<Listener> {
  const server = createServer({ tickRate: 30 });
  addRules(server);
  return listen(server, { httpServer, path: "/game" });
}
