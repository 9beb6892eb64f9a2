/**
 * What a save holds of each class, by name. Ranges and lengths are left out, because a save keeps the server's own
 * values. They are worked out from the description. `Class` is a constructor in a running game, and a name in a tool.
 */
export type Constructor = new (...args: never[]) => object;

export interface SavedMember<Class = Constructor> {
  readonly name: string;
  /** The names that it had before. */
  readonly was?: readonly string[];
  /** Where `name` is a value of a numeric enum, as in `Record<Kind, number>`: the name of that member of the enum. */
  readonly label?: string;
  /** It has no initializer, so it may be `undefined` although its type says otherwise. */
  readonly mayBeUnset?: boolean;
  readonly shape: Shape<Class>;
}

export type Literal = string | number | boolean;

export interface EnumShape {
  readonly kind: "enum";
  readonly values: readonly Literal[];
  /** For those that are members of an `enum`, in the order of its declaration. A value may have several names. */
  readonly names?: readonly (readonly [name: string, value: Literal])[];
}

/** With no `class`, a load writes into the object that is there, or makes a plain one. */
export interface ObjectShape<Class = Constructor> {
  readonly kind: "object";
  readonly class?: Class;
  /** Whether an instance is made without its constructor. */
  readonly bare?: boolean;
  /** Set where a save must say which of several struct classes it holds. */
  readonly name?: string;
  readonly was?: readonly string[];
  readonly members: readonly SavedMember<Class>[];
}

/** `form` is "Array", "Set", "SyncList", "SyncSet", or the name of a typed array. */
export interface ListShape<Class = Constructor> {
  readonly kind: "list";
  readonly form: string;
  /** A subclass of the container. */
  readonly class?: Class;
  readonly item: Shape<Class>;
}

export interface MapShape<Class = Constructor> {
  readonly kind: "map";
  readonly form: "Record" | "Map" | "SyncMap";
  readonly class?: Class;
  readonly key: Shape<Class>;
  readonly item: Shape<Class>;
}

export type Shape<Class = Constructor> =
  | { readonly kind: "boolean" | "number" | "bigint" | "string" | "bytes" | "timer" }
  | EnumShape
  | { readonly kind: "reference"; readonly classes: readonly string[] }
  | { readonly kind: "nullable" | "optional"; readonly inner: Shape<Class> }
  | { readonly kind: "tuple"; readonly items: readonly Shape<Class>[] }
  | { readonly kind: "union"; readonly variants: readonly Shape<Class>[]; readonly initial: number }
  /** One of the `types` of its class, which may hold itself. */
  | { readonly kind: "named"; readonly index: number }
  | ObjectShape<Class>
  | ListShape<Class>
  | MapShape<Class>;

/** Private to netgen. */
export interface SavedClass<Class = Constructor> {
  readonly name: string;
  readonly was: readonly string[];
  /** Its own name, and those of all that it extends. */
  readonly is: readonly string[];
  /** False for `@entity({ save: false })`. */
  readonly isSaved: boolean;
  readonly members: readonly SavedMember<Class>[];
  readonly types: readonly Shape<Class>[];
  readonly input: ObjectShape<Class> | null;
}
