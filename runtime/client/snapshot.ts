import { History } from "../store/history.js";
import type { FieldInfo } from "../world/schema/protocol.js";
import type { ClientCore } from "./client-core.js";
import type { ClientReplica } from "./client-replica.js";

/** A copy of a predicted entity's synced fields, exact values included, that can be written back. */
export class Snapshot {
  /** The fields that `restore` writes. */
  fields: readonly FieldInfo[];
  readonly row: number;
  private readonly exact: Float64Array;
  private readonly storage: History;

  constructor(
    private readonly core: ClientCore,
    private readonly replica: ClientReplica,
  ) {
    const { type, exactRows } = replica.kind;
    this.fields = type.fields;
    this.storage = new History(core.rows, type.codec);
    this.row = this.storage.latest;
    this.exact = exactRows.values.slice();
    this.take();
  }

  take(): void {
    const { core, replica } = this;
    core.rows.copy(replica.kind.type.codec, core.captureToScratch(replica), this.row);
    this.exact.set(replica.captureExact());
  }

  /** The fields in which the entity now differs from the copy. */
  changedFields(): FieldInfo[] {
    const { core, replica } = this;
    const { codec, fields } = replica.kind.type;
    const row = core.captureToScratch(replica);
    const now = replica.captureExact();
    return fields.filter(({ words, exact }) => {
      for (let i = exact[0]; i < exact[1]; i++) if (!Object.is(now[i], this.exact[i])) return true;
      return !core.rows.equal(codec, row, this.row, ...words);
    });
  }

  restore(): void {
    const { core, replica, fields } = this;
    if (fields.length === 0) return;
    const { codec } = replica.kind.type;
    const row = core.captureToScratch(replica);
    const now = replica.captureExact();
    for (const { words, exact } of fields) {
      core.rows.copy(codec, this.row, row, ...words);
      now.set(this.exact.subarray(...exact), exact[0]);
    }
    codec.apply(replica.entity, core.rows, row, core.registry);
    replica.applyExact(now);
  }

  free(): void {
    this.storage.free();
  }
}
