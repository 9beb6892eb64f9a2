import { type ClientLimits, LimitError } from "../../client/settings.js";
import { Rows } from "../../store/rows.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import type { SchemaLayout } from "../../wire/layout/schema-layout.js";
import { readBaselineHeader, readEntities, unpackBaseline } from "../../wire/messages/baseline.js";
import { type DeltaBases, readBases, readFeedback, readRuns } from "../../wire/messages/delta.js";
import { DESTROY, EDIT, HIDE, RELATE, REPLY, RPC, SHOW, SPAWN } from "../../wire/messages/events.js";
import type { EventHeader, Relations } from "../../wire/messages/events.js";
import { readEvents, readIndexedPayload, readRelations } from "../../wire/messages/events.js";
import { openMessage } from "../../wire/messages/message-type.js";
import { type RecordContext, type RecordHeader, readRecordHeader, recordContext } from "../../wire/messages/record.js";
import { WireError } from "../../wire/wire-error.js";
import type { Header } from "../header.js";
import type { Edit } from "./recorded-collection.js";
import { type FieldValues, RecordedClass, RecordedEntity } from "./recorded-entity.js";
import { RecordedValues } from "./recorded-values.js";

/** Which members it has depends on its kind. */
export interface RecordedEvent extends EventHeader {
  /** Missing from a reply. */
  readonly entity?: RecordedEntity;
  readonly record?: { readonly header: RecordHeader; readonly values: FieldValues };
  readonly call?: { readonly index: number; readonly args: readonly unknown[] };
  readonly edit?: Edit & { readonly index: number };
  readonly relations?: Relations;
}

export interface RecordedBaseline {
  readonly tick: number;
  readonly earlier: readonly RecordedEvent[];
  readonly records: readonly RecordedEvent[];
  readonly later: readonly RecordedEvent[];
}

export interface RecordedDelta {
  readonly bases: DeltaBases;
  readonly events: readonly RecordedEvent[];
  /** Those that have a body or an edit. */
  readonly changed: ReadonlySet<RecordedEntity>;
}

/** Reads one baseline and the deltas after it, from the layout of the schema that they were recorded with. */
export class RecordedStates {
  readonly entities: Map<number, RecordedEntity> = new Map();
  private newest: number = 0;
  /** Null after an entity has come or gone. */
  private sorted: readonly RecordedEntity[] | null = null;
  private readonly rows: Rows = new Rows();
  private readonly classes: readonly RecordedClass[];
  private readonly json: RecordedValues;
  private readonly context: RecordContext;

  constructor(
    schema: SchemaLayout,
    private readonly header: Pick<Header, "groups" | "sendEvery">,
    private readonly limits: ClientLimits,
  ) {
    this.classes = schema.classes.map((layout, index) => new RecordedClass(index, layout));
    this.json = new RecordedValues(schema.structs);
    this.context = recordContext(schema.classes.length, header.groups);
  }

  /** In order of id. */
  get inOrder(): readonly RecordedEntity[] {
    return (this.sorted ??= [...this.entities.values()].sort((a, b) => a.id - b.id));
  }

  readBaseline(message: Uint8Array): RecordedBaseline {
    const { size } = readBaselineHeader(message);
    if (size > this.limits.maxBaselineBytes) throw new LimitError("maxBaselineBytes", this.limits);
    const input = BitReader.fromBytes(unpackBaseline(message, size));
    const tick = (this.newest = input.readCount());
    const earlier = this.readEvents(input, tick);
    const records: RecordedEvent[] = [];
    readEntities(input, (id) => records.push(this.readRecord(input, { tick, kind: SHOW, id })));
    return { tick, earlier, records, later: this.readEvents(input, tick) };
  }

  readDelta(message: Uint8Array): RecordedDelta {
    const input = openMessage(message);
    const bases = readBases(input, this.newest, this.header.sendEvery);
    if (input.readBoolean() || bases.base !== this.newest) throw new WireError("a state is out of order");
    this.newest = bases.tick;
    readFeedback(input);
    const events = this.readEvents(input, bases.tick);
    const changed = new Set(events.flatMap(({ entity, edit }) => (edit ? entity! : [])));
    const { inOrder } = this;
    readRuns(input, inOrder.length, (first, end) => {
      for (const entity of inOrder.slice(first, end)) {
        entity.readBody(input, bases);
        changed.add(entity);
      }
    });
    return { bases, events, changed };
  }

  private readEvents(input: BitReader, tick: number): RecordedEvent[] {
    const events: RecordedEvent[] = [];
    readEvents(input, tick, (header) => events.push(this.readEvent(input, header)));
    return events;
  }

  private readEvent(input: BitReader, header: EventHeader): RecordedEvent {
    const { kind, id } = header;
    if (kind === SPAWN || kind === SHOW) return this.readRecord(input, header);
    if (kind === REPLY) {
      readIndexedPayload(input);
      return header;
    }
    const entity = this.entities.get(id);
    if (!entity) throw new WireError(`an event names entity ${id}, which the recording does not have`);
    if (kind === RPC || kind === EDIT) return { ...header, entity, ...this.readPayload(input, kind, entity) };
    if (kind === RELATE) return { ...header, entity, relations: readRelations(input) };
    if (kind === DESTROY || kind === HIDE) {
      entity.free();
      this.entities.delete(id);
      this.sorted = null;
    }
    return { ...header, entity };
  }

  private readPayload(input: BitReader, kind: number, entity: RecordedEntity): Partial<RecordedEvent> {
    const { index, payload } = readIndexedPayload(input);
    const bits = BitReader.fromPayload(payload);
    const member = (kind === EDIT ? entity.collections : entity.type.layout.rpcs)[index];
    if (!member) throw new WireError("an event names a member that its class does not have");
    if ("receive" in member) return { edit: { ...member.receive(bits), index } };
    return { call: { index, args: member.parameters.map(({ value }) => this.json.read(bits, value)) } };
  }

  private readRecord(input: BitReader, event: EventHeader): RecordedEvent {
    const { entities, limits } = this;
    const header = readRecordHeader(input, this.context);
    const type = this.classes[header.typeIndex];
    if (!type) throw new WireError("a record names a class that the schema does not have");
    let entity = entities.get(event.id);
    if (!entity) {
      if (entities.size >= limits.maxEntities) throw new LimitError("maxEntities", limits);
      entities.set(event.id, (entity = new RecordedEntity(event.id, type, this.rows, this.json)));
      this.sorted = null;
    } else if (entity.type !== type) throw new WireError("an entity has changed its class");
    entity.readRecord(input, event.tick, header.access);
    return { ...event, entity, record: { header, values: entity.values } };
  }
}
