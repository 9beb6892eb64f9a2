/** Fits the keys of a map, or the items of a set. No key may stand for another. */
import { sameBlob } from "../store/rows.js";
import type { ScalarMeaning } from "../wire/layout/layout.js";
import { scalarValue } from "../wire/plain/scalars.js";
import type { Tree } from "../wire/plain/tree.js";
import { NOTHING, type Note, ROUNDED, noteLost } from "./notes.js";
import { type Part, type Type, unwrapped } from "./types.js";

/** Fits one value, and adds to the notes. */
export type Fit = (from: Type, to: Type, tree: Tree) => Tree;

/**
 * A key that would be clamped or cut has no place, and neither has one that is rounded to a key which is taken. An
 * object is a key of its own, whatever it holds. Where pairs become a map, the last of those with one key counts, as in
 * `new Map(pairs)`.
 */
export function fitKeys(fit: Fit, notes: Note[], parts: readonly Part[], to: Type, areOfMap?: boolean): Tree[] {
  const taken = new Map<unknown, number>();
  const lost: number[] = [];
  const rounded = new Map<number, unknown>();
  const keys = parts.map(([from, tree], index) => {
    const start = notes.length;
    const key = fit(from, to, tree);
    if (key === NOTHING) return key;
    const [type, leaf] = unwrapped(to, key);
    if (typeof leaf === "object" && leaf) return key;
    if (notes.length > start) return noteLost(notes, from);
    if (type.kind === "reference") return key;
    const value = scalarValue(type as ScalarMeaning, leaf, undefined);
    // Two keys that each find their way back cannot have become one.
    if (!sameBlob(fit(to, from, key), tree)) rounded.set(index, value);
    else {
      if (areOfMap && taken.has(value)) lost.push(taken.get(value)!);
      taken.set(value, index);
    }
    // Nobody has sent the key that way, so there is nothing to tell of it.
    notes.length = start;
    return key;
  });
  if (rounded.size > 0) notes.push([to.path, ROUNDED]);
  for (const [index, value] of rounded) if (taken.size === taken.set(value, index).size) lost.push(index);
  for (const index of lost) keys[index] = noteLost(notes, parts[index]![0]);
  return keys;
}
