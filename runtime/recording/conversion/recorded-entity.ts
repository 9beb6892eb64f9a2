import { type DecodedRow, restoreExact, restoreRow } from "../../decoding/decoded-state.js";
import type { RowLayout, Rows } from "../../store/rows.js";
import { type Access, type Audience, OWNER, admits } from "../../wire/access.js";
import { exactRowsOf } from "../../wire/decoder/plain-values.js";
import { rowLayoutOf } from "../../wire/decoder/row-decoder.js";
import type { ClassLayout } from "../../wire/layout/layout.js";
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

export class RecordedClass {
  readonly row: RowLayout;
  readonly exactRows: ExactRows;
  /** For each field. One that has no words has none. */
  readonly audiences: readonly (Audience | undefined)[];

  constructor(
    readonly index: number,
    readonly layout: ClassLayout,
  ) {
    this.row = rowLayoutOf(layout);
    this.exactRows = exactRowsOf(layout);
    const byWord = new Map(
      layout.sections.flatMap(({ audience, blocks }) => blocks.flat().map((word) => [word, audience])),
    );
    this.audiences = layout.fields.map(({ words: [start, end] }) => (start < end ? byWord.get(start) : undefined));
  }
}

/** An entity as the recording has it, after the last record, body or edit that it has taken. */
export class RecordedEntity {
  values: FieldValues = { fields: [], lastExact: 0 };
  access!: Access;
  /** By the index of the syncable. Null for one that is no collection. */
  readonly collections: readonly (RecordedCollection | null)[];
  /** The row of the present values, the one that the next go into, and that of the exact values. */
  private row: number;
  private spare: number;
  private readonly exactRow: number;

  constructor(
    readonly id: number,
    readonly type: RecordedClass,
    private readonly rows: Rows,
    private readonly json: RecordedValues,
  ) {
    this.row = rows.allocate(type.row.size);
    this.spare = rows.allocate(type.row.size);
    this.exactRow = rows.allocate(type.exactRows.size);
    this.collections = type.layout.syncables.map((each) => each.item && new RecordedCollection(each, json));
  }

  takeRecord(row: DecodedRow, access: Access): void {
    this.access = access;
    this.take(row, false);
    for (const [index, { audience }] of this.type.layout.syncables.entries()) {
      if (!admits(audience, access)) this.collections[index]?.clear();
    }
  }

  takeChange(row: DecodedRow): void {
    this.take(row, true);
  }

  free(): void {
    const { rows, type } = this;
    for (const row of [this.row, this.spare]) rows.free(row, type.row.size);
    rows.free(this.exactRow, type.exactRows.size);
  }

  private take(decoded: DecodedRow, isChange: boolean): void {
    const { rows, access, exactRow, row: before, spare: row } = this;
    const { layout, row: rowLayout, exactRows, audiences } = this.type;
    [this.row, this.spare] = [row, before];
    restoreRow(decoded, rowLayout, rows, row);
    restoreExact(decoded, rowLayout, rows, exactRow);
    const exact = access.role === OWNER ? exactRows.load(rows, exactRow) : undefined;
    const fields = layout.fields.map((field, index) => {
      if (audiences[index] && !admits(audiences[index], access)) return undefined;
      const isRounded = !exact || field.exact[0] === field.exact[1];
      const isSame = isChange && isRounded && rows.equal(rowLayout, before, row, field.words[0], field.words[1]);
      return isSame ? this.values.fields[index] : this.json.ofField(field, rows, row, exact);
    });
    this.values = { fields, lastExact: exact?.at(-1) ?? 0 };
  }
}
