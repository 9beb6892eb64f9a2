/** Makes scalars and containers from a save, also where the type has become wider since. */
import type { Shape } from "../world/schema/saved-shapes.js";
import { readEnum } from "./enums.js";
import { put, readBigint, readBytes, readNumber, tagged } from "./tags.js";

type Pair = readonly [key: unknown, item: unknown];
type TypedArrayClass = { from(items: readonly unknown[]): ArrayLike<unknown> };

/** Undefined if the value does not fit. */
export function readScalar(shape: Shape<unknown>, saved: unknown): unknown {
  const json = tagged(saved, "$value") ?? saved;
  switch (shape.kind) {
    case "boolean":
    case "string":
      return typeof json === shape.kind ? json : undefined;
    case "enum":
      return readEnum(shape, saved);
    case "number": {
      const long = Number(readBigint(json));
      return Number.isSafeInteger(long) ? long : readNumber(json);
    }
    case "bigint":
      return Number.isInteger(json) ? BigInt(json as number) : readBigint(json);
    case "bytes":
      return readBytes(json) ?? ((Array.isArray(json) ? typedArrayOf("Uint8Array", json) : undefined) as unknown);
    default:
      return undefined;
  }
}

export function isTypedForm(form: string): boolean {
  return /^(Big)?(Int|Uint|Float)\d+(Clamped)?Array$/.test(form);
}

/** Undefined if it cannot hold the items. */
export function typedArrayOf(form: string, saved: ArrayLike<unknown>): object | undefined {
  const kind = form.startsWith("Big") ? "bigint" : "number";
  const items = Array.from(saved, (json) => readScalar({ kind }, json));
  if (items.includes(undefined)) return undefined;
  const array = (Reflect.get(globalThis, form) as TypedArrayClass).from(items);
  return form.startsWith("Float") || items.every((item, index) => item === array[index]) ? array : undefined;
}

/** A syncable collection is the one that is present. With none, an array stands for it. */
export function emptyContainer({ form, class: type }: { form: string; class?: unknown }, present: unknown): object {
  if (typeof type === "function") return new (type as new () => object)();
  if (form.startsWith("Sync")) return present ?? [];
  return form === "Set" ? new Set() : form === "Map" ? new Map() : form === "Record" ? {} : [];
}

/** Replaces the contents. The items of a map and a record are pairs. */
export function fill(container: object, form: string, items: readonly unknown[]): void {
  if (Array.isArray(container)) {
    container.length = 0;
    Object.assign(container, items).length = items.length;
  } else if (form === "Record") {
    for (const key of Object.keys(container)) Reflect.deleteProperty(container, key);
    for (const [key, item] of items as Pair[]) put(container, String(key), item);
  } else {
    const methods = container as Record<"clear" | "push" | "add" | "set", (...args: unknown[]) => void>;
    methods.clear();
    for (const item of items) {
      if (form.endsWith("Map")) methods.set(...(item as Pair));
      else methods[form.endsWith("Set") ? "add" : "push"](item);
    }
  }
}
