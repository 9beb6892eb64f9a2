/** How the names of another schema find their places in the present one. Saves, recordings and the bridge share these rules. */
import type { SavedNames } from "./format.js";

export interface Named {
  readonly name: string;
  readonly was?: readonly string[] | undefined;
}

/** The class that an earlier name means: the one that has that name now, or else the one that had it. */
export function matchClass<Class extends Named>(classes: readonly Class[], name: string): Class | undefined {
  return classes.find((each) => each.name === name) ?? classes.find((each) => each.was?.includes(name));
}

/** Linters ask for an underscore on a parameter that an empty body does not use, so it is no part of the name. */
export function parameterNames(parameters: readonly Named[]): string[] {
  const names = parameters.map(({ name }) => name);
  return names.map((name) => (name[0] === "_" && !names.includes(name.slice(1)) ? name.slice(1) : name));
}

export interface MemberMatch {
  /** For each present member, the saved name that holds its value, or undefined if it is new. */
  readonly sources: readonly (string | undefined)[];
  /** The saved names that have no place. */
  readonly dropped: readonly string[];
}

/** The names that the save's writer knew `name` to have had. */
export function formerNames({ was }: SavedNames, name: string): readonly string[] {
  return was && Object.hasOwn(was, name) ? was[name]! : [];
}

/**
 * Gives names from `left` to the members that have none in `sources`. A member takes its own name, or else the first of
 * its `was` that is there, or else the name that it has been given since. An old name that a renamed member takes is not
 * given to a new member of that name as well.
 *
 * A writer may have renamed a member and used its name again. `isBefore` says whether `name` in this schema is the
 * member that is now `heir`.
 */
export function takeNames(
  members: readonly Named[],
  sources: (string | undefined)[],
  left: Set<string>,
  names: SavedNames,
  isBefore?: (name: string, heir: string) => boolean,
): void {
  const isWanted = (name: string): boolean => members.some((each, index) => each.name === name && !sources[index]);
  const heirsOf = (name: string): string[] =>
    Object.keys(names.was ?? {}).filter((heir) => left.has(heir) && formerNames(names, heir).includes(name));
  const heirOf = (name: string): string | undefined =>
    heirsOf(name).find((heir) => !isWanted(heir) || heirsOf(heir).length > 0);
  const assign = (sourceOf: (member: Named) => string | undefined): boolean =>
    members.filter((member, index) => {
      const source = sources[index] === undefined ? sourceOf(member) : undefined;
      return source !== undefined && left.delete((sources[index] = source));
    }).length > 0;
  const renamed = ({ name, was }: Named): string | undefined =>
    left.has(name) ? undefined : (was?.find((old) => left.has(old)) ?? heirOf(name));
  const reused = ({ name }: Named): string | undefined => {
    const heir = heirOf(name);
    return heir !== undefined && !isWanted(heir) && isBefore!(name, heir) ? heir : undefined;
  };
  // Each rename may free another member of its own name, as when `a` has become `b`, and `b` has become `c`.
  while (left.size > 0 && (assign(renamed) || (isBefore && names.was && assign(reused))));
  assign(({ name }) => (left.has(name) ? name : undefined));
}

/** For a save. What its writer only kept goes to the members that are left. */
export function matchMembers(
  members: readonly Named[],
  saved: readonly string[],
  names: SavedNames = {},
  isBefore?: (name: string, heir: string) => boolean,
): MemberMatch {
  const sources = members.map((): string | undefined => undefined);
  const { kept = [], known = [] } = names;
  const rounds = [new Set([...saved, ...known].filter((name) => !kept.includes(name))), new Set(kept)];
  for (const left of rounds) takeNames(members, sources, left, names, isBefore);
  return { sources, dropped: saved.filter((name) => rounds.some((left) => left.has(name))) };
}
