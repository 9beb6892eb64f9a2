/**
 * In a save, an object that several places hold stands in the table `objects`, and `$names` is an index too. A linked
 * save has the objects themselves in their places, so it may have cycles. `migrate` and the readers see only that form.
 */
import type { Json, JsonObject, Save, SavedNames } from "./format.js";
import { SaveError, excerpt } from "./save-error.js";
import { put, tagged } from "./tags.js";

/** Far deeper than netgen writes, and shallow enough for the stack. */
const MAX_DEPTH = 1000;

/** A symbol, so that `migrate` does not meet it among the members, and a spread copies it. */
const NAMES = Symbol("netgen.names");
const NO_NAMES: SavedNames = {};

type Node = JsonObject & { [NAMES]?: SavedNames };

/** What the writer of a linked object knew about the names in it. */
export function namesOf(json: object): SavedNames {
  return (json as Node)[NAMES] ?? NO_NAMES;
}

export interface Linked<S extends Save> {
  readonly save: S;
  readonly shared: ReadonlySet<unknown>;
}

/** A linked copy. It may be of a save that is linked already, in which only the objects in `shared` stay shared. */
export function link<S extends Save>(save: S, shared: ReadonlySet<unknown> = new Set()): Linked<S> {
  const { objects = [], names = [], ...rest } = save;
  const copies = new Map<unknown, Json>();
  const emptyLike = (json: object): Json => (Array.isArray(json) ? [] : {});

  function entryOf<T>(table: readonly T[], tag: string, index: unknown): T {
    if (typeof index === "number" && table[index]) return table[index];
    throw new SaveError(tag, `is ${excerpt(index)}, but its table has no such entry. The save is damaged.`);
  }

  function copy(given: unknown, depth: number): Json {
    if (typeof given !== "object" || given === null) return given as Json;
    const index = tagged(given, "$object");
    if (index === undefined && !shared.has(given)) return copyInto(emptyLike(given), given, depth);
    const json = index === undefined ? given : (entryOf(objects, "$object", index) as object);
    return copies.get(json) ?? copies.set(json, emptyLike(json)).get(json)!;
  }

  function copyInto(out: Json, json: object, depth: number): Json {
    if (depth > MAX_DEPTH) throw new SaveError("The data", `is nested more than ${MAX_DEPTH} deep, so it is damaged.`);
    if (Array.isArray(out)) for (const item of json as unknown[]) out.push(copy(item, depth + 1));
    else {
      for (const [key, part] of Object.entries(json)) {
        if (key === "$names") (out as Node)[NAMES] = entryOf(names, "$names", part);
        else if (part !== undefined) put(out as object, key, copy(part, depth + 1));
      }
      if (NAMES in json) (out as Node)[NAMES] = namesOf(json);
    }
    return out;
  }

  const linked = copy(rest, 0) as unknown as S;
  // This loop also meets those that it adds.
  for (const [json, out] of copies) copyInto(out, json as object, 0);
  return { save: linked, shared: new Set(copies.values()) };
}
