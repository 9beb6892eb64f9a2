import { WireError } from "../wire/wire-error.js";
import type { WorldOptions } from "../world/world.js";

/** The bounds that a client enforces. docs/limits.md says what happens past each. */
export interface ClientLimits {
  readonly maxEntities: number;
  /** The size of one message from the server, and of a baseline once it is inflated. */
  readonly maxBaselineBytes: number;
  /** The size of the description that a server of another schema sends, once it is inflated. */
  readonly maxDescriptionBytes: number;
  /** Spawns, RPCs and other events that have arrived and wait for playback. */
  readonly maxQueuedEvents: number;
  /** The silence after which a link counts as dead. */
  readonly timeoutMs: number;
  /** How long a request's promise waits for its reply. */
  readonly requestTimeoutMs: number;
}

export const DEFAULT_LIMITS: ClientLimits = {
  maxEntities: 4_000_000,
  maxBaselineBytes: 128 * 1024 * 1024,
  maxDescriptionBytes: 8 * 1024 * 1024,
  maxQueuedEvents: 8_000_000,
  timeoutMs: 15_000,
  requestTimeoutMs: 10_000,
};

/** The server has sent more than a limit allows, which an honest one may do too. */
export class LimitError extends WireError {
  constructor(limit: keyof ClientLimits, limits: Partial<ClientLimits>) {
    super(`it is over limits.${limit}, which is ${limits[limit]}`);
  }
}

/** What lets a client play on a server of another schema. `netgen/releases` exports the only one. */
export interface Bridge {
  /** Private to netgen. */
  readonly open: (...args: never[]) => unknown;
}

/** Options of `createClient`. */
export interface ClientOptions extends WorldOptions {
  /** Changes to the default limits. */
  readonly limits?: Partial<ClientLimits>;
  /** With true, a state that agrees with the prediction causes no rollback and no replay. The default is false. */
  readonly skipReplays?: boolean;
  /** The number of this build of the game, a whole number that grows with each. The server sees it as `player.release`. */
  readonly release?: number | undefined;
  /** The `bridge` of `netgen/releases`, to play on servers of other schemas that accept this `release`. */
  readonly bridge?: Bridge | undefined;
}
