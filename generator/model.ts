/**
 * What the reader has found in a schema, with each class tied to its source. `read/` builds and validates it, and
 * `describe/` turns it into the description. Inheritance is flattened, generics are substituted and options are evaluated.
 */
import type { EnumNames, PlainComposite, PlainNode } from "../runtime/wire/layout/layout.js";

export type { EnumNames };
export { NO_LIMIT } from "../runtime/wire/limits.js";

export interface SchemaModel {
  /** Concrete classes only, sorted by name. Names are unique in a schema. */
  readonly entities: readonly EntityModel[];
  /** Concrete `@struct` classes, sorted by name. */
  readonly structs: readonly StructModel[];
  /** Abstract entity classes. They have no codec, but `client.view` is typed for them. */
  readonly bases: readonly BaseModel[];
  /** Every sync group that a member names, sorted. */
  readonly groups: readonly string[];
  /** The type that the schema exports as `PlayerData`, if it has one. */
  readonly playerData: ExportRef | null;
  /** The schema with its types as recording format 1 had them, if one of them is of another kind now. */
  readonly formatOne?: SchemaModel;
}

/** Where generated code can import a declaration from. */
export interface ExportRef {
  readonly name: string;
  /** An absolute file path, or the specifier of a package. */
  readonly module: string;
  /** `"default"` for a default export. */
  readonly exportName: string;
}

export interface ClassRef extends ExportRef {
  readonly typeParameterCount: number;
}

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };
export type Options = Readonly<Record<string, Json>>;

/** The markers as written, for the start-up check. Inherited ones are included, and the most derived wins. */
export interface Declaration {
  readonly options: Options;
  readonly members: readonly { name: string; marker: "sync" | "saved" | "rpc" | "request"; options: Options }[];
}

export type Recipients = "all" | "owner" | "others" | "team";

/** What saves need. */
export interface SavedParts {
  /** The `@saved()` fields. */
  readonly saved?: readonly FieldModel[];
  /** The names that this very class had before. */
  readonly was?: readonly string[];
  /** The names of the game's classes that an entity class extends. */
  readonly ancestors?: readonly string[];
}

export interface EntityModel extends SavedParts {
  readonly class: ClassRef;
  readonly declared: Declaration;
  readonly base: "Entity" | "Pawn" | "HumanController" | "AiController" | "Singleton";
  /** Inherited from marked bases. `"owner"` by default for controllers and `"all"` for the rest. */
  readonly to: Recipients;
  /** The option as given or inherited. With null, the runtime decides from the class. */
  readonly updateable: boolean | null;
  /** Left out for `"owner"`. */
  readonly predict?: "all";
  /** Whether predicted code may draw random numbers after it has asked which side it is on. */
  readonly predictsLateDraws?: true;
  /** Two or three property paths to numbers, such as `[["pos", "x"], ["pos", "y"]]`. */
  readonly position: readonly (readonly string[])[] | null;
  /** A human controller's input. */
  readonly input: StructModel | null;
  /** Base classes' members first, then in source order. A controller's `pawn` is not listed. */
  readonly fields: readonly FieldModel[];
  readonly rpcs: readonly RpcModel[];
  readonly requests: readonly RequestModel[];
}

export interface BaseModel {
  readonly class: ClassRef;
  /** Its fields whose types do not depend on a type parameter. */
  readonly fields: readonly FieldModel[];
}

export interface StructModel extends SavedParts {
  readonly class: ClassRef;
  readonly declared: Declaration;
  /** Set if its constructor needs arguments, so that a receiver makes one without running it. */
  readonly bare?: true;
  /** Set on the form that an interpolated field or a position holds, if that has less plain data than the struct's own. */
  readonly isSampled?: true;
  /** These hold values, never syncables, and keep the defaults of `to`, `group`, `rollback` and `onChange`. */
  readonly fields: readonly FieldModel[];
}

export interface FieldModel {
  readonly name: string;
  readonly type: ValueType | SyncableType;
  /** Set for a value with no initializer, which is `undefined` until the game sets it. */
  readonly mayBeUnset?: true;
  /** The initializer as far as it is constant. Where this or a part of it is undefined, the type's default holds. */
  readonly initial: Constant;
  readonly to: Recipients;
  readonly group: string | null;
  /** On a struct, tuple, foreign class or syncable, these two flags cover all of its parts that can have them. */
  readonly interpolated: boolean;
  readonly lagCompensated: boolean;
  /** Null inherits from the syncable that holds the field, and in the end means "on the owner's client". */
  readonly rollback: "always" | "never" | null;
  readonly onChange: string | null;
}

