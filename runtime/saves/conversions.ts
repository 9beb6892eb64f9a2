/** Makes scalars and containers from a save, also where the type has become wider since. */
import type { Shape } from "../world/schema/saved-shapes.js";
import { put, readBigint, readBytes, readNumber } from "./tags.js";

type Pair = readonly [key: unknown, item: unknown];
type TypedArrayClass = { from(items: readonly unknown[]): ArrayLike<unknown> };

/** Undefined if the value does not fit. */
export function readScalar(shape: Shape<unknown>, json: unknown): unknown {
  switch (shape.kind) {
    case "boolean":
    case "string":
      return typeof json === shape.kind ? json : undefined;
    case "enum":
      return shape.values.includes(json as string) ? json : undefined;
    case "number": {
      const long = Number(readBigint(json));
      return Number.isSafeInteger(long) ? long : readNumber(json);
    }
    case "bigint":
      return Number.isInteger(json) ? BigInt(json as number) : readBigint(json);
    case "bytes":
      return readBytes(json) ?? ((Array.isArray(json) ? fill("Uint8Array", null, json) : undefined) as unknown);
    default:
      return undefined;
  }
}

/** A syncable collection is filled in place, and the rest are new. Undefined if a typed array cannot hold the items. */
export function fill(form: string, present: unknown, items: readonly unknown[]): unknown {
  if (form === "Array") return items;
  if (form === "Set") return new Set(items);
  if (form === "Map") return new Map(items as Pair[]);
  if (form === "Record") {
    const record = {};
    for (const [key, item] of items as Pair[]) put(record, String(key), item);
    return record;
  }
  if (form.startsWith("Sync")) return present ? fillCollection(form, present, items) : items;
  if (!items.every((item) => typeof item === (form.startsWith("Big") ? "bigint" : "number"))) return undefined;
  const array = (Reflect.get(globalThis, form) as TypedArrayClass).from(items);
  return form.startsWith("Float") || items.every((item, index) => item === array[index]) ? array : undefined;
}

function fillCollection(form: string, collection: object, items: readonly unknown[]): object {
  const methods = collection as Record<"clear" | "push" | "add" | "set", (...args: unknown[]) => void>;
  methods.clear();
  for (const item of items) {
    if (form === "SyncMap") methods.set(...(item as Pair));
    else methods[form === "SyncSet" ? "add" : "push"](item);
  }
  return collection;
}
