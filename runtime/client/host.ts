import { OWNER, admits } from "../wire/access.js";
import type { Resolver } from "../wire/values/codecs.js";
import type { ClientPort } from "../world/collection-port.js";
import type { Host, Replica } from "../world/replica.js";
import type { GameRunner } from "../world/reporter.js";
import type { Registry } from "../world/simulation/registry.js";
import type { Simulation } from "../world/simulation/simulation.js";
import type { World } from "../world/world.js";
import type { Changes } from "./entities/changes.js";
import type { ClientReplica } from "./entities/client-replica.js";
import type { ReferenceIndex } from "./entities/reference-index.js";
import type { Rpcs } from "./entities/rpcs.js";
import type { PlaybackPosition } from "./entities/track.js";
import type { PredictedCalls } from "./prediction/predicted-calls.js";
import type { PredictedEntities } from "./prediction/predicted-entities.js";
import type { Prediction } from "./prediction/prediction.js";
import type { Requests } from "./session/requests.js";

/** What game code can ask of a client through an entity. */
export class ClientHost implements Host {
  /** Set once a later `connect` has emptied the world: the seed of the game that these entities were of. */
  formerSeed: number | null = null;

  constructor(
    readonly world: World,
    readonly playerId: number,
    private readonly registry: Registry<ClientReplica>,
    private readonly simulation: Simulation,
    private readonly position: PlaybackPosition,
    private readonly prediction: Prediction,
    private readonly predicted: PredictedEntities,
    private readonly calls: PredictedCalls,
    private readonly rpcs: Rpcs,
    private readonly requests: Requests,
    private readonly references: ReferenceIndex,
    private readonly changes: Changes,
    private readonly runner: GameRunner,
  ) {}

  destroy(replica: ClientReplica): void {
    this.prediction.destroy(replica);
  }

  teleport(replica: ClientReplica): void {
    if (this.prediction.running) this.predicted.of(replica)?.motion?.jump();
  }

  setAsleep(replica: ClientReplica, asleep: boolean): void {
    if (this.isPredicting(replica)) this.simulation.setAsleep(replica, asleep);
  }

  /** Parents and pawns are the server's to decide. */
  setParent(): void {}

  possess(): void {}

  /** Shared code calls RPCs on both sides. On a client only the first prediction of a predicted one does anything. */
  callRpc(replica: ClientReplica, index: number, args: unknown[]): void {
    const { predicted, audience } = replica.kind.type.rpcs[index]!;
    const { tick, replaying } = this.prediction;
    if (!predicted || replaying || !this.isPredicting(replica)) return;
    if (this.isRivals(replica) || this.isRivals(this.simulation.current)) return;
    if (!(replica.entity.isMine ? audience.roles & OWNER : admits(audience, replica.access!))) return;
    this.calls.add({ replica, index, tick, args }, this.registry);
    this.simulation.as(null, () => this.rpcs.run(replica, index, args));
  }

  callRequest(replica: ClientReplica, index: number, args: unknown[]): unknown {
    const { formerSeed } = this;
    if (formerSeed !== null) return this.requests.callFormer(replica, index, args, formerSeed === this.simulation.seed);
    if (!this.prediction.replaying) return this.requests.call(replica, index, args);
    // The first run of the tick has sent it, and holds the promise that will settle.
    return replica.kind.type.requests[index]!.reply ? new Promise(() => {}) : undefined;
  }

  portFor(replica: ClientReplica, index: number): ClientPort {
    const resolve: Resolver["resolve"] = (id, classes) => {
      this.references.note(replica, id);
      return this.registry.resolve(id, classes);
    };
    return {
      side: "client",
      info: replica.kind.type.syncables[index]!,
      resolver: { resolve, require: resolve },
      edited: () => this.changes.noteEdit(replica, index),
      call: (listener) => this.runner.attempt("A collection's listener", replica, listener),
    };
  }

  tickOf(replica: ClientReplica): number {
    return replica.predicted === "updates" ? this.prediction.tick : this.position.applied;
  }

  /** What such an entity does is predicted from a guess at its player's input, and a call cannot be taken back. */
  private isRivals(replica: Replica | null): boolean {
    return !!replica?.ownerId && replica.ownerId !== this.playerId;
  }

  private isPredicting(replica: ClientReplica): boolean {
    return this.prediction.running && replica.predicted === "updates";
  }
}
