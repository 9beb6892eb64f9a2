/** Which value of one side's class takes each value of the other's. */
import type { Audience } from "../wire/access.js";
import type { Fitter } from "./fitter.js";
import { freshPart } from "./defaults.js";
import { type Fresh, type Type, type TypeOf } from "./types.js";

/** A place in the receiver's class. */
export interface Target {
  readonly to: Type;
  readonly fresh: Fresh | undefined;
}

export interface Link extends Target {
  readonly from: Type;
  /** Who is sent the value. */
  readonly audience: Audience;
  /** Whether the value is taken whole, and not by the links of its members. */
  readonly isLeaf?: true;
}

/** Whether each of its members has a place of its own in the row, and is no part of some larger value there. */
function isOpen(type: Type): type is TypeOf<"object"> {
  return type.kind === "object" && type.layout?.kind !== "plain";
}

/**
 * Links down to the smallest parts that both sides have. Those that are objects come too, before their members. The
 * parts that only the receiver has are added to `missing`.
 */
export function linksOf(fitter: Fitter, link: Link, missing: Target[] = []): Link[] {
  const { from, to, audience } = link;
  if (!isOpen(from) || !isOpen(to) || fitter.areApart(from, to)) return [{ ...link, isLeaf: true }];
  const inside = fitter.pair(from.members, to.members, `${from.path}.`).flatMap((source, index) => {
    const target = { to: to.members[index]!.type, fresh: freshPart(link.fresh, index) };
    if (source)
      return linksOf(fitter, { ...target, from: source.type, audience: source.audience ?? audience }, missing);
    missing.push(...storedIn(target));
    return [];
  });
  return [link, ...inside];
}

/** A syncable's members stand for it. */
function storedIn({ to, fresh }: Target): Target[] {
  if (to.layout || !isOpen(to)) return [{ to, fresh }];
  return to.members.flatMap(({ type }, index) => storedIn({ to: type, fresh: freshPart(fresh, index) }));
}
