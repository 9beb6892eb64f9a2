import type { DecodedChange, DecodedEvent, DecodedState } from "../../decoding/decoded-state.js";
import { Rows } from "../../store/rows.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import type { SchemaLayout } from "../../wire/layout/schema-layout.js";
import { DESTROY, EDIT, HIDE, REPLY, RPC } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import { WireError } from "../../wire/wire-error.js";
import type { Edit } from "./recorded-collection.js";
import { type FieldValues, RecordedClass, RecordedEntity } from "./recorded-entity.js";
import { RecordedValues } from "./recorded-values.js";

/** An event with what it holds in the form of a save. Which of those members it has depends on its kind. */
export interface RecordedEvent {
  readonly event: DecodedEvent;
  readonly entity: RecordedEntity;
  /** Of a record. */
  readonly values?: FieldValues;
  readonly args?: readonly unknown[];
  readonly edit?: Edit;
}

export interface RecordedState {
  /** Without the replies. */
  readonly events: readonly RecordedEvent[];
  /** Those that remain and have a body or an edit. */
  readonly changed: ReadonlyMap<RecordedEntity, DecodedChange | null>;
}

/** Follows the decoded states of another schema, and holds the values of its entities in the form of a save. */
export class RecordedWorld {
  readonly entities: Map<number, RecordedEntity> = new Map();
  private readonly rows: Rows = new Rows();
  private readonly classes: readonly RecordedClass[];
  private readonly json: RecordedValues;

  constructor(schema: SchemaLayout) {
    this.classes = schema.classes.map((layout, index) => new RecordedClass(index, layout));
    this.json = new RecordedValues(schema.structs);
  }

  follow(state: DecodedState): RecordedState {
    const events = state.events.filter(({ kind }) => kind !== REPLY).map((event) => this.followEvent(event));
    const changed = new Map<RecordedEntity, DecodedChange | null>();
    for (const { entity, edit } of events)
      if (edit && this.entities.get(entity.id) === entity) changed.set(entity, null);
    for (const change of state.changes) {
      const entity = this.entities.get(change.id)!;
      entity.takeChange(change.row);
      changed.set(entity, change);
    }
    return { events, changed };
  }

  private followEvent(event: DecodedEvent): RecordedEvent {
    const { kind, id, row } = event;
    const header = event.header as RecordHeader;
    const entity =
      this.entities.get(id) ?? new RecordedEntity(id, this.classes[header.typeIndex]!, this.rows, this.json);
    if (row) {
      this.entities.set(id, entity);
      entity.takeRecord(row, header.access);
      return { event, entity, values: entity.values };
    }
    if (kind === RPC || kind === EDIT) return this.readPayload(event, entity);
    if (kind === DESTROY || kind === HIDE) {
      entity.free();
      this.entities.delete(id);
    }
    return { event, entity };
  }

  private readPayload(event: DecodedEvent, entity: RecordedEntity): RecordedEvent {
    const input = BitReader.fromPayload(event.payload!);
    const member = (event.kind === EDIT ? entity.collections : entity.type.layout.rpcs)[event.index!];
    if (!member) throw new WireError("an event names a member that its class does not have");
    if ("receive" in member) return { event, entity, edit: member.receive(input) };
    return { event, entity, args: member.parameters.map(({ value }) => this.json.read(input, value)) };
  }
}
