import { ts } from "ts-morph";
import type { Options } from "../model.js";
import type { Context, Unbound } from "./context.js";
import { type Bindings, substitute } from "./lineage.js";
import { VALUE_OPTION_NAMES, optionNode } from "./options.js";
import { SchemaError, Skipped } from "./problems.js";

/** The value options of one field, argument or reply. Types take those that they use; what is left does not fit. */
export class OptionBag {
  private readonly taken = new Set<string>();

  constructor(
    private readonly options: Options,
    private readonly node: ts.Node,
    /** The way from `node` to these options, as in `["args", "damage"]`. */
    private readonly path: readonly string[] = [],
  ) {}

  has(name: string): boolean {
    return this.options[name] !== undefined;
  }

  takeNumber(
    name: "min" | "max" | "step" | "angleBits" | "quaternionBits" | "maxLength" | "maxItems",
  ): number | undefined {
    this.taken.add(name);
    return this.options[name] as number | undefined;
  }

  takeFields(): readonly string[] | undefined {
    this.taken.add("fields");
    return this.options.fields as readonly string[] | undefined;
  }

  /** Whether a type has asked for the options inside `name`. */
  hasOpened(name: string): boolean {
    return this.taken.has(name);
  }

  /** The options inside `key`, `reply` or an entry of `args`. */
  nested(name: string): OptionBag {
    this.taken.add(name);
    const options = Object.hasOwn(this.options, name) ? (this.options[name] as Options) : {};
    return new OptionBag(options, this.node, [...this.path, name]);
  }

  placeOf(name: string): ts.Node {
    return optionNode(this.node, ...this.path, name);
  }

  leftOver(): string[] {
    return VALUE_OPTION_NAMES.filter((name) => this.has(name) && !this.taken.has(name));
  }
}

/** A place where a value is sent, and what is allowed there. */
export interface Site {
  readonly context: Context;
  /** The field, argument or reply, as messages name it. */
  readonly subject: string;
  readonly node: ts.Node;
  readonly options: OptionBag;
  readonly bindings: Bindings;
  readonly unbound: Unbound;
  /** A call is an argument or a reply, and an item is held by a collection. */
  readonly use: "field" | "item" | "call";
  /** Whether the decoder makes objects here, having none to write into. */
  readonly creates: boolean;
  /** Whether views or interest read numbers inside the value, for which each needs a word of the row. */
  readonly isSampled: boolean;
  readonly isFromClient: boolean;
  /** The types that enclose this one, outermost first. */
  readonly enclosing: readonly ts.Type[];
}

export function describeType(type: ts.Type, { context, bindings }: Site): string {
  return context.checker.typeToString(substitute(type, bindings));
}

/** An error such as "Soldier.born has type Date, which cannot be sent." */
export function typeError(site: Site, type: ts.Type, which: string, cure: string): SchemaError {
  const verb = site.enclosing.length > 0 ? "holds" : "has type";
  return new SchemaError(site.node, `${site.subject} ${verb} ${describeType(type, site)}, which ${which}.`, cure);
}

export function optionError(site: Site, option: string, cause: string, cure: string): SchemaError {
  return new SchemaError(site.options.placeOf(option), `${site.subject} ${cause}`, cure);
}

/** Far deeper than any sensible type, and shallow enough to stop one that expands without end. */
const MAX_DEPTH = 16;

/** The site of a part of `type`. */
export function inside(site: Site, type: ts.Type): Site {
  if (site.enclosing.length >= MAX_DEPTH) {
    throw typeError({ ...site, enclosing: [] }, site.enclosing[0]!, "holds itself", "Give the type a fixed depth.");
  }
  return { ...site, enclosing: [...site.enclosing, type] };
}

/** The members of a union, or the type alone, with type parameters replaced. */
export function alternativesOf(given: ts.Type, site: Site): ts.Type[] {
  const type = substitute(given, site.bindings);
  if (type.isUnion()) return [...new Set(type.types.flatMap((part) => alternativesOf(part, site)))];
  if (!(type.flags & ts.TypeFlags.Instantiable) || type.flags & ts.TypeFlags.StringLike) return [type];

  const isThis = ((type.getSymbol()?.flags ?? 0) & ts.SymbolFlags.Class) !== 0;
  if (site.unbound === "skip" && !isThis) throw new Skipped();
  const constraint = site.context.checker.getBaseConstraintOfType(type);
  if (constraint && constraint !== type && !(constraint.flags & ts.TypeFlags.Unknown))
    return alternativesOf(constraint, site);
  const cure = "An entity or struct has one codec. Make this class abstract, and mark a subclass that fixes the type.";
  throw typeError(site, type, "depends on a type parameter", cure);
}
