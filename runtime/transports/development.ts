/** What `listen` and the saves do for a game that runs in the Vite plugin's dev server. */
import { Server } from "../server/server.js";
import { hostingPortOf } from "../server/tools.js";
import type { HostedServer } from "./hosted-server.js";

/** The dev server keeps a `DevelopmentHost` under this key of its HTTP server and its store. It may have its own copy of netgen. */
export const IN_DEVELOPMENT: unique symbol = Symbol.for("netgen.inDevelopment");

export interface DevelopmentHost {
  /** The host closes this listener before it starts the game again, even if the game has lost it. */
  adopt(listener: { close(): unknown }): void;
  report(error: Error): void;
  /** The paths of a save that the schema has no place for. */
  noteDropped(paths: readonly string[]): void;
  /** Whether an error keeps a page from playing. Its player is then waited for, however long the cure takes. */
  hasBrokenPage(): boolean;
}

export function developmentHostOf(given: object): DevelopmentHost | undefined {
  return (given as { [IN_DEVELOPMENT]?: DevelopmentHost })[IN_DEVELOPMENT];
}

/** Tells the dev server of the game's errors, and starts the checks that would be too slow in production. */
export function joinDevelopment(httpServer: object, server: HostedServer, listener: { close(): unknown }): void {
  const host = developmentHostOf(httpServer);
  host?.adopt(listener);
  if (!host || !(server instanceof Server)) return;
  const { reporter, sessions } = hostingPortOf(server);
  if (reporter.firstError) host.report(reporter.firstError);
  server.on("error", (error) => host.report(error));
  server.on("tick", () => {
    if (host.hasBrokenPage()) for (const session of sessions.all) session.renewGrace();
  });
}
