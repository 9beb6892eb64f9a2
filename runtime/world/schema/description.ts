/**
 * The one description of a schema, as `generated/schema.json` holds it. docs/schema-json.md explains each member.
 * Inheritance is flattened, generics are substituted and options are evaluated. A member that has its default is left out.
 */
import type { ClassLayout, EnumNames, JsonNumber, ListForm, PlainNode } from "../../wire/layout/layout.js";

/** Changes when a reader of the present form would misread the new one. */
export const DESCRIPTION_FORMAT = 1;

/** What a schema declares. The rest of its description follows from this. */
export interface Declarations {
  /** Sorted. The wire carries an index into this list, and into `entities`. */
  readonly groups?: readonly string[];
  /** Concrete classes only, sorted by name. */
  readonly entities: readonly EntityDescription[];
  readonly structs?: readonly StructDescription[];
}

export interface HashedDeclarations extends Declarations {
  readonly format: number;
  /** 16 hex digits, of all that affects the wire. */
  readonly hash: string;
}

/** What a client of another schema is sent. */
export interface SentDescription extends HashedDeclarations {
  /** For each entity class that takes an input, the bytes of a new one. They tell of initializers that are not constant. */
  readonly newInputs?: readonly (readonly number[] | null)[];
}

export interface Description extends HashedDeclarations {
  readonly layout: {
    /** Set if some field is lag compensated. An input message then says what its sender was looking at. */
    readonly hasViews?: true;
    readonly entities: readonly ClassLayout[];
    readonly inputs?: readonly ClassLayout[];
  };
}

export type Receivers = "owner" | "others" | "team";

export interface Named {
  readonly name: string;
  /** The names that it had before. */
  readonly was?: readonly string[];
}

/** Base classes' members come first, and then the order is that of the source. */
export interface Members {
  readonly fields?: readonly FieldDescription[];
  readonly rpcs?: readonly RpcDescription[];
}

export interface EntityDescription extends Named, Members {
  /** 8 hex digits, of all about this class that affects the wire. */
  readonly hash: string;
  readonly base: "Entity" | "Pawn" | "HumanController" | "AiController" | "Singleton";
  /** The game's classes between this one and its base, nearest first. */
  readonly extends?: readonly string[];
  readonly to?: Receivers;
  /** Where it is left out, the runtime decides from the class. */
  readonly updateable?: boolean;
  readonly predict?: "all";
  /** The name of the struct that a human controller takes. */
  readonly input?: string;
  readonly requests?: readonly RequestDescription[];
  /** Not public. */
  readonly save?: "never";
  /** Not public. */
  readonly server?: {
    /** Two or three paths to numbers, such as `[["pos", "x"], ["pos", "y"]]`. */
    readonly position?: readonly (readonly string[])[];
    readonly priority?: number;
    readonly isChosen?: true;
    readonly predictsLateDraws?: true;
  };
}

export interface StructDescription extends Named {
  /** Its constructor needs arguments, so a receiver makes one without running it. */
  readonly bare?: true;
  readonly fields?: readonly FieldDescription[];
}

export interface Member<Type = ValueType> extends Named {
  readonly type: Type;
  /** It has no initializer, so it is `undefined` until the game sets it. */
  readonly mayBeUnset?: true;
}

export interface FieldDescription extends Member<ValueType | SyncableType> {
  /** The initializer as far as it is constant. Where this or a part of it is left out, the type's default holds. */
  readonly initial?: Initial;
  readonly to?: Receivers;
  readonly group?: string;
  /** On a struct, tuple, object or syncable, these two cover all of its parts that can have them. */
  readonly interpolated?: true;
  readonly lagCompensated?: true;
  /** The default is that of the syncable that holds the field, and in the end "on the owner's client". */
  readonly rollback?: "always" | "never";
  readonly onChange?: string;
  readonly once?: true | "sum";
  /** Not public. Neither is a field that has `"only"`, which is never sent. */
  readonly save?: "never" | "only";
}

/**
 * A number is a `JsonNumber`, a bigint is its digits, and plain data is JSON text. An object holds
 * members by name, and the items of a tuple by index.
 */
