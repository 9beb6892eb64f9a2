import { type Clock, SYSTEM_CLOCK } from "../wire/link.js";
import { MAX_LEAD_TICKS, MAX_TICK_RATE } from "../wire/messages/welcome.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { groupIndex, withDefaults } from "../world/settings.js";
import type { WorldOptions } from "../world/world.js";
import { SecretSeed } from "./secret-seed.js";
import { Releases } from "./sessions/releases.js";

/** What a transport knows about a new connection. */
export interface ConnectionContext {
  /** The peer's network address. */
  readonly address?: string;
  /** The headers of the HTTP request that opened the connection. `listen` leaves out a foreign page's credentials. */
  readonly headers?: Readonly<Record<string, string | string[] | undefined>>;
  /** The path and query of that request. */
  readonly url?: string;
  /** What a host such as Colyseus found when it authenticated the peer. */
  readonly auth?: unknown;
}

/** What `admit` knows about a new connection. */
export interface AdmitContext extends ConnectionContext {
  /** Aborts if the connection ends without a player although `admit` has not refused it. No `"leave"` will follow. */
  readonly signal: AbortSignal;
}

/** The bounds that a server enforces. docs/limits.md says what happens past each. */
export interface ServerLimits {
  /** Spectators do not count. */
  readonly maxPlayers: number;
  /** With this many spectators, no more may join as one. */
  readonly maxSpectators: number;
  /** Each costs a baseline, so a large world should set this low. */
  readonly maxJoinsPerSecond: number;
  readonly maxEntities: number;
  /** Connections that have not finished the handshake. */
  readonly maxPendingConnections: number;
  /** The size of one message from a client. */
  readonly maxMessageBytes: number;
  readonly maxMessagesPerSecond: number;
  readonly maxBytesPerSecond: number;
  readonly maxRequestsPerSecond: number;
  /** One player's async requests that have not finished. */
  readonly maxPendingRequests: number;
  readonly maxBaselinesPerMinute: number;
  /** One player's events that they have not acknowledged. */
  readonly maxBacklogBytes: number;
  /** Unsent bytes in a link, above which states are skipped. */
  readonly maxBufferedBytes: number;
  /** The age of a player's newest ack, above which they need a baseline. */
  readonly maxLagMs: number;
  /** How far ahead of the server an input may be. */
  readonly maxInputLeadMs: number;
  /** How long a player's last input stays in force with no newer one. Then it returns to its defaults. */
  readonly inputHoldMs: number;
  /** How much missed time one `update()` makes up for. */
  readonly maxCatchUpMs: number;
  readonly handshakeTimeoutMs: number;
  /** The silence after which a link counts as dead. */
  readonly timeoutMs: number;
  /** How long a player whose link has died may take to reconnect. */
  readonly graceMs: number;
}

const DEFAULT_LIMITS: ServerLimits = {
  maxPlayers: 10_000,
  maxSpectators: 10_000,
  maxJoinsPerSecond: 2_000,
  maxEntities: 4_000_000,
  maxPendingConnections: 2_000,
  maxMessageBytes: 128 * 1024,
  maxMessagesPerSecond: 4_000,
  maxBytesPerSecond: 1024 * 1024,
  maxRequestsPerSecond: 1_000,
  maxPendingRequests: 1_000,
  maxBaselinesPerMinute: 20,
  maxBacklogBytes: 16 * 1024 * 1024,
  maxBufferedBytes: 64 * 1024,
  maxLagMs: 5_000,
  maxInputLeadMs: 5_000,
  inputHoldMs: Infinity,
  maxCatchUpMs: 500,
  handshakeTimeoutMs: 10_000,
  timeoutMs: 15_000,
  graceMs: 15_000,
};

/** Private to netgen: what `admit` refuses with. */
type Falsy = false | null | undefined | 0 | "";

/** Private to netgen: whether a function has forgotten to return anything. One that always throws has not. */
type IsNothing<Value> = unknown extends Value
  ? false
  : [Value] extends [never]
    ? false
    : [Value] extends [void]
      ? true
      : false;

/** Private to netgen. */
type Admit<Result> = (data: unknown, context: AdmitContext) => Result;

/** Private to netgen: no function has this type if it could admit nobody. */
type CanAdmit<Result> =
  IsNothing<Awaited<Result>> extends true ? Admit<Result> & "admit() must return the player's data, or true" : unknown;

/** Options of `createServer`. `Result` is what `admit` returns, and is inferred. */
export interface ServerOptions<
  S extends SchemaTypes = SchemaTypes,
  Data = S["data"],
  Result = unknown,
