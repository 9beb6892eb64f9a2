import type { TrackedKind } from "../client/entities/track.js";
import type { QueuedState } from "../client/playback/state-queue.js";
import { type ReaderLimits, type StateObserver, StateReader } from "../client/playback/state-reader.js";
import { Rows } from "../store/rows.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import { DESTROY, HIDE } from "../wire/messages/events.js";
import { BASELINE, messageType, openMessage } from "../wire/messages/message-type.js";
import type { Welcome } from "../wire/messages/welcome.js";
import { type DecodedState, detachState } from "./decoded-state.js";
import { describedKind } from "./described-kind.js";

/** What a server has told of the states that it sends. */
export type StreamSettings = Pick<Welcome, "tickRate" | "sendEvery" | "groups">;

/**
 * Decodes one player's states with no client. It is a client's own `StateReader`, so it takes all that a connection
 * brings: lost and overtaken deltas, repeated events, budgets and later baselines.
 */
export class StateDecoder {
  private readonly reader: StateReader<TrackedKind>;
  private readonly rows: Rows = new Rows();
  /** Nothing waits here, so the reader keeps only the versions that later deltas need. */
  private readonly position = { applied: 0, eventCount: 0 };

  constructor(
    kinds: readonly TrackedKind[],
    stream: StreamSettings,
    limits: ReaderLimits,
    observer?: StateObserver<TrackedKind>,
  ) {
    const { rows } = this;
    const scratch = rows.allocate(
      kinds.reduce((size, kind) => Math.max(size, kind.type.codec.size, kind.exactRows.size), 0),
    );
    this.reader = new StateReader(
      kinds,
      { ...stream, maxRewindTicks: 0 },
      limits,
      { rows, scratch },
      this.position,
      observer,
    );
  }

  /** For a schema of which there is only a description. The rows of its states are laid out as that says. */
  static described({ classes }: SchemaLayout, stream: StreamSettings, limits: ReaderLimits): StateDecoder {
    return new StateDecoder(
      classes.map((layout) => describedKind(layout)),
      stream,
      limits,
    );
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
