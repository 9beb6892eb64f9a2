import type { TrackedKind } from "../client/entities/track.js";
import { exactRowsOf } from "../wire/decoder/plain-values.js";
import { type Charge, RowDecoder } from "../wire/decoder/row-decoder.js";
import type { ClassLayout } from "../wire/layout/layout.js";
import { ExactRows } from "../wire/values/exact-rows.js";

/** Hears what the bits of one class's rows are for. */
export interface RowMeter {
  /** Called before the fields of a record, and before those of a body. */
  startRecord(): void;
  startBody(): void;
  readonly chargeWord: Charge;
  /** Gets the index of an exact value in place of a word. */
  readonly chargeExact: Charge;
}

const UNMETERED: RowMeter = { startRecord() {}, startBody() {}, chargeWord() {}, chargeExact() {} };
const ONE_EXACT_VALUE = /* @__PURE__ */ new ExactRows(1);

/** Stands in for a class's generated code, so that its states can be read from its layout alone. */
export function describedKind(layout: ClassLayout, meter: RowMeter = UNMETERED): TrackedKind {
  const decoder = new RowDecoder(layout);
  const codec: TrackedKind["type"]["codec"] = {
    size: decoder.size,
    blobs: decoder.blobs,
    readWhole(input, rows, at, access) {
      meter.startRecord();
      decoder.readWhole(input, rows, at, access, meter.chargeWord);
    },
    readDelta(input, rows, to, base, older, slope, access) {
      meter.startBody();
      decoder.readDelta(input, { rows, to, base, older, slope }, access, meter.chargeWord);
    },
  };
  const { size } = exactRowsOf(layout);
  const exactRows: TrackedKind["exactRows"] = {
    size,
    blobs: [],
    read(input, rows, to, base) {
      for (let index = 0, word = 0; word < size; index++, word += ONE_EXACT_VALUE.size) {
        ONE_EXACT_VALUE.read(input, rows, to + word, base < 0 ? base : base + word);
        meter.chargeExact(index);
      }
    },
  };
  return { type: { codec, fields: [], view: null, rewind: null }, exactRows };
}
