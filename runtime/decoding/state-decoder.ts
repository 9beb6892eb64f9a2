import type { TrackedKind } from "../client/entities/track.js";
import type { QueuedState, StateQueue } from "../client/playback/state-queue.js";
import { type ReaderLimits, type StateObserver, StateReader } from "../client/playback/state-reader.js";
import { Rows } from "../store/rows.js";
import { DESTROY, HIDE } from "../wire/messages/events.js";
import { BASELINE, messageType, openMessage } from "../wire/messages/message-type.js";
import type { Welcome } from "../wire/messages/welcome.js";
import { storeFor } from "./reader-store.js";
import { type DecodedState, detachState } from "./decoded-state.js";

/** What a server has told of the states that it sends. */
export type StreamSettings = Pick<Welcome, "tickRate" | "sendEvery" | "groups">;

type AnyReader = Pick<StateReader<TrackedKind>, "readBaseline" | "readDelta" | "imply">;

/** What a reader takes besides its classes. */
export type ReaderParts = [
  welcome: StreamSettings & Pick<Welcome, "maxRewindTicks">,
  limits: ReaderLimits,
  store: { readonly rows: Rows },
  position: Pick<StateQueue, "applied" | "eventCount">,
];

/**
 * Decodes one player's states with no client. It is a client's own `StateReader`, so it takes all that a connection
 * brings: lost and overtaken deltas, repeated events, budgets and later baselines.
 */
export class StateDecoder {
  private readonly reader: AnyReader;
  private readonly rows: Rows = new Rows();
  /** Nothing waits here, so the reader keeps only the versions that later deltas need. */
  private readonly position = { applied: 0, eventCount: 0 };

  /** It takes the classes of the states, or a function that makes a reader of another kind. */
  constructor(
    kinds: readonly TrackedKind[] | ((...parts: ReaderParts) => AnyReader),
    stream: StreamSettings,
    limits: ReaderLimits,
    observer?: StateObserver<TrackedKind>,
  ) {
    const { rows, position } = this;
    const welcome = { ...stream, maxRewindTicks: 0 };
    this.reader =
      typeof kinds === "function"
        ? kinds(welcome, limits, { rows }, position)
        : new StateReader(kinds, welcome, limits, storeFor(kinds, rows), position, observer);
  }

  /** Returns null for a delta that came too late or too early to be read. Throws `WireError` and `LimitError`. */
  decode(message: Uint8Array): DecodedState | null {
    const state = this.read(message);
    const decoded = state && detachState(state, this.rows);
    if (state) this.release(state);
    return decoded;
  }

  /** The states up to `tick` were left out, since they are the same as the newest. */
  imply(tick: number): void {
    this.reader.imply(tick);
  }

  /** Reads a state only for the observer, and for the deltas that build on it. */
  pass(message: Uint8Array): void {
    const state = this.read(message);
    if (state) this.release(state);
  }

  private read(message: Uint8Array): QueuedState<TrackedKind> | null {
    const { reader } = this;
    return messageType(message) === BASELINE ? reader.readBaseline(message) : reader.readDelta(openMessage(message));
  }

  private release({ tick, events }: QueuedState<TrackedKind>): void {
    this.position.applied = tick;
    for (const { kind, track } of events) if (kind === DESTROY || kind === HIDE) track!.free();
  }
}
