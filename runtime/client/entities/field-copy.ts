import { History } from "../../store/history.js";
import type { FieldInfo } from "../../world/schema/protocol.js";
import type { ClientReplica } from "./client-replica.js";
import type { EntityRows } from "./entity-rows.js";

/** A copy of a predicted entity's synced fields, exact values included, that can be written back. */
export class FieldCopy {
  /** The fields that `restore` writes. */
  fields: readonly FieldInfo[];
  readonly row: number;
  private readonly exact: Float64Array;
  private readonly storage: History;

  constructor(
    private readonly store: EntityRows,
    private readonly replica: ClientReplica,
  ) {
    const { type, exactRows } = replica.kind;
    this.fields = type.fields;
    this.storage = new History(store.rows, type.codec);
    this.row = this.storage.latest;
    this.exact = exactRows.values.slice();
    this.take();
  }

  take(): void {
    const { store, replica } = this;
    store.rows.copy(replica.kind.type.codec, store.capture(replica), this.row);
    this.exact.set(store.captureExact(replica));
  }

  /** Whether `changedFields` would find any. */
  hasChanged(): boolean {
    const { store, replica, exact } = this;
    if (!store.rows.equal(replica.kind.type.codec, store.capture(replica), this.row)) return true;
    const now = store.captureExact(replica);
    // The last holds the spawn count and `asleep`, which are no fields.
    for (let i = 0; i < exact.length - 1; i++) if (!Object.is(now[i], exact[i])) return true;
    return false;
  }

  /** The fields in which the entity now differs from the copy. */
  changedFields(): FieldInfo[] {
    const { store, replica } = this;
    const { codec, fields } = replica.kind.type;
    const row = store.capture(replica);
    const now = store.captureExact(replica);
    return fields.filter(({ words, exact }) => {
      for (let i = exact[0]; i < exact[1]; i++) if (!Object.is(now[i], this.exact[i])) return true;
      return !store.rows.equal(codec, row, this.row, ...words);
    });
  }

  restore(): void {
    const { store, replica, fields } = this;
    if (fields.length === 0) return;
    const { codec } = replica.kind.type;
    const row = store.capture(replica);
    const now = store.captureExact(replica);
    for (const { words, exact } of fields) {
      store.rows.copy(codec, this.row, row, ...words);
      now.set(this.exact.subarray(...exact), exact[0]);
    }
    store.apply(replica, row, now);
  }

  free(): void {
    this.storage.free();
  }
}