/** An array stands for a tuple, and an object for the members of a struct or a foreign class. Plain data is JSON text. */
export type Constant =
  undefined | null | boolean | number | bigint | string | readonly Constant[] | { readonly [member: string]: Constant };

export type ValueType =
  | { readonly kind: "boolean" }
  /** `u8` to `i32`, narrowed by `min` and `max` where given. */
  | { readonly kind: "integer"; readonly min: number; readonly max: number }
  /** `f32`, or `f64` and plain `number`. A range without a step clamps and keeps the precision. */
  | { readonly kind: "float"; readonly bits: 32 | 64; readonly range: { min: number; max: number } | null }
  /** Signed, 64 bits. */
  | { readonly kind: "bigint" }
  /** At most 2^32 values. */
  | { readonly kind: "quantized"; readonly min: number; readonly max: number; readonly step: number }
  /** Radians, in 1 to 30 bits. */
  | { readonly kind: "angle"; readonly bits: number }
  /** An object with x, y, z and w. `bits` (4 to 24) is for each of the three smallest. */
  | { readonly kind: "quaternion"; readonly bits: number; readonly class: ClassRef | null }
  /** `maxLength` counts UTF-8 bytes. Like `maxItems`, it is `NO_LIMIT` where the game has declared none. */
  | { readonly kind: "string"; readonly maxLength: number }
  | { readonly kind: "bytes"; readonly maxLength: number }
  /** An enum or a union of literals, in an order that does not depend on file order. */
  | { readonly kind: "enum"; readonly values: readonly (string | number | boolean)[]; readonly names?: EnumNames }
  | { readonly kind: "nullable"; readonly inner: ValueType }
  /** A struct that has `subclasses` stays in a row only if it must, and then cannot hold one of them. */
  | { readonly kind: "struct"; readonly struct: StructModel; readonly subclasses?: readonly ClassRef[] }
  /**
   * Listed members of an unmarked type. `class` is set where the decoder must make instances (under `nullable`, in
   * arguments and in collections), and is null where it writes in place or a plain object will do.
   */
  | { readonly kind: "foreign"; readonly class: ClassRef | null; readonly members: readonly NamedType[] }
  | { readonly kind: "tuple"; readonly items: readonly ValueType[] }
  /**
   * An entity of one of these classes. `nullable` never wraps a reference: `T | null` sets `optional`. Only arguments,
   * replies and collection items may leave it false.
   */
  | { readonly kind: "reference"; readonly classes: readonly ClassRef[]; readonly optional: boolean }
  /** In arguments and replies only. */
  | { readonly kind: "array"; readonly item: ValueType; readonly maxItems: number }
  /** `T | undefined`, in arguments and replies only. */
  | { readonly kind: "optional"; readonly inner: ValueType }
  | PlainModel;

/** A type that is not made of others. */
export type ScalarType = Exclude<
  ValueType,
  { kind: "nullable" | "struct" | "foreign" | "tuple" | "array" | "optional" | "plain" }
>;
export type ListForm = Extract<PlainDefinition, { kind: "list" }>["form"];
export type PlainPart = PlainNode<ScalarType>;
export type PlainDefinition = PlainComposite<ScalarType, ClassRef>;

/** A part that may be left unset. One whose type has `undefined` can say so already. */
export function orUnset(part: PlainPart): PlainPart {
  return part.kind === "optional" ? part : { kind: "optional", inner: part, unset: true };
}

/** Data of no fixed size or shape: containers, unions, optional members and what holds itself. */
export interface PlainModel {
  readonly kind: "plain";
  readonly root: PlainPart;
  readonly types: readonly PlainDefinition[];
}

export interface NamedType {
  readonly name: string;
  readonly type: ValueType;
  readonly mayBeUnset?: true;
}

export type SyncableType =
  | { readonly kind: "list" | "set"; readonly item: ValueType }
  | { readonly kind: "map"; readonly key: ValueType; readonly item: ValueType }
  /** A game's subclass of `Syncable`, or `SyncTimer`, whose `declared` is null. */
  | {
      readonly kind: "syncable";
      readonly name: string;
      readonly declared: Declaration | null;
      readonly fields: readonly FieldModel[];
      readonly saved?: readonly FieldModel[];
      readonly rpcs: readonly RpcModel[];
    };

export interface RpcModel {
  readonly name: string;
  readonly parameters: readonly NamedType[];
  readonly to: Recipients;
  readonly group: string | null;
  readonly predicted: boolean;
  readonly onServer: boolean;
}

export interface RequestModel {
  readonly name: string;
  readonly parameters: readonly NamedType[];
  readonly from: "owner" | "anyone" | "spectator";
  /** `"none"` for a method that returns `void`, and `"empty"` for `Promise<void>`. */
  readonly reply: ValueType | "empty" | "none";
}
