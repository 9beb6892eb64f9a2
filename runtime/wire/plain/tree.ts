/**
 * Plain data is kept as a snapshot, which is never written to, so that versions share the parts that did not change.
 *
 *   object, tuple    an array of its members          union                an array of the variant's index and its value
 *   list             an array of its items            null, undefined      themselves
 *   quantized, angle its word                         quaternion           an array of its four words
 *   reference        its id                           other scalars        the value that a receiver gets
 *
 * A long list or byte array is kept in pages, which versions share too.
 */
import type { Paged } from "../../store/paged.js";
import type { Rows } from "../../store/rows.js";
import type { PlainComposite, PlainLayout, PlainNode } from "../layout/layout.js";
import type { AnyClass } from "../values/codecs.js";

export type Tree = unknown;
export interface Branch extends ReadonlyArray<Tree> {
  /** For a list whose type has ids, in a snapshot that comes from a server: the id of each item. */
  ids?: readonly number[];
  /** On the server: the first id that such a list has not used. */
  nextId?: number;
  /** On the side that took the snapshot: the game's items, as they were last seen. */
  objects?: readonly unknown[];
}
export type ListTree = Branch | (Paged<Branch> & Pick<Branch, "nextId">);
/** The tree of a whole field or argument, in an array of one, as a row holds it. */
export type Snapshot = Branch;

/** What generated comparisons take. Game code may have put anything there, so they check as they go. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Live = any;

/** Whether a container has a page's items from index `start` on. A `Scan` has the first two arguments. */
export type SamePage = (items: Live, values: Live, start: number, page: Live) => boolean;

export type Composite<Kind> = Extract<PlainComposite, { kind: Kind }>;

/** Objects and containers inside each other. Deeper data would overflow the stack of either side, so it is an error. */
export const MAX_DEPTH = 512;
/** The same for what a client sends. What lies deeper does not fit. */
export const MAX_CLIENT_DEPTH = 64;

/** What generated code adds to a layout. */
export interface PlainCode {
  readonly classes?: Readonly<Record<string, AnyClass>>;
  /** For each of the layout's types: true only if a value would give this very tree. */
  readonly same?: readonly ((value: Live, known: Live) => boolean)[];
  /** By the index of each type of list that may be long. */
  readonly samePage?: Readonly<Record<number, SamePage>>;
  readonly sameRoot?: (value: Live, known: Live) => boolean;
}

export interface PlainShape extends PlainCode, Pick<PlainLayout, "root" | "types"> {
  readonly hasReferences: boolean;
}

/** Only the type of generated code has the optional members. They serve to compare and update the game's objects. */
export interface PlainType extends PlainShape {
  readonly initial: Snapshot;
  /** For an interface in a union, the members that only the other variants have. */
  readonly rivals?: ReadonlyMap<object, readonly string[]>;
  /** Whether two numbers in it can give one tree. */
  readonly isRounded?: boolean;
  /** Whether a value that gives a tree is the very value that the tree gives: nothing in it is rounded or resolved. */
  readonly isExact?: boolean;
}

export function plainAt(rows: Rows, at: number): Snapshot {
  return rows.blobs.get(at) as Snapshot;
}

export function classesOf({ classes }: PlainCode, names: readonly string[]): AnyClass[] {
  return classes ? names.map((name) => classes[name]!) : [];
}

export function innermost(node: PlainNode): PlainNode {
  return "inner" in node ? innermost(node.inner) : node;
}

/** Every branch starts as nulls, so that the engine stores them all in one way and comparisons stay monomorphic. */
export function blankBranch(length: number): Tree[] {
  return new Array<Tree>(length).fill(null);
}

export function branchOf(length: number, partAt: (index: number) => Tree): Branch {
  const branch = blankBranch(length);
  for (let i = 0; i < length; i++) branch[i] = partAt(i);
  return branch;
}

export function variantBranch(variant: number, tree: Tree): Branch {
  return branchOf(2, (index) => (index === 0 ? variant : tree));
}

export function partCount(type: Composite<"object" | "tuple">): number {
  return (type.kind === "object" ? type.members : type.items).length;
}

/** The type of a member or an item. */
export function partOf(type: Composite<"object" | "tuple" | "list">, index: number): PlainNode {
  return type.kind === "object" ? type.members[index]!.value : type.kind === "list" ? type.item : type.items[index]!;
}

export function isKeyed({ form }: Composite<"list">): boolean {
  return form === "map" || form === "record";
}

export function absentOf({ kind }: { readonly kind: "nullable" | "optional" }): null | undefined {
  return kind === "nullable" ? null : undefined;
}

/** The bits that tell one of `count` things from the others. */
export function indexBits(count: number): number {
  return 32 - Math.clz32(count - 1);
}

/** The steps of a list's change. docs/wire-values.md lays them out. */
export const KEEP = 0;
export const CHANGE = 1;
export const INSERT = 2;
export const SEEK = 3;
