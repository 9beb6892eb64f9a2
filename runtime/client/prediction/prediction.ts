import type { Resolver } from "../../wire/values/codecs.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { FieldInfo } from "../../world/schema/protocol.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { Track } from "../entities/track.js";

/** One call of an RPC. */
export interface RpcCall {
  readonly replica: ClientReplica;
  readonly index: number;
  readonly tick: number;
  readonly args: unknown[];
}

export interface PredictedEntity {
  readonly replica: ClientReplica;
  /** Its fields at the last predicted tick. */
  readonly newestRow: number;
  /** The fields in which the state of `tick` has something that the prediction lacks. */
  surprisesAt(tick: number): FieldInfo[];
}

/** All that the rest of a client knows of this folder. Times are in ticks. `PredictedTime` says how far it has come. */
export interface Prediction {
  /** In order of id. */
  readonly all: readonly PredictedEntity[];
  /** How many states have shown a prediction to be wrong. */
  readonly corrections: number;

  /** Whether prediction has changed nothing after `tick`, so that there is nothing for the server to confirm. */
  isStillAfter(tick: number): boolean;

  // As time passes.
  start(time: number, newestState: number): void;
  /** Predicts the ticks up to `time`. `seconds` have passed since the last frame. */
  advance(time: number, newestState: number, seconds: number): void;
  /** Predicts only the tick at `time`. Returns false if that has run already. */
  advanceOnce(time: number, newestState: number): boolean;
  /** Brings the entities that the game has switched on up to the predicted tick, with one replay for them all. */
  finishSwitches(): void;

  // As the server's states are played.
  /** The entity that was predicted for this record, if any. It takes the real id. */
  confirmSpawn(track: Track, spawnKey: number): ClientReplica | undefined;
  /** Starts or stops predicting an entity, as its owner, its class and the game require. */
  enrol(replica: ClientReplica): void;
  release(replica: ClientReplica): void;
  /** Whether a call of the server's has been predicted, with the same arguments. Each prediction answers for one. */
  takeEcho(call: RpcCall, resolver: Resolver): boolean;
  /** Says that the server has done something to a predicted entity that no comparison of fields would show. */
  requireReplay(): void;
  /** Judges the predictions for the state that has just been applied, and replays the inputs since. */
  reconcile(): void;
  /** Playback has passed a state that was not sent. */
  passSilence(): void;
  /** Rolls back and replays, without a new state. */
  predictAgain(): void;

  // As game code asks.
  spawn(kind: Kind, init: (replica: ClientReplica) => void): ClientReplica;
  destroy(replica: ClientReplica): void;
  /** The entity's view jumps to its next place. The server's teleports come here too. */
  teleport(replica: ClientReplica): void;
  /** Shared code calls RPCs on both sides. On a client only the first prediction of a predicted one does anything. */
  callRpc(replica: ClientReplica, index: number, args: unknown[]): void;
  setPredicted(replica: ClientReplica, on: boolean): void;
  setEnabled(enabled: boolean): void;
}
