import { History } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import { type Access, type Audience, OWNER, admits } from "../../wire/access.js";
import type { BitReader } from "../../wire/bits/bit-reader.js";
import { exactRowsOf } from "../../wire/decoder/plain-values.js";
import { RowDecoder } from "../../wire/decoder/row-decoder.js";
import type { ClassLayout } from "../../wire/layout/layout.js";
import type { DeltaBases } from "../../wire/messages/delta.js";
import type { ExactRows } from "../../wire/values/exact-rows.js";
import { RecordedCollection } from "./recorded-collection.js";
import type { RecordedValues } from "./recorded-values.js";

/** An entity's fields at one moment. It is never written to, and shares unchanged values with the one before. */
export interface FieldValues {
  /** In the form of a save. A field that is hidden is `undefined`. */
  readonly fields: readonly unknown[];
  /** The owner's last exact value, which belongs to no field. */
  readonly lastExact: number;
}

const UNCHARGED = (): void => {};

export class RecordedClass {
  readonly decoder: RowDecoder;
  readonly exactRows: ExactRows;
  /** For each field. One that has no words has none. */
  readonly audiences: readonly (Audience | undefined)[];

  constructor(
    readonly index: number,
    readonly layout: ClassLayout,
  ) {
    this.decoder = new RowDecoder(layout);
    this.exactRows = exactRowsOf(layout);
    const byWord = new Map(
      layout.sections.flatMap(({ audience, blocks }) => blocks.flat().map((word) => [word, audience])),
    );
    this.audiences = layout.fields.map(({ words: [start, end] }) => (start < end ? byWord.get(start) : undefined));
  }
}

/** An entity as the recording has it, after the last record, body or edit that has been read. */
export class RecordedEntity {
  values: FieldValues = { fields: [], lastExact: 0 };
  access!: Access;
  /** By the index of the syncable. Null for one that is no collection. */
  readonly collections: readonly (RecordedCollection | null)[];
  private readonly history: History;
  private readonly exactRow: number;
  /** The tick of its newest record. No delta reaches further back. */
  private since: number = 0;

  constructor(
    readonly id: number,
    readonly type: RecordedClass,
    private readonly rows: Rows,
    private readonly json: RecordedValues,
  ) {
    this.history = new History(rows, type.decoder);
    this.exactRow = rows.allocate(type.exactRows.size);
    this.collections = type.layout.syncables.map((each) => each.item && new RecordedCollection(each, json));
  }

  readRecord(input: BitReader, tick: number, access: Access): void {
    const { type, history } = this;
    this.access = access;
    this.since = tick;
    type.decoder.readWhole(input, this.rows, history.spare, access, UNCHARGED);
    this.takeValues(input, -1);
    history.commit(tick, tick);
    for (const [index, { audience }] of type.layout.syncables.entries()) {
      if (!admits(audience, access)) this.collections[index]?.clear();
    }
  }

  readBody(input: BitReader, bases: DeltaBases): void {
    const { history, rows, since } = this;
    const base = history.rowAt(Math.max(bases.base, since));
    const older = since > bases.older ? base : history.rowAt(bases.older);
    const delta = { rows, to: history.spare, base, older, slope: bases.slope };
    this.type.decoder.readDelta(input, delta, this.access, UNCHARGED);
    this.takeValues(input, history.latest);
    history.commit(bases.tick, bases.older);
  }

  free(): void {
    this.history.free();
    this.rows.free(this.exactRow, this.type.exactRows.size);
  }

  /** Reads the exact values that follow the spare row. `before` is the row of the present values, or -1 for none. */
  private takeValues(input: BitReader, before: number): void {
    const { rows, access, exactRow } = this;
    const { layout, decoder, exactRows, audiences } = this.type;
    const row = this.history.spare;
    // In a recording each state is the base of the next, so one row of exact values will do.
    if (access.role === OWNER) exactRows.read(input, rows, exactRow, before < 0 ? -1 : exactRow);
    const exact = access.role === OWNER ? exactRows.load(rows, exactRow) : undefined;
    const fields = layout.fields.map((field, index) => {
      if (audiences[index] && !admits(audiences[index], access)) return undefined;
      const isRounded = !exact || field.exact[0] === field.exact[1];
      const isSame = before >= 0 && isRounded && rows.equal(decoder, before, row, field.words[0], field.words[1]);
      return isSame ? this.values.fields[index] : this.json.ofField(field, rows, row, exact);
    });
    this.values = { fields, lastExact: exact?.at(-1) ?? 0 };
  }
}
