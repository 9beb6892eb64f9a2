import { SortedSet } from "../../store/sorted-set.js";
import { AiController, type Controller } from "../../world/controllers.js";
import { replicaOf } from "../../world/replica.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityRows } from "../entities/entity-rows.js";
import type { Lifecycle } from "../entities/lifecycle.js";
import type { ServerValues } from "../entities/server-values.js";
import { EntityPrediction } from "./entity-prediction.js";

/** Which entities are predicted: the owned ones, and others' entities with `rollback: "always"` fields. */
export class PredictedEntities {
  private readonly byReplica: Map<ClientReplica, EntityPrediction> = new Map();
  private readonly inOrder: SortedSet<EntityPrediction> = new SortedSet((each) => this.of(each.replica) === each);

  constructor(
    private readonly playerId: number,
    private enabled: boolean,
    private readonly store: EntityRows,
    private readonly registry: Registry<ClientReplica>,
    private readonly lifecycle: Lifecycle,
    private readonly values: ServerValues,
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
    const replicas = [...new Set([...this.byReplica.keys(), ...this.registry.byId.values()])];
    this.enabled = enabled;
    for (const replica of replicas) {
      this.enrol(replica);
      this.values.apply(replica);
    }
    return replicas;
  }

  /** Starts or stops predicting an entity, as its owner and class require. */
  enrol(replica: ClientReplica): void {
    const owned = replica.ownerId === this.playerId;
    const restoresFields = replica.kind.type.fields.some((field) => field.rollback === "always");
    const wanted = !this.enabled ? null : owned ? "updates" : restoresFields ? "fields" : null;
    if (replica.predicted === wanted) return;
    this.release(replica);
    if (!replica.alive && replica.track) {
      this.lifecycle.setAlive(replica, true);
      this.lifecycle.announcePresence(replica);
    }
    if (!wanted) return;
    const prediction = new EntityPrediction(replica, owned, this.store, this.registry);
    replica.predicted = wanted;
    this.byReplica.set(replica, prediction);
    this.inOrder.add(prediction);
  }

  release(replica: ClientReplica): void {
    if (!replica.predicted) return;
    this.of(replica)!.free();
    this.byReplica.delete(replica);
    replica.predicted = replica.controller = null;
    this.inOrder.invalidate();
  }

  changeId(replica: ClientReplica, id: number): void {
    this.registry.changeId(replica, id);
    this.inOrder.reorder();
  }

  /** A predicted destruction, of the entity and its children. If the server disagrees, they come back. */
  destroy(replica: ClientReplica, then?: (destroyed: ClientReplica) => void): void {
    if (replica.predicted !== "updates" || !replica.alive) return;
    this.lifecycle.setAlive(replica, false);
    then?.(replica);
    for (const child of replica.children) this.destroy(replicaOf(child) as ClientReplica, then);
  }

  /** Those whose update runs, with each pawn joined to its controller. Bots decide on the server alone. */
  takeTurns(): ClientReplica[] {
    const owned = this.all
      .map(({ replica }) => replica)
      .filter(({ predicted, entity }) => predicted === "updates" && !(entity instanceof AiController));
    for (const replica of owned) replica.controller = null;
    for (const replica of owned) {
      const pawn = replica.kind.isController ? (replica.entity as Controller).pawn : null;
      if (pawn?.isMine) replicaOf(pawn).controller = replica;
    }
    return owned;
  }
}
