import { latestOf } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import { type Access, OWNER } from "../../wire/access.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, baseTickOf, olderTickOf } from "../../wire/messages/delta.js";
import type { EncodedEvent } from "../../wire/messages/events.js";
import { type RecordContext, writeRecordHeader } from "../../wire/messages/record.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { RecordSource } from "../events/event-router.js";
import type { VisibleEntry } from "../visibility/visible-list.js";

/** Gives rows with an entity's values as they are now, between two captures. */
export interface Present {
  peek(replica: ServerReplica): number;
  peekExact(replica: ServerReplica): number;
}

/** Writes one entity as one player may see it: whole, in a record, or as the body of a delta. */
export class EntityEncoder implements RecordSource {
  private readonly out: BitWriter = new BitWriter();
  /** This tick's SPAWN and SHOW events for strangers, who share them. */
  private readonly shared: Map<ServerReplica, EncodedEvent> = new Map();
  private present: Present | null = null;

  constructor(
    private readonly rows: Rows,
    private readonly context: RecordContext,
  ) {}

  /** The records that `action` writes have the present values, and not the captured ones. */
  readingFrom<T>(present: Present, action: () => T): T {
    const outer = this.present;
    this.present = present;
    try {
      return action();
    } finally {
      this.present = outer;
    }
  }

  writeRecord(out: BitWriter, replica: ServerReplica, access: Access): void {
    const { kind, ownerId } = replica;
    const isOwner = access.role === OWNER;
    const parentId = replica.parent?.id ?? 0;
    const spawnKey = isOwner ? replica.spawnKey : 0;
    writeRecordHeader(out, { typeIndex: kind.index, access, ownerId, parentId, spawnKey }, this.context);
    this.writeFields(out, replica, access);
    if (isOwner) kind.exactRows.write(out, this.rows, this.present?.peekExact(replica) ?? replica.exact!.latest, -1);
  }

  writeFields(out: BitWriter, replica: ServerReplica, access: Access): void {
    const row = this.present?.peek(replica) ?? latestOf(this.rows.heads, replica.head);
    replica.kind.type.codec.writeWhole(out, this.rows, row, access);
  }

  recordEvent(kind: number, replica: ServerReplica, access: Access, tick: number): EncodedEvent {
    const isShared = access === this.context.plainAccess && !this.present;
    let event = isShared ? this.shared.get(replica) : undefined;
    if (event) return event;
    this.writeRecord(this.out.reset(), replica, access);
    event = { tick, kind, id: replica.id, payload: this.out.toPayload() };
    if (isShared) this.shared.set(replica, event);
    return event;
  }

  finishTick(): void {
    if (this.shared.size > 0) this.shared.clear();
  }

  /** Whether a field that `access` takes in has changed after `tick`, if only to change back. */
  hasChanged(replica: ServerReplica, access: Access, tick: number): boolean {
    return replica.changedAfter(tick, access, this.rows) || (access.role === OWNER && replica.exact!.changedAt > tick);
  }

  /** The same inside `readingFrom`, where a change that has not been captured counts too. */
  hasChangedByNow(replica: ServerReplica, access: Access, tick: number): boolean {
    const { history, kind } = replica;
    if (access.role === OWNER || replica.changedAfter(tick, access, this.rows)) return true;
    const row = this.present!.peek(replica);
    return row !== history.latest && kind.type.codec.differs(this.rows, row, history.latest, access);
  }

  /** Whether a delta must mention the entity. */
  hasBody({ replica, access, since }: VisibleEntry, bases: DeltaBases): boolean {
    return this.hasChanged(replica, access!, baseTickOf(bases, since));
  }

  writeBody(out: BitWriter, { replica, access, since }: VisibleEntry, bases: DeltaBases): void {
    const { rows } = this;
    const { history, kind, exact } = replica;
    const baseTick = baseTickOf(bases, since);
    const base = history.rowAt(baseTick);
    const older = history.rowAt(olderTickOf(bases, since));
    kind.type.codec.writeDelta(out, rows, history.latest, base, older, bases.slope, access!);
    if (access!.role === OWNER) kind.exactRows.write(out, rows, exact!.latest, exact!.rowAt(baseTick));
  }
}
