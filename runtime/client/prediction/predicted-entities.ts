import { SortedSet } from "../../store/sorted-set.js";
import { AiController, type Controller } from "../../world/controllers.js";
import { replicaOf } from "../../world/replica.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { Views } from "../views/views.js";
import { EntityPrediction } from "./entity-prediction.js";

/** Which entities are predicted: owned ones, those with `predict: "all"`, and those with `rollback: "always"` fields. */
export class PredictedEntities {
  private readonly byReplica: Map<ClientReplica, EntityPrediction> = new Map();
  private readonly inOrder: SortedSet<EntityPrediction> = new SortedSet((each) => this.of(each.replica) === each);

  constructor(
    private readonly playerId: number,
    private enabled: boolean,
    private readonly entities: EntityParts,
    private readonly views: Views | undefined,
    private readonly Shared: typeof EntityPrediction | undefined,
  ) {}

  /** In order of id. A later change makes a new array. */
  get all(): readonly EntityPrediction[] {
    return this.inOrder.settle();
  }

  of(replica: ClientReplica): EntityPrediction | undefined {
    return replica.predicted ? this.byReplica.get(replica) : undefined;
  }

  /** Returns the entities that it has given the server's values. No predicted spawn may be left unconfirmed. */
  setEnabled(enabled: boolean): ClientReplica[] {
    const replicas = [...new Set([...this.byReplica.keys(), ...this.entities.registry.byId.values()])];
    this.enabled = enabled;
    for (const replica of replicas) {
      this.enrol(replica);
      this.entities.values.apply(replica);
    }
    return replicas;
  }

  /** A predicted spawn stays predicted until it is confirmed. Returns whether anything has changed now. */
  setSwitchedOff(replica: ClientReplica, off: boolean): boolean {
    const { predicted } = replica;
    replica.switchedOff = off;
    if (!replica.track || replica.removed) return false;
    this.enrol(replica);
    if (replica.predicted === predicted) return false;
    this.entities.values.apply(replica);
    return true;
  }

  enrol(replica: ClientReplica): void {
    // A damaged state can name this player as the owner, and withhold the exact values that an owner is judged by.
    const owned = replica.ownerId === this.playerId && replica.track?.exact !== null;
    const { type, restoresFields } = replica.kind;
    const runs = (owned || type.shared) && !replica.switchedOff;
    const wanted = !this.enabled ? null : runs ? "updates" : restoresFields ? "fields" : null;
    if (replica.predicted === wanted) return this.of(replica)?.setOwned(owned);
    if (replica.announced && (wanted === "updates" || replica.predicted === "updates"))
      this.views?.startHandover(replica);
    this.release(replica);
    if (!replica.alive && replica.track) {
      this.entities.lifecycle.setAlive(replica, true);
      this.entities.lifecycle.announcePresence(replica);
    }
    if (!wanted) return;
    const Class = type.shared ? this.Shared! : EntityPrediction;
    const prediction = new Class(replica, wanted === "updates", this.entities, this.views);
    prediction.setOwned(owned);
    replica.predicted = wanted;
    this.byReplica.set(replica, prediction);
    this.inOrder.add(prediction);
  }

  release(replica: ClientReplica): void {
    if (!replica.predicted) return;
    this.of(replica)!.free();
    this.views?.removeMotion(replica);
    this.byReplica.delete(replica);
    replica.predicted = replica.controller = null;
    this.inOrder.invalidate();
  }

  changeId(replica: ClientReplica, id: number): void {
    this.entities.registry.changeId(replica, id);
    this.inOrder.reorder();
  }

  /** A predicted destruction, of the entity and its children. If the server disagrees, they come back. */
  destroy(replica: ClientReplica, then?: (destroyed: ClientReplica) => void): void {
    if (replica.predicted !== "updates" || !replica.alive) return;
    this.entities.lifecycle.setAlive(replica, false);
    then?.(replica);
    for (const child of replica.children) this.destroy(replicaOf(child) as ClientReplica, then);
  }

  /** Those whose update runs in `tick`, with their relayed inputs, and with each pawn joined to its controller. */
  takeTurns(tick: number): ClientReplica[] {
    for (const each of this.all) each.takeRelayedInput?.(tick);
    const running = this.all.map(({ replica }) => replica).filter(takesTurn);
    for (const replica of running) replica.controller = null;
    for (const replica of running) {
      const pawn = pawnOf(replica);
      if (pawn?.predicted === "updates") pawn.controller = replica;
    }
    return running;
  }
}

function pawnOf({ kind, entity }: ClientReplica): ClientReplica | null {
  const pawn = kind.isController ? (entity as Controller).pawn : null;
  return pawn && (replicaOf(pawn) as ClientReplica);
}

function takesTurn(replica: ClientReplica): boolean {
  const { predicted, entity, kind } = replica;
  if (predicted !== "updates" || (entity instanceof AiController && !kind.type.shared)) return false;
  // Nothing would undo what a controller writes to a pawn that is played back.
  const pawn = pawnOf(replica);
  return !pawn || pawn.predicted === "updates" || (entity.isMine && !pawn.switchedOff);
}
