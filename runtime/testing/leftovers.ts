/** A codec reads only the members of a value's own variant, so it cannot see those that another variant left behind. */
import type { ValueLayout } from "../wire/layout/layout.js";
import { leavesOf } from "../wire/layout/leaves.js";
import { rivalMembers } from "../wire/plain/variants.js";
import { describe, hasMembers, isKeyed } from "./losses.js";

/** `held` is a client's value, `sent` its copy that came through the codec, and `real` the server's. */
export function findLeftovers(
  path: string,
  layout: ValueLayout,
  held: unknown,
  sent: unknown,
  real: unknown,
): string[] {
  const names = new Set(
    leavesOf(layout).flatMap(({ code }) =>
      code.kind === "plain" ? [...rivalMembers(code.types).values()].flat() : [],
    ),
  );
  const found: string[] = [];
  const places: [string, ...unknown[]][] = names.size > 0 ? [[path, held, sent, real]] : [];
  for (const [place, ...values] of places) {
    const [mine, copy, theirs] = values.map((value) => (isKeyed(value) ? [...value] : value));
    if (!hasMembers(mine) || !hasMembers(copy)) continue;
    for (const [name, member] of Object.entries(mine)) {
      const original: unknown = hasMembers(theirs) ? Reflect.get(theirs, name) : undefined;
      if (Object.hasOwn(copy, name)) places.push([`${place}.${name}`, member, Reflect.get(copy, name), original]);
      else if (names.has(name) && member !== undefined && original === undefined) {
        found.push(`${place}.${name} should be undefined, but is ${describe(member)}`);
      }
    }
  }
  return found;
}
