import { ts } from "ts-morph";
import type { Constant, ValueType } from "../model.js";
import { isList, isMembers } from "./constants.js";
import type { Context } from "./context.js";
import { F64 } from "./number-types.js";
import { constructedMember, jsonOf, readPlainInitial } from "./plain-initial.js";
import { plainName, unwrap } from "./symbols.js";

type Part = readonly [name: string, type: ValueType];

function partsOf(type: ValueType): Part[] {
  if (type.kind === "struct") return type.struct.fields.map((field) => [field.name, field.type as ValueType]);
  if (type.kind === "foreign") return type.members.map((member) => [member.name, member.type]);
  return type.kind === "quaternion" ? ["x", "y", "z", "w"].map((name) => [name, F64]) : [];
}

function objectOf(type: ValueType, read: (name: string, type: ValueType) => Constant): Constant {
  const entries = partsOf(type).map(([name, part]) => [name, read(name, part)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Keeps what the type can hold. Type errors do not stop the generator, so an initializer may be anything. */
function fit(value: Constant, type: ValueType): Constant {
  switch (type.kind) {
    case "boolean":
    case "bigint":
    case "string":
      return typeof value === type.kind ? value : undefined;
    case "integer":
    case "float":
    case "quantized":
    case "angle":
      return typeof value === "number" ? value : undefined;
    case "enum":
      return type.values.find((candidate) => candidate === value);
    case "nullable":
      return value === null ? null : fit(value, type.inner);
    case "plain":
      return value === undefined ? undefined : JSON.stringify(jsonOf(value));
    case "reference":
      return value === null ? null : undefined;
    case "tuple":
      return isList(value) ? type.items.map((item, index) => fit(value[index], item)) : undefined;
    case "struct":
    case "foreign":
    case "quaternion":
      return isMembers(value) ? objectOf(type, (name, part) => fit(value[name], part)) : undefined;
    default:
      return undefined;
  }
}

/** The constant parts of an initializer. */
export function readInitial(expression: ts.Expression | undefined, declared: ValueType, context: Context): Constant {
  if (!expression) return undefined;
  if (declared.kind === "plain") return readPlainInitial(expression, declared, context);
  const node = unwrap(expression);
  const type = declared.kind === "nullable" ? declared.inner : declared;
  const isObject = type.kind === "struct" || type.kind === "foreign" || type.kind === "quaternion";

  if (isObject && ts.isNewExpression(node)) {
    // A struct's own fields already hold the values that it has without arguments.
    if (type.kind === "struct" && !node.arguments?.length) return {};
    return objectOf(type, (name, part) => readInitial(constructedMember(node, name, context), part, context));
  }
  if (isObject && ts.isObjectLiteralExpression(node) && node.properties.every(ts.isPropertyAssignment)) {
    const written = new Map(
      node.properties.filter(ts.isPropertyAssignment).map((part) => [plainName(part), part.initializer]),
    );
    return objectOf(type, (name, part) => readInitial(written.get(name), part, context));
  }
  if (type.kind === "tuple" && ts.isArrayLiteralExpression(node) && !node.elements.some(ts.isSpreadElement)) {
    return type.items.map((item, index) => readInitial(node.elements[index], item, context));
  }
  return fit(context.constants.tryEvaluate(node), declared);
}
