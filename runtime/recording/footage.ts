import type { DecodedEvent, DecodedState } from "../decoding/decoded-state.js";
import type { Header } from "./header.js";

export interface FootageEvent extends DecodedEvent {
  /** Set for an RPC from `onSyncRequested`, which a seek must not skip. */
  readonly carriesState?: boolean;
}

/** What a replay plays: a file or a clip, as decoded states of the client's own schema. */
export interface Footage {
  readonly settings: Pick<Header, "tickRate" | "sendEvery" | "seed" | "groups" | "playerId">;
  readonly firstTick: number;
  readonly lastTick: number;
  readonly isComplete: boolean;
  /** The paths of what the client's schema has no place for. */
  readonly dropped: readonly string[];
  /** How many bytes of messages `statesFrom` has decoded so far. */
  readonly bytesRead: number;
  /** The tick of the newest state up to `time` that needs none before it. */
  startFor(time: number): number;
  /** The states from such a tick to the last. */
  statesFrom(tick: number): Iterator<DecodedState, void>;
}
