/** What `listen` does for a game that runs in the Vite plugin's dev server. */
import { Server } from "../server/server.js";
import { hostingPortOf } from "../server/tools.js";
import type { HostedServer } from "./hosted-server.js";

/** The dev server keeps a `DevelopmentHost` under this key of its HTTP server. It may have its own copy of netgen. */
export const IN_DEVELOPMENT: unique symbol = Symbol.for("netgen.inDevelopment");

export interface DevelopmentHost {
  /** The host closes this listener before it starts the game again, even if the game has lost it. */
  adopt(listener: { close(): unknown }): void;
  report(error: Error): void;
}

/** Tells the dev server of the game's errors, and starts the checks that would be too slow in production. */
export function joinDevelopment(httpServer: object, server: HostedServer, listener: { close(): unknown }): void {
  const host = (httpServer as { [IN_DEVELOPMENT]?: DevelopmentHost })[IN_DEVELOPMENT];
  host?.adopt(listener);
  if (!host || !(server instanceof Server)) return;
  const { firstError } = hostingPortOf(server).reporter;
  if (firstError) host.report(firstError);
  server.on("error", (error) => host.report(error));
}
