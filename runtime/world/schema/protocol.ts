/** The contract between generated code and the runtime. */
import type { Rows } from "../../store/rows.js";
import type { Audience } from "../../wire/access.js";
import type { AnyClass, PlainReferences, Resolver, RowCodec, ValueCodec } from "../../wire/values/codecs.js";
import type { Declarations, HashedDeclarations, SyncableType } from "./description.js";
import type { FormatOneSchema } from "./format-1.js";
import type { MemberMarker } from "./markers.js";

/** The markers that a class had when its code was generated. */
export interface Declared {
  readonly options: object;
  readonly members: readonly (readonly [name: string, ...MemberMarker])[];
  /** Those of the `@saved` fields, which only a server knows. */
  readonly saved?: Declared["members"];
}

/** What generated code holds of the description. Saves and recordings work out their tables from it. */
export interface SchemaTables {
  /** The public part, without its layout. */
  readonly description: HashedDeclarations;
  /** On a server: the classes of which a save holds something else than the public part says. */
  readonly saved?: Partial<Declarations> | undefined;
  /** The classes that values are made of, by their names in the description. */
  readonly classes?: Readonly<Record<string, AnyClass>> | undefined;
}

export interface StructType {
  readonly name: string;
  readonly class: new () => object;
  readonly declared: Declared;
}

/** A struct that a controller takes as its input. */
export interface InputType<T extends object = object> extends StructType {
  readonly codec: RowCodec<T>;
  readonly once?: {
    readonly fields: readonly string[];
    /** Those of the fields that have `once: "sum"`. */
    readonly sums: readonly string[];
    readonly create: () => object;
  };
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
  readonly kind: SyncableType["kind"];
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
  readonly from: "owner" | "anyone" | "spectator";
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

/** Remembers a value to any depth. The function that it returns says whether another differs from that. */
export type Watch = (value: unknown) => (now: unknown) => boolean;

export interface RewindCodec<T = object> {
  /** Returns a record of the present values of the lag compensated fields. */
  hold(target: T): object;
  /** Notes in that record what the rewind has put in the fields. */
  mark(target: T, held: object, watch: Watch): void;
  /** Gives the present values back to the fields that still hold that. The others have been written to. */
  restore(target: T, held: object): void;
  /** Blends interpolated fields exactly as a view does. The other lag compensated fields take row `from`. */
  rewind(target: T, rows: Rows, from: number, to: number, fraction: number, resolver: Resolver): void;
}

/** What the fields that `predict: "all"` adds to a class stand for. */
export interface SharedReplica {
  readonly entity: object;
  asleep: boolean;
  spawnKey: number;
}

/** What a class with `predict: "all"` has. `predicted` and `confirmed` are rows for one tick. */
export interface SharedType {
  /** The name of the field that holds a controller's input for those who do not own it. */
  readonly inputField: string;
  isBuiltIn(field: string): boolean;
  /** Gives a new entity the built-in fields. */
  attach(replica: SharedReplica, Input: (new () => object) | undefined): void;
  /** Gives `predicted` the confirmed words of each value that is within a step of them. */
  excuse(words: Int32Array, predicted: number, confirmed: number): void;
  /** Moves the rounded `values` of `confirmed` towards the unrounded `guesses` of `predicted`, within their rounding. */
  refine(values: Float64Array, guesses: Float64Array, words: Int32Array, predicted: number, confirmed: number): void;
}

export interface EntityType<T extends object = object> {
  readonly name: string;
  readonly class: new () => object;
  readonly schema: SchemaTables;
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
  readonly plainReferences?: readonly PlainReferences[] | undefined;
  /** A new copy of every field's value, in the order of `fields`. A foreign object comes as its listed members. */
  decode(rows: Rows, at: number, resolver: Resolver): unknown[];
  readonly syncables: readonly SyncableInfo[];
  readonly rpcs: readonly RpcInfo[];
  readonly requests: readonly RequestInfo[];
  readonly input: InputType | null;
  readonly exact: ExactCodec<T> | null;
  readonly view: ViewCodec<T> | null;
  readonly rewind: RewindCodec<T> | null;
  readonly shared?: SharedType | undefined;
  /** Writes x, y and z from index `at` on. In 2D, z is 0. */
  readonly position: { read(source: T, out: Float64Array, at: number): void } | null;
  /** Only the server's half says. */
  readonly predictsLateDraws?: true | undefined;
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
  readonly schema: SchemaTables;
  readonly entities: readonly EntityType[];
  readonly structs: readonly StructType[];
  readonly groups: readonly string[];
  /** Missing from a schema that recording format 1 could not hold. */
  readonly formatOne?: FormatOneSchema | undefined;
  /** Never set. It carries the schema's types. */
  readonly types?: S;
}
