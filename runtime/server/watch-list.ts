import type { Guard } from "../wire/guard.js";
import type { Rows } from "../wire/rows.js";
import type { RowCodec } from "../world/protocol.js";
import type { ServerReplica } from "./server-replica.js";

/**
 * The entities that a capture looks at, in no order. What it takes to find one unchanged stands in parallel arrays,
 * because following pointers to it would cost more than the comparison.
 */
export class WatchList {
  readonly replicas: ServerReplica[] = [];
  /** The entity that `findChanged` is at, or has stopped at. */
  cursor: number = 0;
  private readonly entities: object[] = [];
  private readonly codecs: RowCodec[] = [];
  /** For each entity, the latest row of its history and the spare one. */
  private rowPairs: Int32Array = new Int32Array(64);

  add(replica: ServerReplica): void {
    if (replica.watchIndex >= 0) return;
    if (this.replicas.length * 2 === this.rowPairs.length) {
      const rowPairs = new Int32Array(this.rowPairs.length * 2);
      rowPairs.set(this.rowPairs);
      this.rowPairs = rowPairs;
    }
    this.put(replica, this.replicas.length);
  }

  remove(replica: ServerReplica): void {
    if (replica.watchIndex < 0) return;
    const last = this.replicas.pop()!;
    this.entities.pop();
    this.codecs.pop();
    if (last !== replica) this.put(last, replica.watchIndex);
    replica.watchIndex = -1;
  }

  /** Captures entities from the cursor on, and stops at the first whose spare row now holds a change. */
  findChanged(rows: Rows, guard: Guard): ServerReplica | null {
    const { entities, codecs, rowPairs } = this;
    for (let i = this.cursor; i < entities.length; i++) {
      this.cursor = i;
      if (codecs[i]!.capture(entities[i]!, rows, rowPairs[i * 2]!, rowPairs[i * 2 + 1]!, guard))
        return this.replicas[i]!;
    }
    return null;
  }

  /** Says that the entity's history has a new version. */
  refresh({ watchIndex, history }: ServerReplica): void {
    this.rowPairs[watchIndex * 2] = history.latest;
    this.rowPairs[watchIndex * 2 + 1] = history.spare;
  }

  private put(replica: ServerReplica, index: number): void {
    replica.watchIndex = index;
    this.replicas[index] = replica;
    this.entities[index] = replica.entity;
    this.codecs[index] = replica.kind.type.codec;
    this.refresh(replica);
  }
}
