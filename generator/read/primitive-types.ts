import { ts } from "ts-morph";
import { NO_LIMIT, type ScalarType } from "../model.js";
import { enumNamesOf } from "./enum-names.js";
import { readNumber } from "./number-types.js";
import { compareText } from "./problems.js";
import { type Site, alternativesOf, typeError } from "./site.js";
import { classOf } from "./symbols.js";

const { TypeFlags } = ts;

type Literal = string | number | boolean;

export interface Union {
  /** The alternatives that are sent in one way stand together: literals, strings, numbers, bigints and entities. */
  readonly groups: readonly (readonly ts.Type[])[];
  readonly hasNull: boolean;
  readonly hasUndefined: boolean;
}

export function splitUnion(type: ts.Type, site: Site): Union {
  const alternatives = alternativesOf(type, site);
  const present = alternatives.filter(({ flags }) => !(flags & (TypeFlags.Null | TypeFlags.Undefined)));
  if (present.length === 0) {
    throw typeError(site, type, "can hold no value", "Write the whole type, as in `target: Soldier | null = null`.");
  }
  const isLiteral = (part: ts.Type): boolean => literalOf(part, site.context.checker) !== undefined;
  const kindOf = (part: ts.Type): ts.TypeFlags | undefined =>
    [TypeFlags.StringLike, TypeFlags.NumberLike, TypeFlags.BigIntLike].find((kind) => primitiveOf(part).flags & kind);
  const wideKinds = present.filter((part) => !isLiteral(part)).map(kindOf);
  const groups = new Map<unknown, ts.Type[]>();
  for (const part of present) {
    const kind = kindOf(part);
    const isWide = kind !== undefined && wideKinds.includes(kind);
    const key = isWide ? kind : isLiteral(part) ? "literals" : isEntities([part], site) ? "entities" : part;
    groups.set(key, [...(groups.get(key) ?? []), part]);
  }
  return {
    groups: [...groups.values()],
    hasNull: alternatives.some(({ flags }) => flags & TypeFlags.Null),
    hasUndefined: alternatives.some(({ flags }) => flags & TypeFlags.Undefined),
  };
}

export function isEntities(group: readonly ts.Type[], { context }: Site): boolean {
  return group.every((part) => context.lineageOf(part).family === "entity");
}

/** An object that is no function. */
export function isObjectType(type: ts.Type): boolean {
  const isFunction = type.getCallSignatures().length + type.getConstructSignatures().length > 0;
  return !isFunction && (primitiveOf(type).flags & (TypeFlags.Object | TypeFlags.Intersection)) !== 0;
}

/** Undefined for any type but `Uint8Array`. By itself it is a typed array too, and so takes `maxItems`. */
export function readBytes(type: ts.Type, { options, enclosing }: Site): ScalarType | undefined {
  if (classOf(type) || type.getSymbol()?.name !== "Uint8Array") return undefined;
  const maxLength =
    options.takeNumber("maxLength") ?? (enclosing.length === 0 ? options.takeNumber("maxItems") : undefined);
  return { kind: "bytes", maxLength: maxLength ?? NO_LIMIT };
}

/** The primitive that a branded type such as `string & { __id: true }` is at run time. */
function primitiveOf(type: ts.Type): ts.Type {
  return (type.isIntersection() && type.types.find(({ flags }) => !(flags & TypeFlags.Object))) || type;
}

function literalOf(given: ts.Type, checker: ts.TypeChecker): Literal | undefined {
  const type = primitiveOf(given);
  if (type.isStringLiteral() || type.isNumberLiteral()) return type.value;
  return type.flags & TypeFlags.BooleanLiteral ? checker.typeToString(type) === "true" : undefined;
}

function compareLiterals(a: Literal, b: Literal): number {
  if (typeof a !== typeof b) return compareText(typeof a, typeof b);
  return typeof a === "string" ? compareText(a, String(b)) : Number(a) - Number(b);
}

/** One group of `splitUnion` that is neither an object nor entities. */
export function readPrimitive(whole: ts.Type, alternatives: readonly ts.Type[], site: Site): ScalarType {
  const literals = alternatives.map((part) => literalOf(part, site.context.checker));
  if (literals.every((value) => value !== undefined)) {
    const values = [...new Set(literals)].sort(compareLiterals);
    const isBoolean = values.length === 2 && values.every((value) => typeof value === "boolean");
    const names = enumNamesOf(alternatives.map(primitiveOf), site.context.checker);
    return isBoolean ? { kind: "boolean" } : { kind: "enum", values, ...(names.length > 0 && { names }) };
  }
  const allAre = (kind: ts.TypeFlags): boolean => alternatives.every((part) => primitiveOf(part).flags & kind);
  if (allAre(TypeFlags.StringLike)) {
    return { kind: "string", maxLength: site.options.takeNumber("maxLength") ?? NO_LIMIT };
  }
  if (allAre(TypeFlags.BigIntLike)) return { kind: "bigint" };
  if (alternatives.some(({ flags }) => flags & TypeFlags.Enum && !(flags & TypeFlags.EnumLiteral))) {
    throw typeError(site, whole, "is an enum with computed members", "Give each member a constant value.");
  }

  const type = alternatives[0]!;
  const brands = site.context.library.brandsOf(type);
  if (allAre(TypeFlags.NumberLike)) {
    if (alternatives.length === 1 && brands.length <= 1) return readNumber(brands[0] ?? "f64", site);
    throw typeError(site, whole, "mixes number types", "Choose one that holds every value.");
  }
  if (type.flags & TypeFlags.Any) {
    const cure = "Give it a precise type. If it has one, check that its import resolves.";
    throw typeError(site, type, "says nothing about its values", cure);
  }
  throw typeError(
    site,
    type,
    "cannot be sent",
    "Use a number, string, boolean, enum, plain data, struct or entity reference.",
  );
}
