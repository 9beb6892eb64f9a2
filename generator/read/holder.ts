import type { ts } from "ts-morph";
import type { Options } from "../model.js";
import type { Context, Unbound } from "./context.js";
import type { Lineage } from "./lineage.js";
import { type Mark, type MemberMark, isFieldMarker } from "./marks.js";
import { Skipped } from "./problems.js";
import { OptionBag, type Site } from "./site.js";

/** A class whose members are being read. */
export interface Holder {
  readonly context: Context;
  readonly kind: "entity" | "struct" | "syncable";
  readonly lineage: Lineage;
  readonly unbound: Unbound;
  /** Whether the field that holds this struct or syncable is interpolated or a position, and so its members are. */
  readonly isSampled?: boolean;
}

/** A marker's options. Each has been checked by itself, so a cast to its documented type is safe. */
export function optionsOf({ options }: Mark): Options {
  if (!options) throw new Skipped();
  return options;
}

/** Bases come first. A member that is marked again keeps its place and takes the newer marker. */
export function inheritedMarks({ context, lineage }: Holder): MemberMark[] {
  const marks = lineage.classes.toReversed().flatMap((node) => context.marks.of(node).members);
  return [...new Map(marks.map((mark) => [mark.name, mark])).values()];
}

/** Whether the `position` of the class or of a base names this member. */
function isPosition(name: string, { context, lineage }: Holder): boolean {
  const paths = lineage.classes.flatMap((node) => context.marks.of(node).own?.options?.position ?? []);
  return paths.some((path) => (path as string).split(".")[0] === name);
}

export function siteOf(mark: MemberMark, holder: Holder): Site {
  const { context, lineage, unbound } = holder;
  const isCall = !isFieldMarker(mark.marker);
  const isSampled =
    (holder.isSampled === true && mark.marker === "sync") ||
    optionsOf(mark).interpolated === true ||
    isPosition(mark.name, holder);
  return {
    context,
    subject: mark.subject,
    node: mark.node.name,
    options: new OptionBag(optionsOf(mark), mark.optionsNode),
    bindings: lineage.bindings,
    unbound,
    use: isCall ? "call" : "field",
    creates: isCall,
    isSampled: !isCall && isSampled,
    isFromClient: mark.marker === "request",
    enclosing: [],
  };
}

/** The member as the holder has it, with inherited type parameters replaced. */
export function propertyOf(name: string, { context, lineage }: Holder): ts.Symbol | undefined {
  return context.checker.getPropertyOfType(lineage.type, name);
}

export function readGroup(mark: MemberMark, { context }: Holder): string | null {
  const group = optionsOf(mark).group as string | undefined;
  if (group !== undefined) context.groups.add(group);
  return group ?? null;
}
