import { History } from "../store/history.js";
import { Rows } from "../store/rows.js";
import { type Access, OWNER } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { RowDecoder } from "../wire/decoder/row-decoder.js";
import { readBaselineHeader, readEntities, unpackBaseline } from "../wire/messages/baseline.js";
import { type DeltaBases, readBases, readFeedback, readRuns } from "../wire/messages/delta.js";
import {
  EDIT,
  type EventHeader,
  RELATE,
  REPLY,
  RPC,
  SHOW,
  SPAWN,
  TELEPORT,
  readEvents,
  readRelations,
} from "../wire/messages/events.js";
import { TYPE_BITS } from "../wire/messages/message-type.js";
import { type RecordContext, readRecordHeader, recordContext } from "../wire/messages/record.js";
import { ExactRows } from "../wire/values/exact-rows.js";
import type { EntityType } from "../world/schema/protocol.js";
import { Accounts, ClassAccounts } from "./accounts.js";
import type { Cost } from "./contents.js";

interface MeasuredClass {
  readonly accounts: ClassAccounts;
  readonly reader: RowDecoder;
  /** With the last one, which belongs to no field. */
  readonly exactCount: number;
}

/** An entity that the recording has. */
interface MeasuredEntity {
  readonly id: number;
  readonly type: MeasuredClass;
  readonly access: Access;
  /** The tick of its newest record, where its history starts. */
  readonly since: number;
  readonly history: History;
}

const ONE_EXACT_VALUE = new ExactRows(1);

/** Reads each delta back as a client would, from its bytes alone, and charges every bit of it to an account. */
export class Ledger {
  readonly accounts: Accounts = new Accounts();
  private readonly headers: Cost = this.accounts.open(null, "overhead", "state headers");
  private readonly runs: Cost = this.accounts.open(null, "overhead", "which entities changed");
  private readonly padding: Cost = this.accounts.open(null, "overhead", "padding to whole bytes");
  private readonly replies: Cost = this.accounts.open(null, "overhead", "replies to requests");
  /** By the index of the class. */
  private readonly classes: readonly MeasuredClass[];
  private readonly rows: Rows = new Rows();
  private readonly exactRow: number = this.rows.allocate(ONE_EXACT_VALUE.size);
  private readonly entities: Map<number, MeasuredEntity> = new Map();
  /** In order of id. Null after an entity has come or gone. */
  private inOrder: readonly MeasuredEntity[] | null = null;
  private readonly context: RecordContext;
  private readonly sendEvery: number;
  private input!: BitReader;
  /** The position up to which bits have been charged. */
  private mark: number = 0;

  /** `groups` says which sync groups are on by default. */
  constructor(
    types: readonly EntityType[],
    settings: { readonly sendEvery: number; readonly groups: readonly boolean[] },
  ) {
    this.classes = types.map((type) => ({
      accounts: new ClassAccounts(this.accounts, type),
      reader: new RowDecoder(type.layout),
      exactCount: (type.exact?.count ?? 0) + 1,
    }));
    this.context = recordContext(types.length, settings.groups);
    this.sendEvery = settings.sendEvery;
  }

  /** Takes note of the entities in the opening baseline, whose bits are not charged. */
  open(message: Uint8Array, tick: number): void {
    const input = (this.input = BitReader.fromBytes(unpackBaseline(message, readBaselineHeader(message).size)));
    input.readCount();
    readEvents(input, tick, (header) => this.measureEvent(header));
    readEntities(input, (id) => this.measureRecord(id, tick));
    this.accounts.take();
  }

  /** For each delta after the opening, in order. */
  measure(message: Uint8Array, tick: number): void {
    const input = (this.input = BitReader.fromBytes(message));
    this.mark = 0;
    input.readBits(TYPE_BITS);
    const bases = readBases(input, tick, this.sendEvery);
    // A recording has no budget and no feedback.
    input.readBoolean();
    readFeedback(input);
    const eventsAt = input.position;
    input.readCount();
    this.charge(this.headers, 1);
    input.position = eventsAt;
    readEvents(input, tick, (header) => this.measureEvent(header));
    const entities = (this.inOrder ??= [...this.entities.values()].sort((a, b) => a.id - b.id));
    readRuns(input, entities.length, (first, end) => {
      for (const entity of entities.slice(first, end)) this.measureBody(entity, bases);
    });
    this.charge(this.runs, 0);
    this.padding.bits += input.bitsLeft;
  }

  private measureEvent({ tick, kind, id }: EventHeader): void {
    if (kind === SPAWN || kind === SHOW) return this.measureRecord(id, tick);
    if (kind === REPLY) return this.measurePayload(() => this.replies);
    const { accounts } = this.entities.get(id)!.type;
    if (kind === RPC) this.measurePayload((index) => accounts.rpcs[index]!);
    else if (kind === EDIT) this.measurePayload((index) => accounts.collections[index]!);
    else if (kind === TELEPORT) this.charge(accounts.teleports, 1);
    else if (kind === RELATE) {
      readRelations(this.input);
      this.charge(accounts.relations, 1);
    } else {
      this.forget(id);
      this.charge(accounts.departures, 1);
    }
  }

  private measurePayload(accountOf: (index: number) => Cost): void {
    const account = accountOf(this.input.readCount());
    this.input.readPayload();
    this.charge(account, 1);
  }

  private measureRecord(id: number, tick: number): void {
    const { input, rows } = this;
    const { typeIndex, access } = readRecordHeader(input, this.context);
    const type = this.classes[typeIndex]!;
    this.forget(id);
    const entity = { id, type, access, since: tick, history: new History(rows, type.reader) };
    this.entities.set(id, entity);
    this.charge(type.accounts.arrivals, 1);
    type.reader.readWhole(input, rows, entity.history.spare, access, type.accounts.chargeWord);
    entity.history.commit(tick, tick);
    this.measureExact(entity);
  }

  private measureBody(entity: MeasuredEntity, { tick, base, older, slope }: DeltaBases): void {
    const { history, access, type, since } = entity;
    const baseRow = history.rowAt(Math.max(base, since));
    const olderRow = since > older ? baseRow : history.rowAt(older);
    const delta = { rows: this.rows, to: history.spare, base: baseRow, older: olderRow, slope };
    this.charge(this.runs, 0);
    type.accounts.updates.count++;
    type.reader.readDelta(this.input, delta, access, type.accounts.chargeWord);
    history.commit(tick, older);
    this.measureExact(entity);
  }

  /** Ends a record or a body. The length of an exact value does not depend on its base. */
  private measureExact({ access, type }: MeasuredEntity): void {
    const { input } = this;
    for (let index = 0; access.role === OWNER && index < type.exactCount; index++) {
      const start = input.position;
      ONE_EXACT_VALUE.read(input, this.rows, this.exactRow, -1);
      type.accounts.chargeExact(index, input.position - start);
    }
    this.mark = input.position;
  }

  private forget(id: number): void {
    this.entities.get(id)?.history.free();
    this.entities.delete(id);
    this.inOrder = null;
  }

  /** Charges all that has been read since the last charge. */
  private charge(cost: Cost, count: number): void {
    cost.count += count;
    cost.bits += this.input.position - this.mark;
    this.mark = this.input.position;
  }
}