export type Initial = null | boolean | number | string | { readonly [member: string]: Initial };

export interface RpcDescription extends Named {
  readonly parameters?: readonly Member[];
  readonly to?: Receivers;
  readonly group?: string;
  readonly predicted?: true;
  readonly onServer?: true;
}

export interface RequestDescription extends Named {
  readonly parameters?: readonly Member[];
  readonly from?: "anyone" | "spectator";
  /** Left out for a method that returns `void`, and `"empty"` for `Promise<void>`. */
  readonly reply?: ValueType | "empty";
}

/** A class is given by its name. Of two classes with one name, the second ends in `#2`. */
export type ScalarType =
  | { readonly kind: "boolean" }
  | { readonly kind: "bigint" }
  | { readonly kind: "integer"; readonly min: number; readonly max: number }
  | { readonly kind: "float"; readonly bits: 32 | 64; readonly min?: JsonNumber; readonly max?: JsonNumber }
  | { readonly kind: "quantized"; readonly min: number; readonly max: number; readonly step: number }
  | { readonly kind: "angle"; readonly bits: number }
  | { readonly kind: "quaternion"; readonly bits: number; readonly class?: string }
  | { readonly kind: "string"; readonly maxLength?: number }
  | { readonly kind: "bytes"; readonly maxLength?: number }
  | { readonly kind: "enum"; readonly values: readonly (string | number | boolean)[]; readonly names?: EnumNames }
  /** `nullable` never wraps a reference: `T | null` sets `optional`. */
  | { readonly kind: "reference"; readonly classes: readonly string[]; readonly optional?: true };

export type ValueType =
  | ScalarType
  | { readonly kind: "nullable"; readonly inner: ValueType }
  /** `T | undefined`, in arguments and replies. Only `sentType` makes one that is `unset`. */
  | { readonly kind: "optional"; readonly inner: ValueType; readonly unset?: true }
  | StructType
  /** Listed members of a type with no markers. It has a `class` where a receiver must make instances. */
  | { readonly kind: "object"; readonly class?: string; readonly members?: readonly Member[] }
  | { readonly kind: "tuple"; readonly items: readonly ValueType[] }
  /** In arguments and replies only. */
  | { readonly kind: "array"; readonly item: ValueType; readonly maxItems?: number }
  | PlainData;

export interface StructType {
  readonly kind: "struct";
  readonly name: string;
  /** In place of the struct's own, where an interpolated field or a position holds it with less plain data. */
  readonly fields?: readonly FieldDescription[];
  /** The subclasses that it has, and that this place cannot hold. */
  readonly subclasses?: readonly string[];
}

/** Data of no fixed size or shape: containers, unions, optional members and what holds itself. */
export interface PlainData {
  readonly kind: "plain";
  readonly root: PlainPart;
  readonly types?: readonly PlainDefinition[];
}

export type PlainPart = PlainNode<ScalarType>;

/** `enumName` is set where `name` is the value of a member of a numeric enum. */
export interface PlainMember {
  readonly name: string;
  readonly enumName?: string;
  readonly type: PlainPart;
}

/** `label` is for people. */
export type PlainDefinition = { readonly label: string } & (
  | {
      readonly kind: "object";
      readonly class?: string;
      readonly bare?: true;
      readonly members?: readonly PlainMember[];
    }
  | { readonly kind: "tuple"; readonly items: readonly PlainPart[] }
  /** `initial` is the variant of the default. */
  | { readonly kind: "union"; readonly variants: readonly PlainPart[]; readonly initial: number }
  | {
      readonly kind: "list";
      readonly form: ListForm;
      readonly class?: string;
      readonly item: PlainPart;
      readonly maxItems?: number;
    }
);

export type SyncableType =
  | { readonly kind: "list" | "set"; readonly item: ValueType }
  | { readonly kind: "map"; readonly key: ValueType; readonly item: ValueType }
  | { readonly kind: "timer" }
  | ({ readonly kind: "syncable"; readonly name: string } & Members);
