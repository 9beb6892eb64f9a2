import type { Host } from "../world/replica.js";
import type { World } from "../world/world.js";
import type { PredictedTime } from "./clocks/clocks.js";
import type { ClientReplica } from "./entities/client-replica.js";
import type { EntityParts } from "./entities/entity-parts.js";
import type { Prediction } from "./prediction/prediction.js";
import type { Requests } from "./session/requests.js";

/** What game code can ask of a client through an entity. A class that asks for a feature has brought it in. */
export class ClientHost implements Host {
  /** `Driver` sets this once a later `connect` has emptied the world: the seed of the game that these entities were of. */
  formerSeed: number | null = null;

  constructor(
    readonly world: World,
    readonly playerId: number,
    private readonly entities: EntityParts,
    private readonly now: PredictedTime,
    private readonly prediction: Prediction,
    private readonly requests: Requests | undefined,
  ) {}

  destroy(replica: ClientReplica): void {
    this.prediction.destroy(replica);
  }

  teleport(replica: ClientReplica): void {
    if (this.now.running) this.prediction.teleport(replica);
  }

  setAsleep(replica: ClientReplica, asleep: boolean): void {
    if (this.now.running && replica.predicted === "updates") this.entities.simulation.setAsleep(replica, asleep);
  }

  /** Parents and pawns are the server's to decide. */
  setParent(): void {}

  possess(): void {}

  callRpc(replica: ClientReplica, index: number, args: unknown[]): void {
    this.prediction.callRpc(replica, index, args);
  }

  callRequest(replica: ClientReplica, index: number, args: unknown[]): unknown {
    const { formerSeed, requests } = this;
    const { seed } = this.entities.simulation;
    if (formerSeed !== null) return requests!.callFormer(replica, index, args, formerSeed === seed);
    if (!this.now.replaying) return requests!.call(replica, index, args);
    // The first run of the tick has sent it, and holds the promise that will settle.
    return replica.kind.type.requests[index]!.reply ? new Promise(() => {}) : undefined;
  }

  bindSyncables(replica: ClientReplica): void {
    this.entities.syncables!.bind(replica);
  }

  tickOf(replica: ClientReplica): number {
    return replica.predicted === "updates" ? this.now.tick : this.entities.position.tick;
  }
}
