import { ts } from "ts-morph";
import type { ValueType } from "../model.js";
import { readReference, readStructType, readUnmarked } from "./class-types.js";
import { readNumber } from "./number-types.js";
import { compareText } from "./problems.js";
import { type Site, alternativesOf, describeType, inside, typeError } from "./site.js";
import { classOf } from "./symbols.js";

const DEFAULT_MAX_LENGTH = 4096;
const DEFAULT_MAX_ITEMS = 4096;
const { TypeFlags } = ts;

type Literal = string | number | boolean;

const OPTION_USES: Readonly<Record<string, string>> = {
  min: "numbers",
  max: "numbers",
  step: "numbers",
  angleBits: "number, f32 and f64",
  quaternionBits: "objects with x, y, z and w",
  maxLength: "strings, Uint8Array and array arguments",
  maxItems: "array arguments",
  fields: "objects that have no markers",
};

/** Reports the options that no part of `type` has used. */
export function checkOptionsFit(type: ts.Type, site: Site): void {
  for (const name of site.options.leftOver()) {
    const cause = `The option ${name} does not fit ${site.subject}, whose type is ${describeType(type, site)}.`;
    site.context.problems.report(site.options.placeOf(name), cause, `Remove it. It is for ${OPTION_USES[name]}.`);
  }
}

/** The wire type of a whole argument, reply or map key. */
export function readWholeValue(type: ts.Type, site: Site): ValueType {
  const value = readValue(type, site);
  checkOptionsFit(type, site);
  return value;
}

export function readValue(type: ts.Type, site: Site): ValueType {
  const alternatives = alternativesOf(type, site);
  const present = alternatives.filter(({ flags }) => !(flags & (TypeFlags.Null | TypeFlags.Undefined)));
  const hasNull = alternatives.some(({ flags }) => flags & TypeFlags.Null);
  const hasUndefined = alternatives.some(({ flags }) => flags & TypeFlags.Undefined);
  if (present.length === 0) {
    throw typeError(site, type, "can hold no value", "Write the whole type, as in `target: Soldier | null = null`.");
  }
  if (hasUndefined && site.use !== "call") {
    throw typeError(site, type, "may be undefined", "Use `| null` for a value that may be absent.");
  }

  let value: ValueType;
  if (present.every((part) => site.context.lineageOf(part).family === "entity")) {
    value = readReference(present, hasNull, site);
  } else {
    value = readPresent(type, present, hasNull ? { ...site, creates: true } : site);
    if (hasNull) value = { kind: "nullable", inner: value };
  }
  return hasUndefined ? { kind: "optional", inner: value } : value;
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

function readPresent(whole: ts.Type, alternatives: readonly ts.Type[], site: Site): ValueType {
  const literals = alternatives.map((part) => literalOf(part, site.context.checker));
  if (literals.every((value) => value !== undefined)) {
    const values = [...new Set(literals)].sort(compareLiterals);
    const isBoolean = values.length === 2 && values.every((value) => typeof value === "boolean");
    return isBoolean ? { kind: "boolean" } : { kind: "enum", values };
  }
  const allAre = (kind: ts.TypeFlags): boolean => alternatives.every((part) => primitiveOf(part).flags & kind);
  if (allAre(TypeFlags.StringLike)) {
    return { kind: "string", maxLength: site.options.takeNumber("maxLength") ?? DEFAULT_MAX_LENGTH };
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
  if (alternatives.length > 1) {
    const cure =
      "A union may join literals or entity classes, or add null. Use a nullable member for each alternative.";
    throw typeError(site, whole, "is a union of different types", cure);
  }
  if (type.flags & TypeFlags.Any) {
    const cure = "Give it a precise type. If it has one, check that its import resolves.";
    throw typeError(site, type, "says nothing about its values", cure);
  }
  const isFunction = type.getCallSignatures().length + type.getConstructSignatures().length > 0;
  if (isFunction || !(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) {
    throw typeError(
      site,
      type,
      "cannot be sent",
      "Use a number, string, boolean, enum, struct, tuple or entity reference.",
    );
  }
  return readObject(type, site);
}

function readObject(type: ts.Type, site: Site): ValueType {
  const { context } = site;
  if (context.checker.isTupleType(type)) return readTuple(type as ts.TupleTypeReference, site);
  if (context.checker.isArrayType(type)) return readArray(type as ts.TypeReference, site);
  const node = classOf(type);
  if (!node && type.getSymbol()?.name === "Uint8Array") {
    return { kind: "bytes", maxLength: site.options.takeNumber("maxLength") ?? DEFAULT_MAX_LENGTH };
  }
  const { family, classes } = context.lineageOf(type);
  if (family === "syncable") {
    const cure = "Keep a syncable in a field of its own, never null, of an entity or of another syncable.";
    throw typeError(site, type, "is a syncable and cannot be sent as a value", cure);
  }
  const isMarked = classes.map((part) => context.marks.of(part)).some(({ own, members }) => own ?? members.length > 0);
  return node && isMarked ? readStructType(type, node, site) : readUnmarked(type, site, readValue);
}

function readTuple(type: ts.TupleTypeReference, site: Site): ValueType {
  const { elementFlags } = type.target;
  if (elementFlags.length === 0 || elementFlags.some((flags) => !(flags & ts.ElementFlags.Required))) {
    throw typeError(site, type, "is not a tuple of a fixed, positive length", "Make every element required.");
  }
  const items = site.context.checker.getTypeArguments(type).slice(0, elementFlags.length);
  return { kind: "tuple", items: items.map((item) => readValue(item, inside(site, type))) };
}

function hasLength(type: ValueType): boolean {
  if (type.kind === "nullable" || type.kind === "optional") return hasLength(type.inner);
  if (type.kind === "tuple") return type.items.some(hasLength);
  if (type.kind === "foreign") return type.members.some((member) => hasLength(member.type));
  return type.kind === "string" || type.kind === "bytes" || type.kind === "array";
}

function readArray(type: ts.TypeReference, site: Site): ValueType {
  const itemType = site.context.checker.getTypeArguments(type)[0]!;
  if (site.use !== "call") {
    const cure = `Use a field of type SyncList<${describeType(itemType, site)}>, or a tuple if the length is fixed.`;
    throw typeError(site, type, "is an array, and only arguments and replies can be arrays", cure);
  }
  const item = readValue(itemType, inside(site, type));
  const maxItems =
    site.options.takeNumber("maxItems") ?? (hasLength(item) ? undefined : site.options.takeNumber("maxLength"));
  return { kind: "array", item, maxItems: maxItems ?? DEFAULT_MAX_ITEMS };
}
