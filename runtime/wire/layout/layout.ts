/**
 * The wire layout of a class as plain data, which survives JSON. It follows from the description, and both the emitter
 * and the decoder read it. Recordings embed it from format 2 on, so a change here must leave the present form readable.
 * docs/wire-values.md lays out the codes bit by bit.
 */
import type { Audience } from "../access.js";

/** What JSON cannot hold is spelt out, as in "NaN", "-Infinity" or "-0". `Number` reads both forms. */
export type JsonNumber = number | string;

export type Range = { readonly min: JsonNumber; readonly max: JsonNumber } | null;

export interface WordCode {
  readonly kind: "word";
  /** The highest word, unsigned. */
  readonly last: number;
  readonly initial: number;
  /** Whether a delta guesses it, and whether it is in every tiny and small block or only while it moves. */
  readonly motion: "none" | "steps" | "glides";
  /** An angle, whose `last` is next to its 0. */
  readonly wraps?: boolean;
  /** Set for the bit pattern of an `f32`. */
  readonly single?: Range;
}

/** A change may be a patch. The layouts in recordings before format 4 do not say so, and there a change is whole. */
export interface BytesCode {
  readonly kind: "bytes";
  readonly maxLength: number;
  readonly patches?: true;
}

/** How a leaf is written. A leaf is the unit of the wire: one word, a pair of words or a blob. */
export type Code =
  | WordCode
  | { readonly kind: "id" }
  | { readonly kind: "double"; readonly initial: readonly number[]; readonly range: Range }
  | { readonly kind: "long"; readonly initial: readonly number[] }
  | { readonly kind: "string"; readonly initial: string; readonly maxLength: number }
  | BytesCode
  | PlainLayout;

/** Word `n`, from 0 to `last`, stands for `(first + n * stride) / scale`. An end that is its own stands for itself. */
export interface Grid {
  readonly min: number;
  readonly max: number;
  readonly last: number;
  readonly first: number;
  readonly stride: number;
  readonly scale: number;
  readonly ownMin: boolean;
  readonly ownMax: boolean;
}

/** The members of an `enum` among the values of a type, in the order of its declaration. A value may have several names. */
export type EnumNames = readonly (readonly [name: string, value: string | number])[];

/** What a scalar's words mean. `initial` is its default before rounding. */
export type ScalarMeaning =
  | { readonly kind: "boolean"; readonly initial: boolean }
  | { readonly kind: "integer" | "quantized"; readonly grid: Grid; readonly initial: JsonNumber }
  | { readonly kind: "angle"; readonly bits: number; readonly initial: JsonNumber }
  | { readonly kind: "float"; readonly bits: 32 | 64; readonly range?: Range; readonly initial: JsonNumber }
  | { readonly kind: "bigint"; readonly initial: string }
  /** Inside plain data it names its `class`, if it has one. */
  | {
      readonly kind: "quaternion";
      readonly bits: number;
      readonly initial: readonly JsonNumber[];
      readonly class?: string;
    }
  | { readonly kind: "string"; readonly maxLength: number; readonly initial: string }
  | BytesCode
  | { readonly kind: "enum"; readonly values: readonly (string | number | boolean)[]; readonly names?: EnumNames }
  | { readonly kind: "reference"; readonly classes: readonly string[]; readonly optional: boolean };

/** A value inside plain data. One that is made of others stands in `PlainLayout.types`, so that it can hold itself. */
export type PlainNode<Scalar = ScalarMeaning> =
  | Scalar
  /** With `unset`, the type has no `undefined`, but the member has no initializer. A client must send a value. */
  | { readonly kind: "nullable" | "optional"; readonly inner: PlainNode<Scalar>; readonly unset?: true }
  | { readonly kind: "named"; readonly index: number };

/** The name of a typed array's class, or one of the four that follow. A map's or a record's item is a tuple of two. */
export type ListForm = `${string}Array` | "array" | "set" | "map" | "record";

/** `label` is for people. A `bare` class is made without running its constructor. */
export type PlainComposite<Scalar = ScalarMeaning, Class = string> = { readonly label: string } & (
  | {
      readonly kind: "object";
      readonly class?: Class | null;
      readonly bare?: boolean;
      /** `enumName` is set where `name` is the value of a member of a numeric enum, as in `Record<Kind, number>`. */
      readonly members: readonly {
        readonly name: string;
        readonly enumName?: string;
        readonly value: PlainNode<Scalar>;
      }[];
    }
  | { readonly kind: "tuple"; readonly items: readonly PlainNode<Scalar>[] }
  /** `initial` is the variant of the default. */
  | { readonly kind: "union"; readonly variants: readonly PlainNode<Scalar>[]; readonly initial: number }
  /** `hasIds` is set for an entity's array or set of objects, and `class` for a subclass of the container. */
  | {
      readonly kind: "list";
      readonly form: ListForm;
      readonly class?: Class;
      readonly item: PlainNode<Scalar>;
      readonly maxItems: number;
      readonly hasIds?: true;
    }
);

/** Data of no fixed size, which is one leaf. `initial` is the initializer, if that is constant. */
export interface PlainLayout {
  readonly kind: "plain";
  readonly root: PlainNode;
  readonly types: readonly PlainComposite[];
  readonly initial?: unknown;
}

/** Leaves that follow each other in a row, from `word` on. */
export interface Stored {
  readonly word: number;
  readonly codes: readonly Code[];
}

/** The one code of plain data says what it means. */
export type ScalarLayout = (ScalarMeaning | { readonly kind: "plain" }) & Stored;

export interface MemberLayout {
  readonly name: string;
  readonly value: ValueLayout;
}

export type ValueLayout =
  | ScalarLayout
  /** Its one leaf says whether `inner` is present. */
  | ({ readonly kind: "nullable" | "optional"; readonly inner: ValueLayout } & Stored)
  | { readonly kind: "object"; readonly members: readonly MemberLayout[]; readonly bare?: true }
  | { readonly kind: "tuple"; readonly items: readonly ValueLayout[] }
  | { readonly kind: "array"; readonly item: ValueLayout; readonly maxItems: number };

/** `path` is the names of the syncables that hold a member, and then its own. */
export interface FieldLayout {
  readonly path: readonly string[];
  /** Its words in a row, and its numbers among the exact values. Each is a start and an end. */
  readonly words: readonly [number, number];
  readonly exact: readonly [number, number];
  readonly value: ValueLayout;
}

/** The leaves that one audience sees. No code spans two sections, so a hidden value cannot affect any bit. */
export interface Section {
  readonly audience: Audience;
  /** For each block of a delta, the first words of its leaves. */
  readonly blocks: readonly (readonly number[])[];
}

export interface SyncableLayout {
  readonly path: readonly string[];
  readonly kind: "list" | "set" | "map" | "syncable";
  readonly audience: Audience;
  readonly key: ValueLayout | null;
  readonly item: ValueLayout | null;
}

export interface CallLayout {
  readonly path: readonly string[];
  readonly parameters: readonly MemberLayout[];
}

export interface RequestLayout extends CallLayout {
  /** `"none"` for a method that returns `void`, and `"empty"` for `Promise<void>`. */
  readonly reply: ValueLayout | "empty" | "none";
}

/** An entity class or an input. A place in one of its last three lists is the index that the wire carries. */
export interface ClassLayout {
  readonly name: string;
  /** The words in a row. */
  readonly size: number;
  readonly fields: readonly FieldLayout[];
  readonly sections: readonly Section[];
  readonly syncables: readonly SyncableLayout[];
  readonly rpcs: readonly CallLayout[];
  readonly requests: readonly RequestLayout[];
}
