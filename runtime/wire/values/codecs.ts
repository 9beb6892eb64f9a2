/** The codecs that generated code supplies. */
import type { RowLayout, Rows } from "../../store/rows.js";
import type { Access } from "../access.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { Guard } from "./guard.js";

export type AnyClass<T = object> = abstract new (...args: never[]) => T;

/** All that a codec needs of an entity that a value refers to. Ids are unsigned 32-bit, and 0 is none. */
export interface Referent {
  readonly id: number;
}

export interface Resolver {
  /** The entity with this id, or null if it is gone, out of view or of none of these classes. */
  resolve(id: number, classes: readonly AnyClass[]): Referent | null;
  /** The same for a type without `| null`. For a request it throws in place of returning null. */
  require(id: number, classes: readonly AnyClass[]): Referent | null;
}

/** The entity references inside the plain data at one word of a row. */
export interface PlainReferences {
  readonly word: number;
  ids(rows: Rows, row: number): number[];
  /** A copy of a snapshot in which the hidden entities read null or are left out. */
  without(snapshot: readonly unknown[], isHidden: (id: number) => boolean): readonly unknown[];
  /** Gives row `predicted` the data of row `confirmed`, if only references that cannot be judged tell them apart. */
  excuse(rows: Rows, predicted: number, confirmed: number, isKnown: (id: number) => boolean): void;
}

/** Writes and reads a value by itself: a list of arguments, a reply, or an item of a collection. */
export interface ValueCodec<T = unknown> {
  readonly hasReferences: boolean;
  write(out: BitWriter, value: T, guard: Guard): void;
  /** Throws `WireError` for a value outside its declared range. */
  read(input: BitReader, resolver: Resolver): T;
}

export type InputWriter = Pick<RowCodec, "writeWhole" | "writeDelta">;

/** Moves an object's fields between the object, rows of quantized words, and the wire. */
export interface RowCodec<T = object> extends RowLayout {
  fillDefaults(rows: Rows, at: number): void;
  /** Returns false if `source` quantizes to row `from`. Otherwise fills all of row `to`, which is another row. */
  capture(source: T, rows: Rows, from: number, to: number, guard: Guard): boolean;
  /** Whether two rows differ in a field that `access` takes in. */
  differs(rows: Rows, a: number, b: number, access: Access): boolean;
  /** Writes the visible fields against their defaults. */
  writeWhole(out: BitWriter, rows: Rows, at: number, access: Access): void;
  /** Fills all of row `at`. Hidden fields get their defaults. Throws `WireError` for a value out of range. */
  readWhole(input: BitReader, rows: Rows, at: number, access: Access): void;
  /**
   * Writes the visible fields of row `now` against the line from row `older` through row `base`. `slope` is
   * 256 * (ticks from base to now) / (ticks from older to base), as an integer. With no line, `older` is `base`.
   */
  writeDelta(out: BitWriter, rows: Rows, now: number, base: number, older: number, slope: number, access: Access): void;
  /** Fills all of row `to`. Hidden fields keep the values of `base`. Throws `WireError` for a value out of range. */
  readDelta(input: BitReader, rows: Rows, to: number, base: number, older: number, slope: number, access: Access): void;
  /** Assigns every field. Structs, tuples and foreign objects are written in place. */
  apply(target: T, rows: Rows, at: number, resolver: Resolver): void;
}
