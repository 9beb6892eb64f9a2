import { latestOf } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import { type Access, OWNER } from "../../wire/access.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, baseTickOf, olderTickOf } from "../../wire/messages/delta.js";
import type { EncodedEvent } from "../../wire/messages/events.js";
import { type RecordContext, writeRecordHeader } from "../../wire/messages/record.js";
import { writeExact } from "../../wire/values/exact-rows.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { RecordSource } from "../events/event-router.js";
import { Mask, type MaskTimeline } from "../visibility/row-mask.js";
import type { VisibleEntry } from "../visibility/visible-list.js";
import type { VisibleSet } from "../visibility/visible-set.js";
import { MaskedRows } from "./masked-rows.js";

/** Gives rows with an entity's values as they are now, between two captures. */
export interface Present {
  peek(replica: ServerReplica): number;
  peekExact(replica: ServerReplica): number;
}

/** Writes one entity as one player may see it: whole, in a record, or as the body of a delta. */
export class EntityEncoder implements RecordSource {
  private readonly out: BitWriter = new BitWriter();
  /** This tick's SPAWN and SHOW events for strangers, who share them. */
  private shared: Map<ServerReplica, EncodedEvent> = new Map();
  private readonly masked: MaskedRows;
  private present: { readonly values: Present; readonly mask: Mask } | null = null;

  constructor(
    private readonly rows: Rows,
    private readonly context: RecordContext,
  ) {
    this.masked = new MaskedRows(rows);
  }

  /** The records that `action` writes have the present values, and not the captured ones, and mask what is hidden now. */
  readingFrom<T>(values: Present, isHidden: (id: number) => boolean, action: () => T): T {
    const outer = this.present;
    this.present = { values, mask: new Mask(isHidden) };
    try {
      return action();
    } finally {
      this.present = outer;
    }
  }

  writeRecord(out: BitWriter, replica: ServerReplica, visible: VisibleSet, access: Access): void {
    const { kind, ownerId, parent } = replica;
    const entry = parent || kind.hasReferences ? visible.entries.of(replica) : undefined;
    const isOwner = access.role === OWNER;
    const parentId = !parent || (this.present?.mask.hides(parent.id) ?? entry?.isParentHidden) ? 0 : parent.id;
    const spawnKey = isOwner ? replica.spawnKey : 0;
    writeRecordHeader(out, { typeIndex: kind.index, access, ownerId, parentId, spawnKey }, this.context);
    this.writeFields(out, replica, access, entry?.masks ?? null);
    if (isOwner)
      writeExact(out, kind.exactRows, this.rows, this.present?.values.peekExact(replica) ?? replica.exact!.latest, -1);
  }

  writeFields(out: BitWriter, replica: ServerReplica, access: Access, masks: MaskTimeline | null): void {
    let row = this.present ? this.presentRow(replica) : latestOf(this.rows.heads, replica.head);
    if (masks && !this.present) row = this.masked.rowAt(replica, masks, Infinity, 0);
    replica.kind.type.codec.writeWhole(out, this.rows, row, access);
  }

  recordEvent(kind: number, replica: ServerReplica, access: Access, visible: VisibleSet, tick: number): EncodedEvent {
    const isMasked = replica.kind.hasReferences && visible.entries.of(replica)?.masks;
    const isShared = access === this.context.plainAccess && !isMasked && !this.present;
    let event = isShared ? this.shared.get(replica) : undefined;
    if (event) return event;
    this.writeRecord(this.out.reset(), replica, visible, access);
    event = { tick, kind, id: replica.id, payload: this.out.toPayload() };
    if (isShared) this.shared.set(replica, event);
    return event;
  }

  finishTick(): void {
    if (this.shared.size > 0) this.shared = new Map();
  }

  /** Whether a field that `access` takes in has changed after `tick`, if only to change back. */
  hasChanged(replica: ServerReplica, access: Access, tick: number, masks: MaskTimeline | null): boolean {
    const inRow = masks
      ? this.masked.changedAfter(replica, masks, tick, access)
      : replica.changedAfter(tick, access, this.rows);
    return inRow || (access.role === OWNER && replica.exact!.changedAt > tick);
  }

  /** The same inside `readingFrom`, where a change that has not been captured counts too. */
  hasChangedByNow(replica: ServerReplica, access: Access, tick: number, masks: MaskTimeline | null): boolean {
    const { kind, exact } = replica;
    if (this.hasChanged(replica, access, tick, masks)) return true;
    if (
      access.role === OWNER &&
      !this.rows.equal(kind.exactRows, this.present!.values.peekExact(replica), exact!.latest)
    )
      return true;
    const row = this.presentRow(replica);
    const latest = masks ? this.masked.rowAt(replica, masks, Infinity, 1) : replica.history.latest;
    return row !== latest && kind.type.codec.differs(this.rows, row, latest, access);
  }

  /** Whether a delta must mention the entity. */
  hasBody({ replica, access, since, masks }: VisibleEntry, bases: DeltaBases): boolean {
    return this.hasChanged(replica, access!, baseTickOf(bases, since), masks);
  }

  writeBody(out: BitWriter, { replica, access, since, masks }: VisibleEntry, bases: DeltaBases): void {
    const { rows, masked } = this;
    const { history, kind, exact } = replica;
    const baseTick = baseTickOf(bases, since);
    const now = masks ? masked.rowAt(replica, masks, Infinity, 0) : history.latest;
    const base = masks ? masked.rowAt(replica, masks, baseTick, 1) : history.rowAt(baseTick);
    // Numbers are the same with and without a mask, and nothing else is read from the older base.
    const older = history.rowAt(olderTickOf(bases, since));
    kind.type.codec.writeDelta(out, rows, now, base, older, bases.slope, access!);
    if (access!.role === OWNER) writeExact(out, kind.exactRows, rows, exact!.latest, exact!.rowAt(baseTick));
  }

  private presentRow(replica: ServerReplica): number {
    const { values, mask } = this.present!;
    const row = values.peek(replica);
    return replica.kind.hasReferences ? this.masked.copy(replica, row, mask, 0) : row;
  }
}
