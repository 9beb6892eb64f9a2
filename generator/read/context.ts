import type { ts } from "ts-morph";
import type { StructModel, SyncableType } from "../model.js";
import type { Constants } from "./constants.js";
import type { ExportRefs } from "./export-refs.js";
import type { Library } from "./library.js";
import type { Lineage } from "./lineage.js";
import type { Marks } from "./marks.js";
import type { Problems } from "./problems.js";
import type { Side, SideValues } from "./side-values.js";

/** What every part of the reader shares. Classes hold types and types name classes; the methods close that loop. */
export interface Context {
  readonly checker: ts.TypeChecker;
  readonly library: Library;
  readonly constants: Constants;
  readonly refs: ExportRefs;
  readonly marks: Marks;
  readonly problems: Problems;
  readonly values: Readonly<Record<Side, SideValues>>;
  /** The sync groups that members have named so far. */
  readonly groups: Set<string>;
  lineageOf(type: ts.Type): Lineage;
  /** Makes a class part of the schema, wherever it is declared. */
  include(node: ts.ClassLikeDeclaration): void;
  /**
   * Undefined while that struct is itself being read, which means that it holds itself. With `isSampled`, it is the
   * struct as an interpolated field or a position holds it, with a word of the row for each number inside.
   */
  structOf(node: ts.ClassLikeDeclaration, isSampled?: boolean): StructModel | undefined;
  /** The concrete structs that extend a class, wherever the project declares them, by name. */
  subclassesOf(node: ts.ClassLikeDeclaration): readonly ts.ClassLikeDeclaration[];
  /** Asked where recording format 1 had a type as another kind. It is false while the schema is read for that format. */
  departsFromFormatOne(): boolean;
  /** Undefined for a syncable that holds itself. */
  syncableOf(lineage: Lineage, unbound: Unbound, isSampled?: boolean): SyncableType | undefined;
}

/**
 * What to do with a member whose type is a type parameter that nothing has bound. A class with a codec must settle
 * it, by its constraint or with an error. An abstract or generic class that is read by itself skips the member.
 */
export type Unbound = "settle" | "skip";
