/** Recognizes the language's own containers. */
import { ts } from "ts-morph";
import type { ListForm } from "../model.js";
import type { Context } from "./context.js";
import type { NumberBrand } from "./library.js";
import { type Site, typeError } from "./site.js";
import { classOf, hasModifier, isReference, plainName } from "./symbols.js";

export interface Container {
  readonly form: ListForm;
  readonly key?: ts.Type;
  /** A typed array's item is a number type. */
  readonly item: ts.Type | NumberBrand | "bigint";
}

const TYPED_ARRAYS: ReadonlyMap<string, Container["item"]> = new Map([
  ["Int8Array", "i8"],
  ["Uint8ClampedArray", "u8"],
  ["Int16Array", "i16"],
  ["Uint16Array", "u16"],
  ["Int32Array", "i32"],
  ["Uint32Array", "u32"],
  ["Float32Array", "f32"],
  ["Float64Array", "f64"],
  ["BigInt64Array", "bigint"],
] as const);

/** The name of a type that a declaration file gives to all programs, such as `Map`. */
function globalName(type: ts.Type): string | undefined {
  const symbol = type.getSymbol();
  const file = symbol?.declarations?.[0]?.getSourceFile();
  return file?.isDeclarationFile && !ts.isExternalModule(file) ? symbol!.name : undefined;
}

const EXTENDED: Readonly<Record<string, ListForm>> = { Array: "array", Set: "set", Map: "map" };
/** What a sender reads a container with, and what a receiver fills one with. */
const USED_METHODS = ["add", "set", "delete", "clear", "push", "keys", "entries", "forEach", "size", "length"];

/** The form of the container that a class extends, at any depth. */
function extendedForm(type: ts.Type, checker: ts.TypeChecker): ListForm | undefined {
  const declared = classOf(type) && checker.getDeclaredTypeOfSymbol(type.symbol);
  const [base] = declared?.isClassOrInterface() ? checker.getBaseTypes(declared) : [];
  const name = (base && globalName(base)) ?? "";
  return Object.hasOwn(EXTENDED, name) ? EXTENDED[name] : base && extendedForm(base, checker);
}

/** For a subclass of a container: why its items are not all that a receiver needs. Undefined if they are. */
export function faultOfSubclass(type: ts.Type, context: Context): string | undefined {
  if (!extendedForm(type, context.checker)) return undefined;
  for (const member of context.lineageOf(type).classes.flatMap((node) => [...node.members])) {
    const [field] = ts.isConstructorDeclaration(member)
      ? member.parameters.filter((parameter) => ts.isParameterPropertyDeclaration(parameter, member))
      : [member].filter(ts.isPropertyDeclaration);
    if (hasModifier(member, ts.ModifierFlags.Static | ts.ModifierFlags.Ambient)) continue;
    if (field) return `has the field ${field.name.getText()} beside its items`;
    const isIterator = member.name?.getText() === "[Symbol.iterator]";
    if (isIterator || USED_METHODS.includes(plainName(member)!)) return `overrides ${member.name!.getText()}`;
  }
  return undefined;
}

/** A subclass that adds only methods. Its type arguments are its own, so those of its base are read off `forEach`. */
function subclassContainer(type: ts.Type, context: Context): Container | undefined {
  const { checker } = context;
  const form = extendedForm(type, checker);
  const isMarked = context.lineageOf(type).classes.some((node) => context.marks.of(node).own);
  if (!form || isMarked || faultOfSubclass(type, context)) return undefined;
  const parametersOf = (callable: ts.Type): ts.Type[] =>
    callable.getCallSignatures()[0]!.parameters.map((parameter) => checker.getTypeOfSymbol(parameter));
  const [visit] = parametersOf(checker.getTypeOfSymbol(checker.getPropertyOfType(type, "forEach")!));
  const [item, key] = parametersOf(visit!);
  return { form, item: item!, ...(form === "map" && { key: key! }) };
}

export function containerOf(type: ts.Type, context: Context): Container | undefined {
  const { checker } = context;
  if (classOf(type)) return subclassContainer(type, context);
  if (checker.isTupleType(type)) return undefined;
  const [first, second] = isReference(type) ? checker.getTypeArguments(type) : [];
  if (checker.isArrayType(type)) return { form: "array", item: first! };
  const name = globalName(type) ?? "";
  if (name === "Set" || name === "ReadonlySet") return { form: "set", item: first! };
  if (name === "Map" || name === "ReadonlyMap") return { form: "map", key: first!, item: second! };
  const item = TYPED_ARRAYS.get(name);
  if (item) return { form: name as ListForm, item };
  // What has methods, as `Uint8Array` and `Buffer` do, is more than its index signature says.
  const hasMethods = checker.getPropertiesOfType(type).some(({ flags }) => flags & ts.SymbolFlags.Method);
  const signatures = hasMethods ? [] : checker.getIndexInfosOfType(type);
  const signature = signatures.find(({ keyType }) => keyType.flags & ts.TypeFlags.String) ?? signatures[0];
  return signature && { form: "record", key: signature.keyType, item: signature.type };
}

export function tupleItems(type: ts.Type, site: Site): readonly ts.Type[] {
  const { elementFlags } = (type as ts.TupleTypeReference).target;
  if (elementFlags.length === 0 || elementFlags.some((flags) => !(flags & ts.ElementFlags.Required))) {
    throw typeError(site, type, "is not a tuple of a fixed, positive length", "Make every element required.");
  }
  return site.context.checker.getTypeArguments(type as ts.TupleTypeReference).slice(0, elementFlags.length);
}
