/** The contract between generated code and the runtime. */
import type { BitReader } from "../wire/bit-reader.js";
import type { BitWriter } from "../wire/bit-writer.js";
import type { Guard } from "../wire/guard.js";
import type { RowLayout, Rows } from "../wire/rows.js";
import type { Audience, Sight } from "../wire/sight.js";
import type { MemberMarker } from "./markers.js";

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

/** Writes and reads a value by itself: a list of arguments, a reply, or an item of a collection. */
export interface ValueCodec<T = unknown> {
  readonly hasReferences: boolean;
  write(out: BitWriter, value: T, guard: Guard): void;
  /** Throws `WireError` for a value outside its declared range. */
  read(input: BitReader, resolver: Resolver): T;
}

/** Moves an object's fields between the object, rows of quantized words, and the wire. */
export interface RowCodec<T = object> extends RowLayout {
  fillDefaults(rows: Rows, at: number): void;
  /** Returns false if `source` quantizes to row `from`. Otherwise fills all of row `to`, which is another row. */
  capture(source: T, rows: Rows, from: number, to: number, guard: Guard): boolean;
  /** Whether two rows differ in a field that `sight` takes in. */
  differs(rows: Rows, a: number, b: number, sight: Sight): boolean;
  /** Writes the visible fields against their defaults. */
  writeWhole(out: BitWriter, rows: Rows, at: number, sight: Sight): void;
  /** Fills all of row `at`. Hidden fields get their defaults. Throws `WireError` for a value out of range. */
  readWhole(input: BitReader, rows: Rows, at: number, sight: Sight): void;
  /**
   * Writes the visible fields of row `now` against the line from row `older` through row `base`. `slope` is
   * 256 * (ticks from base to now) / (ticks from older to base), as an integer. With no line, `older` is `base`.
   */
  writeDelta(out: BitWriter, rows: Rows, now: number, base: number, older: number, slope: number, sight: Sight): void;
  /** Fills all of row `to`. Hidden fields keep the values of `base`. Throws `WireError` for a value out of range. */
  readDelta(input: BitReader, rows: Rows, to: number, base: number, older: number, slope: number, sight: Sight): void;
  /** Assigns every field. Structs, tuples and foreign objects are written in place. */
  apply(target: T, rows: Rows, at: number, resolver: Resolver): void;
}

/** The markers that a class had when its code was generated. */
export interface Declared {
  readonly options: object;
  readonly members: readonly (readonly [name: string, ...MemberMarker])[];
}

export interface StructType<T extends object = object> {
  readonly name: string;
  readonly class: new () => object;
  readonly declared: Declared;
  readonly codec: RowCodec<T>;
}

/** Whose predictions of a member are rolled back. */
export type Rollback = "owner" | "always" | "never";

/** A member belongs to the entity itself, or to the syncable with this index. */
export const ON_ENTITY = -1;

export interface FieldInfo {
  readonly name: string;
  readonly holder: number;
  /** Its words in a row, and its numbers among the exact values. Each is a start and an end. */
  readonly words: readonly [number, number];
  readonly exact: readonly [number, number];
  readonly audience: Audience;
  readonly rollback: Rollback;
  /** A method of the holder. */
  readonly onChange: string | null;
}

/** A syncable comes after the one that holds it. Its audience and rollback include those of its holders. */
export interface SyncableInfo {
  readonly name: string;
  readonly holder: number;
  readonly audience: Audience;
  readonly rollback: Rollback;
  readonly onChange: string | null;
  /** Null for the syncables that netgen ships. */
  readonly declared: Declared | null;
  /** For a map. */
  readonly key: ValueCodec | null;
  /** For a collection. */
  readonly item: ValueCodec | null;
}

export interface RpcInfo {
  readonly name: string;
  readonly holder: number;
  /** Includes the audience of the holder. */
  readonly audience: Audience;
  readonly predicted: boolean;
  readonly onServer: boolean;
  readonly args: ValueCodec<unknown[]>;
}

