/** Which class or member of one side is which of the other's. */
import { matchMembers } from "../saves/matching.js";
import type { Declarations, Named } from "../world/schema/description.js";

/**
 * For each of `to`, the one of `from` that it takes its values from. The newer side always reads the older one's
 * names, as it would those of a save. So both directions agree, also where a name has been used again.
 */
export function pairUp<From extends Named>(
  from: readonly From[],
  to: readonly Named[],
  isFromNewer: boolean,
): (From | undefined)[] {
  const [older, newer] = isFromNewer ? [to, from] : [from, to];
  const was = Object.fromEntries(older.flatMap(({ name, was }) => (was?.length ? [[name, [...was]]] : [])));
  const names = older.map(({ name }) => name);
  const { sources } = matchMembers(newer, names, { was });
  return isFromNewer
    ? names.map((name) => from[sources.indexOf(name)])
    : sources.map((name) => from[names.indexOf(name!)]);
}

/** The names that one class or struct of a schema has taken over from another. */
export function reusedNames({ entities, structs = [] }: Declarations): string[] {
  const all = [...entities, ...structs];
  const former = new Set(all.flatMap(({ was = [] }) => was));
  return all.flatMap(({ name }) => (former.has(name) ? name : []));
}
