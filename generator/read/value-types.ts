import { ts } from "ts-morph";
import { NO_LIMIT, type FieldModel, type StructModel, type ValueType } from "../model.js";
import { isMarked, readReference, readStructType, readUnmarked, takesFields } from "./class-types.js";
import { containerOf, tupleItems } from "./container-types.js";
import { readPlain } from "./plain-types.js";
import { isEntities, isObjectType, readBytes, readPrimitive, splitUnion } from "./primitive-types.js";
import { type Site, describeType, inside } from "./site.js";
import { classOf, isAbstract } from "./symbols.js";

const OPTION_USES: Readonly<Record<string, string>> = {
  min: "numbers",
  max: "numbers",
  step: "numbers",
  angleBits: "number, f32 and f64",
  quaternionBits: "objects with x, y, z and w",
  maxLength: "strings, Uint8Array and array arguments",
  maxItems: "arrays, typed arrays, records, Map and Set",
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

export function readValue(type: ts.Type, given: Site): ValueType {
  const { groups, hasNull, hasUndefined } = splitUnion(type, given);
  // What may be null is never interpolated.
  const site = hasNull ? { ...given, isSampled: false } : given;
  const present = groups[0]!;
  if (groups.length > 1 || (hasUndefined && site.use !== "call") || isPlain(present[0]!, site)) {
    return readPlain(type, site);
  }

  let value: ValueType;
  if (isEntities(present, site)) {
    value = readReference(present, hasNull, site);
  } else {
    const inner = hasNull ? { ...site, creates: true } : site;
    value = isObjectType(present[0]!) ? readObject(present[0]!, inner) : readPrimitive(type, present, inner);
    if (hasNull) value = { kind: "nullable", inner: value };
  }
  return hasUndefined ? { kind: "optional", inner: value } : value;
}

/** Whether views or rewinds read the members of a struct, for which each needs a word of the row. */
function isSampled({ fields }: StructModel): boolean {
  return fields.some(({ interpolated, lagCompensated, type }) => interpolated || lagCompensated || holdsSampled(type));
}

function holdsSampled(type: FieldModel["type"]): boolean {
  if (type.kind === "tuple") return type.items.some(holdsSampled);
  if (type.kind === "foreign") return type.members.some((member) => holdsSampled(member.type));
  return type.kind === "struct" && isSampled(type.struct);
}

/** Whether a type that is no union is plain data, which has no fixed place in a row or in a call. */
function isPlain(type: ts.Type, site: Site): boolean {
  const { context, options } = site;
  if (!isObjectType(type) || context.lineageOf(type).family !== "other" || context.checker.isTupleType(type))
    return false;
  if (context.checker.isArrayType(type)) return site.use !== "call";
  const node = classOf(type);
  if (node && isMarked(type, context)) {
    if (isAbstract(node)) return true;
    if (context.marks.of(node).own?.marker !== "struct") return false;
    const struct = context.structOf(node);
    if (!struct || !context.structOf(node, site.isSampled)) return true;
    const staysInRow = site.isSampled || (site.use === "field" && isSampled(struct));
    return context.subclassesOf(node).length > 0 && !staysInRow;
  }
  if (containerOf(type, context) && !takesFields(type, site)) return true;
  if (readBytes(type, site) || options.has("quaternionBits") || takesFields(type, site)) return false;
  return node ? context.subclassesOf(node).length > 0 : !site.isSampled;
}

function readObject(type: ts.Type, site: Site): ValueType {
  const { context } = site;
  if (context.checker.isTupleType(type)) return readTuple(type, site);
  if (context.checker.isArrayType(type)) return readArray(type as ts.TypeReference, site);
  const node = classOf(type);
  const isStruct = node && isMarked(type, context) && context.lineageOf(type).family !== "syncable";
  return isStruct ? readStructType(type, node, site) : (readBytes(type, site) ?? readUnmarked(type, site, readValue));
}

function readTuple(type: ts.Type, site: Site): ValueType {
  return { kind: "tuple", items: tupleItems(type, site).map((item) => readValue(item, inside(site, type))) };
}

/** Whether a value takes no bits, as the only value of its type does. */
function isWeightless(type: ValueType): boolean {
  if (type.kind === "struct") return type.struct.fields.every((field) => isWeightless(field.type as ValueType));
  if (type.kind === "foreign") return type.members.every((member) => isWeightless(member.type));
  if (type.kind === "tuple") return type.items.every(isWeightless);
  if (type.kind === "enum") return type.values.length === 1;
  return (type.kind === "integer" || type.kind === "quantized") && type.min === type.max;
}

function hasLength(type: ValueType): boolean {
  if (type.kind === "nullable" || type.kind === "optional") return hasLength(type.inner);
  if (type.kind === "tuple") return type.items.some(hasLength);
  if (type.kind === "foreign") return type.members.some((member) => hasLength(member.type));
  return type.kind === "string" || type.kind === "bytes" || type.kind === "array" || type.kind === "plain";
}

function readArray(type: ts.TypeReference, site: Site): ValueType {
  const itemType = site.context.checker.getTypeArguments(type)[0]!;
  const item = readValue(itemType, inside(site, type));
  // Plain data charges a bit for each item, so that a few bytes cannot ask a reader for thousands.
  const isBounded = !site.isFromClient && (site.options.has("maxItems") || site.options.has("maxLength"));
  if (!isBounded && isWeightless(item) && site.context.departsFromFormatOne()) return readPlain(type, site);
  const maxItems =
    site.options.takeNumber("maxItems") ?? (hasLength(item) ? undefined : site.options.takeNumber("maxLength"));
  return { kind: "array", item, maxItems: maxItems ?? NO_LIMIT };
}