export interface RequestInfo {
  readonly name: string;
  readonly from: "owner" | "anyone";
  readonly args: ValueCodec<unknown[]>;
  /** Null for a method that returns `void`. */
  readonly reply: ValueCodec | null;
}

/**
 * The unrounded numbers behind quantized, angle, `f32` and quaternion fields, which an owner needs to predict without
 * drift. Fields with `to: "others"` or `rollback: "never"` are left out.
 */
export interface ExactCodec<T = object> {
  readonly count: number;
  /** Clamps as the wire does, but does not round or wrap. A number under a null is 0. */
  capture(source: T, out: Float64Array): void;
  /** Runs after `RowCodec.apply`, and skips what is under a null. */
  apply(target: T, values: Float64Array): void;
}

/** How a number of a sample blends. A quaternion is four numbers in a row, each of this kind. */
export type SampleKind = "linear" | "angle" | "quaternion";

/** A sample is the numbers of an entity's interpolated fields at one tick, stored from index `at` on. */
export interface ViewCodec<T = object, V = object> {
  /** For each number of a sample, how it blends and the index of its field. */
  readonly parts: readonly (readonly [kind: SampleKind, field: number])[];
  create(): V;
  sampleEntity(source: T, out: Float64Array, at: number): void;
  sampleRow(rows: Rows, row: number, out: Float64Array, at: number): void;
  /** Writes the blend of the sample at 0 and the one that follows it, without allocating. */
  blend(view: V, samples: Float64Array, fraction: number): void;
}

export interface RewindCodec<T = object> {
  /** Returns a function that gives the lag compensated fields their present values again. */
  hold(target: T): () => void;
  /** Blends interpolated fields exactly as a view does. The other lag compensated fields take row `from`. */
  rewind(target: T, rows: Rows, from: number, to: number, fraction: number, resolver: Resolver): void;
}

export interface EntityType<T extends object = object> {
  readonly name: string;
  readonly class: new () => object;
  readonly declared: Declared;
  /** 32 bits, unsigned, of all about this class that affects the wire. */
  readonly hash: number;
  /** Who knows that the entity exists, as a sum of roles. */
  readonly roles: number;
  readonly updateable: boolean | null;
  /** Covers the fields of its syncables too, and `pawn` on a controller. */
  readonly codec: RowCodec<T>;
  readonly fields: readonly FieldInfo[];
  /** The words of a row that hold entity ids. */
  readonly references: readonly number[];
  /** A new copy of every field's value, in the order of `fields`. A foreign object comes as its listed members. */
  decode(rows: Rows, at: number, resolver: Resolver): unknown[];
  readonly syncables: readonly SyncableInfo[];
  readonly rpcs: readonly RpcInfo[];
  readonly requests: readonly RequestInfo[];
  readonly input: StructType | null;
  readonly exact: ExactCodec<T> | null;
  readonly view: ViewCodec<T> | null;
  readonly rewind: RewindCodec<T> | null;
  /** Writes x, y and z from index `at` on. In 2D, z is 0. */
  readonly position: { read(source: T, out: Float64Array, at: number): void } | null;
}

/** The types that generated code gives to servers and clients. */
export interface SchemaTypes {
  /** The names of the sync groups. */
  readonly group: string;
  /** A union of pairs: an entity class's instance, and its view. */
  readonly view: readonly [entity: unknown, view: unknown];
  /** The schema's `PlayerData`, or `unknown`. */
  readonly data: unknown;
}

/** A generated schema. Its members are private to netgen. */
export interface Protocol<S extends SchemaTypes = SchemaTypes> {
  /** 16 hex digits, of all that affects the wire. */
  readonly hash: string;
  readonly entities: readonly EntityType[];
  readonly structs: readonly StructType[];
  readonly groups: readonly string[];
  /** Never set. It carries the schema's types. */
  readonly types?: S;
}
