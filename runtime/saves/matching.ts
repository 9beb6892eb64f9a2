/** How the names of an earlier schema find their places in the present one. Saves and recordings share these rules. */
export interface Named {
  readonly name: string;
  readonly was?: readonly string[] | undefined;
}

/** The class that an earlier name means: the one that has that name now, or else the one that had it. */
export function matchClass<Class extends Named>(classes: readonly Class[], name: string): Class | undefined {
  return classes.find((each) => each.name === name) ?? classes.find((each) => each.was?.includes(name));
}

export interface MemberMatch {
  /** For each present member, the earlier name that holds its value, or undefined if it is new. */
  readonly sources: readonly (string | undefined)[];
  /** The earlier names that have no place. */
  readonly dropped: readonly string[];
}

/**
 * A member takes its own name, or else the first of its `was` that is there. An old name that a renamed member takes
 * is not given to a new member of that name as well.
 */
export function matchMembers(members: readonly Named[], earlier: readonly string[]): MemberMatch {
  const left = new Set(earlier);
  const renamed = members.map(({ name, was }) =>
    earlier.includes(name) ? undefined : was?.find((old) => left.delete(old)),
  );
  const sources = members.map(({ name }, index) => renamed[index] ?? (left.delete(name) ? name : undefined));
  return { sources, dropped: [...left] };
}
