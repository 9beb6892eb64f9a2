import type { DisconnectReason } from "../wire/messages/close.js";
import type { Entity } from "../world/entity.js";
import type { WorldEvents } from "../world/reporter.js";
import type { SchemaTypes } from "../world/schema/protocol.js";
import type { WorldStats } from "../world/world.js";

/** A client is `"connected"` once it has the world, and `"reconnecting"` while it tries to get its player back. */
export type ClientStatus = "idle" | "connecting" | "connected" | "reconnecting" | "closed";

/** A field whose prediction was wrong. */
export interface Correction {
  readonly entity: Entity;
  /** A field of a syncable has the syncable's name and a dot before its own. */
  readonly field: string;
  /** The tick for which the two values differ. */
  readonly tick: number;
  readonly predicted: unknown;
  readonly server: unknown;
  /** How far the replay moved the field's view, before easing. It is 0 for a field that is not `interpolated`. */
  readonly shift: number;
}

/** What `client.on` can listen for. */
export interface ClientEvents extends WorldEvents {
  /** The status has changed. `reason` is set for `"reconnecting"` and `"closed"`. */
  status: [status: ClientStatus, reason: DisconnectReason | null];
  /** The server's value for a field was not the predicted one. */
  correction: [correction: Correction];
  /** A later baseline has been applied. With `eventsLost`, some RPCs before it will never run. */
  resync: [resync: { readonly eventsLost: boolean }];
}

/** How a client's link and its prediction are doing. */
export interface ClientStats extends WorldStats {
  /** The taps that will never run. Each cause also gives one warning. */
  readonly droppedTaps: number;
  readonly roundTripMs: number;
  /** The mean difference in delay from one state to the next. */
  readonly jitterMs: number;
  /** The share of recent states that were lost or overtaken, from 0 to 1. Those that the server skips do not count. */
  readonly loss: number;
  /** The share of recent states that came on the reliable channel, where a loss shows only as delay. It is 1 on a stream. */
  readonly reliableShare: number;
  /** How many states arrived in about the last second. Those that a silence stands for count too. */
  readonly statesPerSecond: number;
  /** Whether nothing is changing on either side, so that the link carries only a heartbeat. */
  readonly isQuiet: boolean;
  /** For how long the client has waited for a state. It is 0 while `isQuiet`. */
  readonly sinceStateMs: number;
  /** The number of states that have arrived and wait for playback. */
  readonly bufferDepth: number;
  /** How far playback is behind the newest state. */
  readonly bufferMs: number;
  /** The number of states that showed a prediction to be wrong. */
  readonly corrections: number;
  /** Which kind of channel carries states and inputs now. */
  readonly transport: "stream" | "datagram";
}

/** Private to netgen. */
type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
/** Private to netgen. */
type Matching<Pair, E> = Pair extends readonly [infer Class, infer Fields] ? (E extends Class ? Fields : never) : never;

/** The interpolated fields of an entity of class `E`. */
export type View<S extends SchemaTypes, E> = E extends unknown ? Intersection<Matching<S["view"], E>> : never;

/** The names of a class's own methods. */
export type MethodName<E> = {
  [Name in Exclude<keyof E, keyof Entity>]: E[Name] extends (...args: never[]) => unknown ? Name : never;
}[Exclude<keyof E, keyof Entity>] &
  string;