> extends WorldOptions {
  /** Ticks a second, a whole number from 1 to 1,000. The default is 30. */
  readonly tickRate?: number;
  /** A state is sent on every tick that is a multiple of this. The default is 1. */
  readonly sendEvery?: number;
  /** Whether each sync group is on until `setSyncGroup` says otherwise. One that is left out is off. */
  readonly groups?: { readonly [Group in S["group"]]?: boolean };
  /**
   * Decides on a new page, given the `data` that the client passed to `connect`. Only a truthy result admits, and it
   * becomes `player.data`. To refuse with a reason, throw a `RequestError`. Any other exception refuses too, but is
   * reported as an `"error"` and kept from the client.
   */
  readonly admit?: Admit<Data | Falsy | Promise<Data | Falsy>> & CanAdmit<Result>;
  /**
   * Names the account that `admit` has returned, or gives null for a guest. If that account has a player already, the
   * new connection takes the player over, and the old one is closed with the subcode `replaced`.
   */
  identify?(data: Data): string | number | bigint | null | undefined;
  /** Says from what `admit` has returned whether a newcomer joins as a spectator, which works in a full server too. */
  isSpectator?(data: Data): boolean;
  /** The number of this build of the game, a whole number that grows with each. Clients see it as `serverRelease`. */
  readonly release?: number | undefined;
  /**
   * Lets in each client from this release on, newer ones too, and refuses older ones with `mismatch`. A client whose
   * schema differs needs the `bridge`. Without this option, the schemas must be the same.
   */
  readonly oldestRelease?: number | undefined;
  /** Makes `world.random()` repeat, for a test. Whoever guesses it can foresee every draw. The default is a secret. */
  readonly seed?: number;
  /** `maxAgeMs` (1,000) is the furthest that a shot rewinds. `historyMs` (the same) is how much of the past is kept. */
  readonly lagCompensation?: { readonly maxAgeMs?: number; readonly historyMs?: number };
  /** Changes to the default limits. */
  readonly limits?: Partial<ServerLimits>;
}

/** The `ageMs` of what has never happened. */
export const LONG_AGO_MS: number = -1_000_000_000;

/** A server's options, checked and completed. */
export class Settings {
  readonly tickRate: number;
  readonly sendEvery: number;
  readonly groups: readonly boolean[];
  readonly secret: SecretSeed;
  readonly releases: Releases;
  /** That of predicted draws, which clients are told. A load replaces it. */
  seed: number;
  /** `LocalHost` replaces it with one that can pause. */
  clock: Clock;
  readonly limits: ServerLimits;
  readonly historyTicks: number;
  readonly maxRewindTicks: number;
  readonly maxLeadTicks: number;
  readonly maxLagTicks: number;
  /** Whether any class is lag compensated, so that inputs carry views. */
  readonly hasRewinds: boolean;
  readonly admit: ServerOptions["admit"];
  readonly identify: ((data: unknown) => unknown) | undefined;
  readonly isSpectator: ((data: unknown) => unknown) | undefined;
  private readonly startMs: number;

  constructor(protocol: Protocol, options: ServerOptions) {
    this.tickRate = wholeNumber("tickRate", options.tickRate ?? 30, MAX_TICK_RATE);
    this.sendEvery = wholeNumber("sendEvery", options.sendEvery ?? 1, this.tickRate);
    for (const name of Object.keys(options.groups ?? {})) groupIndex(protocol, name);
    const groups = new Map(Object.entries(options.groups ?? {}));
    this.groups = protocol.groups.map((name) => groups.get(name) ?? false);
    this.secret = new SecretSeed(options.seed);
    this.seed = this.secret.publicSeed;
    this.releases = new Releases(protocol, options);
    this.clock = options.clock ?? SYSTEM_CLOCK;
    this.startMs = this.clock.now();
    this.limits = Object.freeze(withDefaults("limits", DEFAULT_LIMITS, options.limits));
    this.admit = options.admit;
    this.identify = options.identify;
    this.isSpectator = options.isSpectator;
    const given = options.lagCompensation;
    const defaults = { maxAgeMs: 1000, historyMs: given?.maxAgeMs ?? 1000 };
    const { maxAgeMs, historyMs } = withDefaults("lagCompensation", defaults, given);
    this.historyTicks = Math.min(this.ticksIn(historyMs), MAX_LEAD_TICKS);
    this.maxRewindTicks = Math.min(Math.floor((maxAgeMs * this.tickRate) / 1000), this.historyTicks);
    this.maxLeadTicks = Math.min(this.ticksIn(this.limits.maxInputLeadMs), MAX_LEAD_TICKS);
    this.maxLagTicks = Math.min(this.ticksIn(this.limits.maxLagMs), MAX_LEAD_TICKS) + this.sendEvery;
    this.hasRewinds = protocol.entities.some((type) => type.rewind);
  }

  /**
   * The server's age at a reading of its clock, in whole milliseconds. An engine stores a small integer in its field,
   * but a fraction or an infinity in an object of its own, and fetching those would be much of the cost of an ack.
   */
  ageMs(clockMs: number = this.clock.now()): number {
    return Math.round(clockMs - this.startMs);
  }

  ticksIn(ms: number): number {
    return Math.ceil((ms * this.tickRate) / 1000);
  }
}

function wholeNumber(name: string, value: number, max: number): number {
  if (Number.isInteger(value) && value >= 1 && value <= max) return value;
  throw new RangeError(`${name} must be a whole number from 1 to ${max}, but is ${value}.`);
}
