import type { Constructor, SavedMember, Shape } from "./saved-shapes.js";

/**
 * The types of what a class sends, with which a client plays a recording of another schema. Unlike the layout it has no
 * ranges and no codes, so it adds little to a download. Each of the three lists is in the order of the `EntityType`'s.
 */
export interface Outline<Class = Constructor> {
  readonly was?: readonly string[];
  /** Its own name, and those of all that it extends. */
  readonly is: readonly string[];
  readonly fields: readonly Shape<Class>[];
  /** Null for one that is no collection. */
  readonly syncables: readonly (Shape<Class> | null)[];
  /** The parameters of each. */
  readonly rpcs: readonly (readonly SavedMember<Class>[])[];
  readonly types: readonly Shape<Class>[];
}
