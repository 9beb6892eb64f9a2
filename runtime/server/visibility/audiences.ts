const NONE: ReadonlySet<never> = new Set();

/** Which audiences each entity, or each player, is in. It is indexed both ways, so a change costs only its members. */
export class Audiences<Member> {
  private readonly names: Map<Member, ReadonlySet<string>> = new Map();
  private readonly members: Map<string, Set<Member>> = new Map();

  namesOf(member: Member): ReadonlySet<string> {
    return this.names.get(member) ?? NONE;
  }

  membersOf(name: string): ReadonlySet<Member> {
    return this.members.get(name) ?? NONE;
  }

  /** Returns the names that the member has joined or left. */
  set(member: Member, names: ReadonlySet<string>): string[] {
    const before = this.namesOf(member);
    const joined = [...names].filter((name) => !before.has(name));
    const left = [...before].filter((name) => !names.has(name));
    for (const name of joined) this.members.set(name, (this.members.get(name) ?? new Set<Member>()).add(member));
    for (const name of left) {
      const members = this.members.get(name)!;
      if (members.delete(member) && members.size === 0) this.members.delete(name);
    }
    if (names.size > 0) this.names.set(member, names);
    else this.names.delete(member);
    return [...joined, ...left];
  }

  delete(member: Member): void {
    if (this.names.has(member)) this.set(member, NONE);
  }
}

export function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  if (a.size > b.size) return overlap(b, a);
  for (const name of a) if (b.has(name)) return true;
  return false;
}

/** A string is iterable too, and would be taken for its letters. */
export function audienceNames(names: Iterable<string>): ReadonlySet<string> {
  const isList = typeof names === "object" && names !== null && Symbol.iterator in names;
  const set = new Set(isList ? names : []);
  if (isList && [...set].every((name) => typeof name === "string")) return set;
  throw new TypeError('setAudiences: the names must be a list of strings, such as ["guild:7"].');
}
