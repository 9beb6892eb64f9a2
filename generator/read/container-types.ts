/** Recognizes the language's own containers. */
import { ts } from "ts-morph";
import type { ListForm } from "../model.js";
import type { Context } from "./context.js";
import type { NumberBrand } from "./library.js";
import { type Site, typeError } from "./site.js";
import { classOf, isReference } from "./symbols.js";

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

export function containerOf(type: ts.Type, { checker }: Context): Container | undefined {
  if (classOf(type) || checker.isTupleType(type)) return undefined;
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
