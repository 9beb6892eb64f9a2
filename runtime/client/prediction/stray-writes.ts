import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import { FieldCopy } from "../entities/field-copy.js";

/** A round takes this many states, unless the world is too large for that. */
const STATES_A_ROUND = 20;
const MAX_SHARE = 64;

/** Undoes what predicted code has written to entities that are played back, a part of the world at each state. */
export class StrayWrites {
  private round: Iterator<ClientReplica, undefined> | null = null;

  constructor(private readonly entities: EntityParts) {}

  sweep(): void {
    const { registry, store, values, changes } = this.entities;
    for (let left = Math.min(MAX_SHARE, registry.byId.size / STATES_A_ROUND); left > 0; left--) {
      const replica = (this.round ??= registry.byId.values()).next().value;
      if (!replica) return void (this.round = null);
      if (replica.predicted || !replica.track || !replica.announced) continue;
      if (store.rows.equal(replica.kind.type.codec, store.capture(replica), values.rowOf(replica))) continue;
      // A reference to an absent entity differs from the server's row too, and is no change.
      const before = new FieldCopy(store, replica);
      values.apply(replica);
      if (before.hasChanged()) changes.touch(replica);
      before.free();
    }
  }
}
