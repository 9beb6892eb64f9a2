import type { WorldOptions } from "../world/world.js";

/** The bounds that a client enforces. docs/limits.md says what happens past each. */
export interface ClientLimits {
  readonly maxEntities: number;
  /** The size of one message from the server, and of a baseline once it is inflated. */
  readonly maxBaselineBytes: number;
  /** The silence after which a link counts as dead. */
  readonly timeoutMs: number;
  /** How long a request's promise waits for its reply. */
  readonly requestTimeoutMs: number;
}

export const DEFAULT_LIMITS: ClientLimits = {
  maxEntities: 4_000_000,
  maxBaselineBytes: 128 * 1024 * 1024,
  timeoutMs: 15_000,
  requestTimeoutMs: 10_000,
};

/** Options of `createClient`. */
export interface ClientOptions extends WorldOptions {
  /** Changes to the default limits. */
  readonly limits?: Partial<ClientLimits>;
}
