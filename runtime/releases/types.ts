/** The types of one schema as a graph, with what fitting needs of both the description and the layout. */
import type { Audience } from "../wire/access.js";
import type { ListForm, ScalarMeaning, ValueLayout } from "../wire/layout/layout.js";
import { type Branch, type Tree, absentOf } from "../wire/plain/tree.js";
import type { Named } from "../world/schema/description.js";

/** Gives what an initializer has put in a place, or `undefined` if that is not known. */
export type Fresh = () => Tree;

export interface Member extends Named {
  readonly type: Type;
  /** For a member of an entity, an input or a syncable. */
  readonly audience?: Audience;
  /** For a struct's member with a constant initializer. The server's structs have no class here, so that is all they tell. */
  readonly constant?: Fresh | undefined;
}

export interface Struct {
  readonly name: string;
  /** All the structs of its schema. */
  readonly among: readonly Named[];
}

export type Shape =
  | ScalarMeaning
  | { readonly kind: "nullable" | "optional"; readonly inner: Type; readonly unset?: true | undefined }
  | { readonly kind: "object"; readonly members: readonly Member[]; readonly struct?: Struct | undefined }
  | { readonly kind: "tuple"; readonly items: readonly Type[] }
  | { readonly kind: "union"; readonly variants: readonly Type[] }
  | { readonly kind: "list"; readonly form: ListForm; readonly item: Type; readonly maxItems: number };

export type Type = Shape & {
  /** As in `Hero.bag[].kind`. A type that holds itself has that of the first place, at every depth. */
  readonly path: string;
  /** Its default, as far as its layout tells. */
  readonly blank?: () => Tree;
  /** For an object of one of the client's classes, and for plain data with a constant initializer. */
  readonly fresh?: Fresh;
  /** For plain data and its parts: takes a value of the game's. */
  readonly treeOf?: (value: unknown) => Tree;
  /** Missing from a syncable, and from the parts of plain data. */
  readonly layout?: ValueLayout;
  /** The index of a syncable, or `ON_ENTITY` for the class itself. */
  readonly holder?: number;
  /** It is sent as an object. */
  readonly isTimer?: true;
};

export type TypeOf<Kind> = Extract<Type, { kind: Kind }>;

export type Part = readonly [Type, Tree];

/** A value without the unions and the nullable types around it. */
export function unwrapped(type: Type, tree: Tree): Part {
  if ("inner" in type) return tree === absentOf(type) ? [type, tree] : unwrapped(type.inner, tree);
  return type.kind === "union" ? unwrapped(type.variants[(tree as [number])[0]]!, (tree as Branch)[1]) : [type, tree];
}

export function isNumber({ kind }: Type): boolean {
  return kind === "quantized" || kind === "integer" || kind === "float" || kind === "angle";
}
