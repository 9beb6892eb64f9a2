import { BitReader } from "../../wire/bits/bit-reader.js";
import { SHOW } from "../../wire/messages/events.js";
import type { Resolver } from "../../wire/values/codecs.js";
import type { FieldInfo } from "../../world/schema/protocol.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import { FieldCopy } from "../entities/field-copy.js";
import type { Track } from "../entities/track.js";
import type { Prediction } from "../prediction/prediction.js";
import type { QueuedEvent, StateQueue } from "./state-queue.js";

/** Runs the server's RPCs, each in a world that has the fields of its tick. */
export class RpcPlayback {
  /** Whether the fields of the state are in place, for an RPC of an earlier tick. */
  isAhead: boolean = false;
  /** While a tick before its state plays: the entities that have entered, and may lack that state's fields. */
  private entered: Track[] | null = null;

  constructor(
    private readonly queue: StateQueue,
    private readonly entities: EntityParts,
    private readonly prediction: Prediction,
    private readonly resolver: Resolver,
  ) {}

  startTick(hasState: boolean): void {
    this.entered = hasState ? null : (this.entered ?? []);
    this.isAhead &&= !hasState;
  }

  noteEntered(track: Track): void {
    this.entered?.push(track);
  }

  /** `isReconciled` says whether predicted entities have been rolled back to this tick. */
  play(replica: ClientReplica, event: QueuedEvent, isReconciled: boolean): void {
    const { resolver } = this;
    const { tick, index = 0, payload } = event;
    const codec = replica.kind.type.rpcs[index]!.args;
    const args = codec.read(BitReader.fromPayload(payload!), resolver);
    if (this.prediction.takeEcho({ replica, index, tick, args }, resolver)) return;
    if (this.entered) this.applyFieldsEarly(this.entered.splice(0));
    const undos = isReconciled ? [] : this.correctPredictions();
    this.entities.rpcs!.run(replica, index, args);
    for (const undo of undos) undo();
  }

  /** An RPC never runs before the fields of its tick. If that has no state, the next state's stand for them. */
  private applyFieldsEarly(entered: readonly Track[]): void {
    const state = this.queue.advanceToState();
    const recorded = state?.events.flatMap(({ kind, track }) => (kind === SHOW ? track! : [])) ?? [];
    const tracks = entered.concat(recorded, state?.changed ?? []);
    this.isAhead = true;
    this.entities.values.applyChanged(tracks.filter(({ replica }) => (replica as ClientReplica | null)?.track));
  }

  /** Gives the server's value to what was predicted wrongly. Returns the functions that undo this. */
  private correctPredictions(): (() => void)[] {
    const undos = this.prediction.all.flatMap((each) => {
      const fields = each.replica.track ? each.surprisesAt(this.queue.applied) : [];
      return fields.length > 0 ? this.borrow(each.replica, fields) : [];
    });
    if (undos.length > 0) this.prediction.requireReplay();
    return undos;
  }

  private borrow(replica: ClientReplica, fields: readonly FieldInfo[]): () => void {
    const copy = new FieldCopy(this.entities.store, replica);
    this.entities.values.apply(replica);
    copy.fields = copy.fields.filter((field) => !fields.includes(field));
    copy.restore();
    return () => {
      copy.fields = fields;
      copy.restore();
      copy.free();
    };
  }
}
