/** Which class or member of one side is which of the other's. */
import { classNamesOf } from "../description/shapes.js";
import { takeNames } from "../saves/matching.js";
import type { Declarations, EntityDescription, Named } from "../world/schema/description.js";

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
  const sources: string[] = [];
  takeNames(newer, sources, new Set(names), { was });
  return isFromNewer
    ? names.map((name) => from[sources.indexOf(name)])
    : to.map((_, index) => from[names.indexOf(sources[index]!)]);
}

/** The names by which a reference's type may know a class. */
export function namesOf(entity: EntityDescription | undefined): string[] | undefined {
  return entity && [...classNamesOf(entity), ...(entity.base.endsWith("Controller") ? ["Controller"] : [])];
}

/** Gives the client's sync groups, which are `own`, from the sender's. A group that the sender lacks is on. */
export function matchGroups(
  sent: readonly string[],
  own: readonly string[],
  drop: (path: string) => void,
): (areOn: readonly boolean[]) => boolean[] {
  for (const name of sent) if (!own.includes(name)) drop(`groups.${name}`);
  return (areOn) => own.map((name) => areOn[sent.indexOf(name)] ?? true);
}

/** The names that one class or struct of a schema has taken over from another. */
export function reusedNames({ entities, structs = [] }: Declarations): string[] {
  const all = [...entities, ...structs];
  const former = new Set(all.flatMap(({ was = [] }) => was));
  return all.flatMap(({ name }) => (former.has(name) ? name : []));
}
