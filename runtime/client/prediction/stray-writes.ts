import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import { FieldCopy } from "../entities/field-copy.js";

/** A round takes this many states, unless the world is too large for that. */
const STATES_A_ROUND = 20;
const MAX_SHARE = 64;

/** Undoes what predicted code has written to entities that are played back, a part of the world at each state. */
export class StrayWrites {
  private round: Iterator<ClientReplica, undefined> | null = null;
  private roundsLeft: number = 0;

  constructor(private readonly entities: EntityParts) {}

  /** Predicted code has run. The round that is under way may have passed what it wrote to, so one more follows. */
  suspect(): void {
    this.roundsLeft = 2;
  }

  /** Runs when a state has been applied, or has passed in a silence. */
  sweep(): void {
    if (this.roundsLeft === 0) return;
    const { registry, store, values, changes, position } = this.entities;
    for (let left = Math.min(MAX_SHARE, registry.byId.size / STATES_A_ROUND); left > 0; left--) {
      const replica = (this.round ??= registry.byId.values()).next().value;
      if (!replica) {
        this.round = null;
        this.roundsLeft--;
        return;
      }
      if (replica.predicted || !replica.track || !replica.announced || replica.isUnwritable) continue;
      const row = values.rowOf(replica);
      // This state has just written all its fields.
      if (replica.track.history.stampOf(row) === position.tick) continue;
      if (store.rows.equal(replica.kind.type.codec, store.capture(replica), row)) continue;
      // A reference to an absent entity differs from the server's row too, and is no change.
      const before = new FieldCopy(store, replica);
      values.apply(replica);
      if (before.hasChanged()) changes.touch(replica);
      before.free();
    }
  }
}
