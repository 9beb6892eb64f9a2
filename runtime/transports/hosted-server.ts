/** What a transport needs of a server, and the timer that runs one. */
import type { ConnectionContext, ServerLimits } from "../server/settings.js";
import type { Link } from "../wire/link.js";
import type { Player } from "../world/authority.js";

/** The part of a server that a transport uses, whatever its schema. */
export interface HostedServer {
  readonly limits: Pick<ServerLimits, "maxMessageBytes" | "handshakeTimeoutMs">;
  readonly players: readonly Player<unknown>[];
  on(event: "leave", listener: (player: Player<unknown>) => void): unknown;
  accept(link: Link, context?: ConnectionContext): void;
  update(): number;
  close(): void;
}

const LONGEST_WAIT_MS = 1000;

/**
 * Calls `server.update()` whenever a tick is due, until the returned function is called. Each wait comes from the
 * server's own schedule, so a late timer shortens the next wait and nothing drifts.
 */
export function driveTicks(server: HostedServer): () => void {
  let stopped = false;
  let timer = setTimeout(run, 0);

  function run(): void {
    let waitMs = 0;
    try {
      waitMs = server.update();
    } finally {
      // Rounded up, since Node drops the fraction and would wake before the tick is due.
      if (!stopped) timer = setTimeout(run, Math.min(Math.ceil(waitMs), LONGEST_WAIT_MS));
    }
  }

  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
