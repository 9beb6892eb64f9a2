import type { AnyClass, Resolver } from "../../wire/values/codecs.js";
import type { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { VisibilityRule } from "../visibility/rule.js";
import type { VisibleSet } from "../visibility/visible-set.js";

/** Turns the ids that a client sends into entities. Ids are easy to guess, so it finds only what the player may see. */
export class PlayerResolver implements Resolver {
  constructor(
    private readonly registry: Registry<ServerReplica>,
    private readonly rule: VisibilityRule,
    private readonly visible: VisibleSet,
  ) {}

  /** The client must hold it, and nothing since the last state must have hidden it. */
  sees(replica: ServerReplica): boolean {
    const { visible } = this;
    return !replica.isAway && visible.accessOf(replica) !== null && this.rule.allowsUse(visible.viewpoint, replica);
  }

  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    const entity = this.registry.resolve(id, classes);
    return entity && this.sees(replicaOf(entity) as ServerReplica) ? entity : null;
  }

  require(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.resolve(id, classes);
  }
}
