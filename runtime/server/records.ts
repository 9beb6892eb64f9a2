import { type Access, OWNER } from "../wire/access.js";
import { BitWriter, type Payload } from "../wire/bits/bit-writer.js";
import type { DeltaBases } from "../wire/messages/delta.js";
import { type RecordContext, recordContext, writeRecordHeader } from "../wire/messages/record.js";
import type { ServerCore } from "./server-core.js";
import type { ServerReplica } from "./server-replica.js";

/** Writes one entity as one player may see it: whole, in a record, or as the body of a delta. */
export class Records {
  readonly plainAccess: Access;
  private readonly context: RecordContext;
  private readonly out: BitWriter = new BitWriter();

  constructor(private readonly core: ServerCore) {
    this.context = recordContext(core.kinds.all.length, core.settings.groups);
    this.plainAccess = this.context.plainAccess;
  }

  writeRecord(out: BitWriter, replica: ServerReplica, access: Access, tick: number): void {
    const { rows, recorder } = this.core;
    const { kind, ownerId } = replica;
    const isOwner = access.role === OWNER;
    const parentId = replica.parent?.id ?? 0;
    const spawnKey = isOwner ? replica.spawnKey : 0;
    writeRecordHeader(out, { typeIndex: kind.index, access, ownerId, parentId, spawnKey }, this.context);
    kind.type.codec.writeWhole(out, rows, replica.history.rowAt(tick), access);
    if (isOwner) kind.exactRows.write(out, rows, recorder.exactOf(replica).rowAt(tick), -1);
  }

  encodeRecord(replica: ServerReplica, access: Access, tick: number): Payload {
    this.writeRecord(this.out.reset(), replica, access, tick);
    return this.out.toPayload();
  }

  /** Whether a delta must mention the entity, for a player whose last record of it is from tick `since`. */
  hasBody(replica: ServerReplica, access: Access, since: number, frame: DeltaBases): boolean {
    const base = Math.max(frame.base, since);
    if (replica.changedAfter(base, access, this.core.rows)) return true;
    return access.role === OWNER && this.core.recorder.exactOf(replica).changedAt > base;
  }

  writeBody(out: BitWriter, replica: ServerReplica, access: Access, since: number, frame: DeltaBases): void {
    const { rows } = this.core;
    const { history, kind } = replica;
    const baseTick = Math.max(frame.base, since);
    const base = history.rowAt(baseTick);
    const older = since > frame.older ? base : history.rowAt(frame.older);
    kind.type.codec.writeDelta(out, rows, history.latest, base, older, frame.slope, access);
    if (access.role !== OWNER) return;
    const exact = this.core.recorder.exactOf(replica);
    kind.exactRows.write(out, rows, exact.latest, exact.rowAt(baseTick));
  }
}
