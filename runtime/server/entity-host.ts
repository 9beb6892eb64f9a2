import { bindSyncables } from "../world/bind-syncables.js";
import type { Host } from "../world/replica.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { Simulation } from "../world/simulation/simulation.js";
import type { World } from "../world/world.js";
import type { Lifecycle } from "./entities/lifecycle.js";
import type { Relations } from "./entities/relations.js";
import { type ServerReplica, replicaIn } from "./entities/server-replica.js";
import type { Rpcs } from "./events/rpcs.js";
import type { JoinScope } from "./sessions/session.js";
import type { TickClock } from "./tick-clock.js";

/** Passes what an entity asks of the server to the part that does it. */
export class EntityHost implements Host {
  readonly playerId: number = 0;

  constructor(
    readonly world: World,
    private readonly clock: TickClock,
    private readonly simulation: Simulation,
    private readonly lifecycle: Lifecycle,
    private readonly relations: Relations,
    private readonly rpcs: Rpcs,
    private readonly joins: () => JoinScope | null,
  ) {}

  destroy(replica: ServerReplica): void {
    if (replica.isAway || this.joins()?.runsOutside(() => this.destroy(replica))) return;
    this.simulation.secretly(() => this.lifecycle.destroy(replica));
  }

  teleport(replica: ServerReplica): void {
    this.lifecycle.teleport(replica);
  }

  setAsleep(replica: ServerReplica, asleep: boolean): void {
    this.lifecycle.setAsleep(replica, asleep);
  }

  setParent(replica: ServerReplica, parent: ServerReplica | null): void {
    if (parent?.isAway) throw new Error(`${parent.name} is moving to another world, so it cannot be a parent.`);
    if (!replica.isAway) this.relations.setParent(replica, parent && replicaIn(this, parent.entity, "parent"));
  }

  possess(controller: ServerReplica, pawn: ServerReplica | null): void {
    if (pawn?.isAway) throw new Error(`${pawn.name} is moving to another world, so it cannot be possessed.`);
    if (!controller.isAway) this.relations.possess(controller, pawn && replicaIn(this, pawn.entity, "possess"));
  }

  callRpc(replica: ServerReplica, index: number, args: unknown[]): void {
    this.lifecycle.noteCall(replica);
    if (replica.kind.type.rpcs[index]!.onServer) this.simulation.secretly(() => this.rpcs.call(replica, index, args));
    else this.rpcs.call(replica, index, args);
  }

  /** On the server a request is an ordinary method, which lets a bot make one. */
  callRequest(replica: ServerReplica, index: number, args: unknown[]): unknown {
    return this.simulation.secretly(() => replica.invoke(ON_ENTITY, replica.kind.type.requests[index]!.name, args));
  }

  bindSyncables(replica: ServerReplica): void {
    bindSyncables(replica, this.rpcs);
  }

  tickOf(): number {
    return this.clock.tick;
  }
}
