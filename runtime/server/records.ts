import { BitWriter, type Payload } from "../wire/bit-writer.js";
import { OWNER, type Sight } from "../wire/sight.js";
import { type Frame, type RecordContext, recordContext, writeRecordHeader } from "../wire/state-format.js";
import type { ServerCore } from "./server-core.js";
import type { ServerReplica } from "./server-replica.js";

/** Writes one entity as one player may see it: whole, in a record, or as the body of a delta. */
export class Records {
  readonly plainSight: Sight;
  private readonly context: RecordContext;
  private readonly out: BitWriter = new BitWriter();

  constructor(private readonly core: ServerCore) {
    this.context = recordContext(core.kinds.all.length, core.settings.groups);
    this.plainSight = this.context.plainSight;
  }

  writeRecord(out: BitWriter, replica: ServerReplica, sight: Sight, tick: number): void {
    const { rows, recorder } = this.core;
    const { kind, ownerId } = replica;
    const isOwner = sight.role === OWNER;
    const parentId = replica.parent?.id ?? 0;
    const lineage = isOwner ? replica.lineage : 0;
    writeRecordHeader(out, { typeIndex: kind.index, sight, ownerId, parentId, lineage }, this.context);
    kind.type.codec.writeWhole(out, rows, replica.history.rowAt(tick), sight);
    if (isOwner) kind.exactRows.write(out, rows, recorder.exactOf(replica).rowAt(tick), -1);
  }

  encodeRecord(replica: ServerReplica, sight: Sight, tick: number): Payload {
    this.writeRecord(this.out.reset(), replica, sight, tick);
    return this.out.toPayload();
  }

  /** Whether a delta must mention the entity, for a player whose last record of it is from tick `since`. */
  hasBody(replica: ServerReplica, sight: Sight, since: number, frame: Frame): boolean {
    const base = Math.max(frame.base, since);
    if (replica.changedAfter(base, sight, this.core.rows)) return true;
    return sight.role === OWNER && this.core.recorder.exactOf(replica).changedAt > base;
  }

  writeBody(out: BitWriter, replica: ServerReplica, sight: Sight, since: number, frame: Frame): void {
    const { rows } = this.core;
    const { history, kind } = replica;
    const baseTick = Math.max(frame.base, since);
    const base = history.rowAt(baseTick);
    const older = since > frame.older ? base : history.rowAt(frame.older);
    kind.type.codec.writeDelta(out, rows, history.latest, base, older, frame.slope, sight);
    if (sight.role !== OWNER) return;
    const exact = this.core.recorder.exactOf(replica);
    kind.exactRows.write(out, rows, exact.latest, exact.rowAt(baseTick));
  }
}
