/** Turns rows and payloads into plain values, from a layout alone. A reference comes as `{ id }`. */
import { Rows } from "../../store/rows.js";
import type { BitReader } from "../bits/bit-reader.js";
import { createPlain } from "../plain/create.js";
import { plainAt } from "../plain/tree.js";
import { doubleAt, longAt, singleOf } from "../values/bit-patterns.js";
import { stringAt } from "../values/blob-codes.js";
import { bytesAt, fillBytes } from "../values/byte-arrays.js";
import { ExactRows } from "../values/exact-rows.js";
import { applyQuaternion } from "../values/quaternions.js";
import { gridValue } from "../layout/grid.js";
import type { CallLayout, ClassLayout, FieldLayout, PlainLayout, ScalarLayout, ValueLayout } from "../layout/layout.js";
import { exactWidth, valuesIn } from "../layout/leaves.js";
import { boundsOf, plainTypeOf, readLeaf } from "./read-leaf.js";

/** Where the parts of a value come from, in the order of its layout. */
interface Source {
  scalar(layout: ScalarLayout): unknown;
  isPresent(word: number): boolean;
  count(maxItems: number): number;
}

const byId = (id: number): { id: number } | null => (id === 0 ? null : { id });
const BY_ID = { resolve: byId, require: byId };

function scalarAt(layout: ScalarLayout, rows: Rows, at: number): unknown {
  const { words } = rows;
  const word = words[at]! >>> 0;
  switch (layout.kind) {
    case "boolean":
      return word === 1;
    case "integer":
    case "quantized":
      return gridValue(layout.grid, word);
    case "angle":
      return word * ((2 * Math.PI) / 2 ** layout.bits);
    case "float": {
      if (layout.bits === 64) return doubleAt(words, at);
      // Rounding to 32 bits can take an end of the range past itself.
      const [min = -Infinity, max = Infinity] = boundsOf(layout.range ?? null);
      const value = singleOf(word);
      return value < min ? min : value > max ? max : value;
    }
    case "bigint":
      return longAt(words, at);
    case "quaternion":
      return applyQuaternion({ x: 0, y: 0, z: 0, w: 1 }, words, at, layout.bits);
    case "string":
      return stringAt(rows, at);
    case "bytes":
      return fillBytes(bytesAt(rows, at));
    case "enum":
      return layout.values[word];
    case "reference":
      return word === 0 ? null : { id: word };
    case "plain":
      return createPlain(plainTypeOf(layout.codes[0] as PlainLayout), plainAt(rows, at), BY_ID);
  }
}

function build(layout: ValueLayout, source: Source): unknown {
  switch (layout.kind) {
    case "nullable":
      return source.isPresent(layout.word) ? build(layout.inner, source) : null;
    case "optional":
      return source.isPresent(layout.word) ? build(layout.inner, source) : undefined;
    case "object":
      return Object.fromEntries(layout.members.map(({ name, value }) => [name, build(value, source)]));
    case "tuple":
      return layout.items.map((item) => build(item, source));
    case "array":
      return Array.from({ length: source.count(layout.maxItems) }, () => build(layout.item, source));
    default:
      return source.scalar(layout);
  }
}

/** The rows of a class's exact values. Their last number belongs to no field. */
export function exactRowsOf({ fields }: ClassLayout): ExactRows {
  return new ExactRows((fields.at(-1)?.exact[1] ?? 0) + 1);
}

/** The value of a field in the row at `at`. With the owner's `exact` values, its numbers are not rounded. */
export function fieldValue(field: FieldLayout, rows: Rows, at: number, exact?: Float64Array): unknown {
  if (!exact && "codes" in field.value && !("inner" in field.value))
    return scalarAt(field.value, rows, at + field.value.word);
  const unrounded = new Map<ValueLayout, unknown>();
  let index = field.exact[0];
  for (const value of exact && index < field.exact[1] ? valuesIn(field.value) : []) {
    const [x, y, z, w] = exact!.subarray(index, (index += exactWidth(value)));
    if (x !== undefined) unrounded.set(value, w === undefined ? x : { x, y, z, w });
  }
  return build(field.value, {
    scalar: (layout) => unrounded.get(layout) ?? scalarAt(layout, rows, at + layout.word),
    isPresent: (word) => rows.words[at + word] === 1,
    count: () => {
      throw new Error(`${field.path.join(".")} is an array, which a row cannot hold`);
    },
  });
}

/** Reads a value that travels by itself: an argument, a reply, or a key or an item of a collection. */
export function readValue(input: BitReader, layout: ValueLayout): unknown {
  const rows = new Rows(4);
  return build(layout, {
    scalar: (scalar) => {
      for (const [index, code] of scalar.codes.entries()) readLeaf(input, code, rows, index, true);
      return scalarAt(scalar, rows, 0);
    },
    isPresent: () => input.readBoolean(),
    count: (maxItems) => input.readItemCount(maxItems, 0),
  });
}

export function readArguments(input: BitReader, { parameters }: CallLayout): unknown[] {
  return parameters.map(({ value }) => readValue(input, value));
}
