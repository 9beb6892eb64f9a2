import type { ClassLayout } from "./layout.js";

/** Private to netgen. All that it takes to read the states of a schema without its generated code. */
export interface SchemaLayout {
  /** By the index that a record carries. */
  readonly classes: readonly ClassLayout[];
  readonly groups: readonly string[];
  /** The names of the struct classes. The other classes in plain data have no marker. */
  readonly structs: readonly string[];
}
