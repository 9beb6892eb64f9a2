import type { DecodedEvent, DecodedRow, DecodedState } from "../../decoding/decoded-state.js";
import { admits } from "../../wire/access.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { DESTROY, EDIT, HIDE, RELATE, RPC, SHOW } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import type { Replication } from "../../world/collection-port.js";
import type { GameRunner } from "../../world/reporter.js";
import { type EntityType, ON_ENTITY } from "../../world/schema/protocol.js";
import { contentsOf, emptyCopyOf } from "./collection-copies.js";

/** What a kept call takes in memory, besides its arguments. */
const CALL_BYTES = 300;

/** The calls that have built a custom syncable. */
interface Calls {
  /** Empty once `bytes` is past the limit. */
  readonly events: DecodedEvent[];
  bytes: number;
  /** The baseline that last sent the syncable whole, or 0. */
  readonly wholeAt: number;
}

interface FoldedEntity {
  header: RecordHeader;
  row: DecodedRow;
  /** By the index of the syncable. */
  readonly collections: Map<number, Replication>;
  readonly calls: Map<number, Calls>;
}

/** The world as it was where the kept seconds begin. Each state that leaves them is folded into it. */
export class FoldedWorld {
  /** That of the last state that was folded, or 0. */
  tick: number = 0;
  private readonly entities: Map<number, FoldedEntity> = new Map();

  constructor(
    private readonly types: readonly EntityType[],
    private readonly maxSyncableBytes: number,
    private readonly runner: Pick<GameRunner, "warn">,
    /** The client's own collection that an edit was for. A schema does not tell a list from a set. */
    private readonly originalOf: (edit: DecodedEvent) => Replication | undefined,
  ) {}

  fold({ tick, events, changes, isBaseline }: DecodedState): void {
    // After the records of a baseline, each syncable sends all that it holds.
    const wholeFrom = isBaseline ? events.findLastIndex(({ row }) => row) : Infinity;
    for (const [position, event] of events.entries()) {
      const { kind, id, header, row } = event;
      const entity = this.entities.get(id)!;
      if (row) this.takeRecord(id, header as RecordHeader, row);
      else if (kind === DESTROY || kind === HIDE) this.entities.delete(id);
      else if (kind === RELATE) entity.header = { ...entity.header, ...header };
      else if (kind === EDIT) this.takeEdit(entity, event);
      else if (kind === RPC) this.takeCall(entity, event, position > wholeFrom ? tick : 0);
    }
    for (const { id, row } of changes) this.entities.get(id)!.row = row;
    this.tick = tick;
  }

  /** A state that gives an empty client this world at `tick`. Later folds do not change it. */
  toState(tick: number): DecodedState {
    const entities = [...this.entities].sort(([a], [b]) => a - b);
    const events: DecodedEvent[] = entities.map(([id, { header, row }]) => ({ tick, kind: SHOW, id, header, row }));
    for (const [id, { header, collections, calls }] of entities) {
      for (const [index, info] of this.types[header.typeIndex]!.syncables.entries()) {
        const collection = collections.get(index);
        if (collection) events.push({ tick, kind: EDIT, id, index, payload: contentsOf(collection, info) });
        for (const call of calls.get(index)?.events ?? []) events.push({ ...call, tick });
      }
    }
    return { tick, events, changes: [], isBaseline: true };
  }

  private takeRecord(id: number, header: RecordHeader, row: DecodedRow): void {
    const { collections, calls } = this.entities.get(id) ?? { collections: new Map(), calls: new Map() };
    this.entities.set(id, { header, row, collections, calls });
    for (const [index, { audience }] of this.types[header.typeIndex]!.syncables.entries()) {
      if (admits(audience, header.access)) continue;
      collections.delete(index);
      calls.delete(index);
    }
  }

  private takeEdit({ header, collections }: FoldedEntity, edit: DecodedEvent): void {
    const index = edit.index!;
    let collection = collections.get(index);
    if (!collection) {
      const original = this.originalOf(edit);
      if (!original) return;
      collections.set(index, (collection = emptyCopyOf(original, this.types[header.typeIndex]!.syncables[index]!)));
    }
    collection.receive(BitReader.fromPayload(edit.payload!));
    // A collection remembers its changes until it has reported them.
    collection.report();
  }

  private takeCall(entity: FoldedEntity, call: DecodedEvent, wholeAt: number): void {
    const type = this.types[entity.header.typeIndex]!;
    const { holder } = type.rpcs[call.index!]!;
    if (holder === ON_ENTITY) return;
    let calls = entity.calls.get(holder);
    if (!calls || wholeAt > calls.wholeAt) entity.calls.set(holder, (calls = { events: [], bytes: 0, wholeAt }));
    calls.bytes += CALL_BYTES + (call.payload!.bitLength >>> 3);
    if (calls.bytes <= this.maxSyncableBytes) return void calls.events.push(call);
    calls.events.length = 0;
    const place = `${type.name}.${type.syncables[holder]!.name}`;
    this.runner.warn(
      `clip limit ${place}`,
      `record: the RPCs of ${place} take more than maxSyncableBytes (${this.maxSyncableBytes}), so clips start ` +
        "without what they have built. Raise the limit, or keep that state in @sync fields or a collection.",
    );
  }
}
