/** Which value of one side's class takes each value of the other's. */
import type { Audience } from "../wire/access.js";
import type { Fitter } from "./fitter.js";
import type { Type, TypeOf } from "./types.js";

export interface Link {
  readonly from: Type;
  readonly to: Type;
  /** Who is sent the value. */
  readonly audience: Audience;
}

/** Whether each of its members has a place of its own in the row, and is no part of some larger value there. */
function isOpen(type: Type): type is TypeOf<"object"> {
  return type.kind === "object" && type.layout?.kind !== "plain";
}

/** Links down to the smallest parts that both sides have. Those that are objects come too, before their members. */
export function linksOf(fitter: Fitter, from: Type, to: Type, audience: Audience): Link[] {
  const links = [{ from, to, audience }];
  if (!isOpen(from) || !isOpen(to)) return links;
  for (const [index, source] of fitter.pair(from.members, to.members, `${from.path}.`).entries()) {
    if (source) links.push(...linksOf(fitter, source.type, to.members[index]!.type, source.audience ?? audience));
  }
  return links;
}

export function isLeaf({ from, to }: Link): boolean {
  return !isOpen(from) || !isOpen(to);
}
