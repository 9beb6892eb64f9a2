/** What updates have put into the objects of plain data, and whether game code has left it so. */
import { type Bytes, sameBytes } from "../values/byte-arrays.js";
import type { Rotation } from "../values/quaternions.js";
import { itemsOf } from "./containers.js";
import { type Filled, type Made, holdsValues } from "./create.js";
import { setRotation } from "./scalars.js";
import { type Composite, type ListTree, type PlainType, isKeyed } from "./tree.js";

export interface Contents {
  readonly type: Filled;
  readonly tree: ListTree;
  readonly pages: readonly Made[];
  /** For a list with ids, the pages as the server last gave them. */
  readonly served: readonly Made[] | undefined;
}

/** apply.ts writes these three. */
export const contentsOf: WeakMap<object, Contents> = /* @__PURE__ */ new WeakMap();
export const bytesOf: WeakMap<Uint8Array, Bytes> = /* @__PURE__ */ new WeakMap();
/** The entities in values. Unlike the other objects there, they have no contents to check. */
export const referents: WeakSet<object> = /* @__PURE__ */ new WeakSet();

function hasItems(type: Composite<"list">, container: object, pages: readonly Made[]): boolean {
  const items = itemsOf(type, container);
  let at = 0;
  for (const { values } of pages) {
    for (let i = 0; i < values.length; i++) {
      const [item, value] = [items[at++], values[i]] as [unknown[] | undefined, unknown[]];
      if (!isKeyed(type)) {
        if (!Object.is(item, value)) return false;
      } else if (item?.[0] !== (type.form === "record" ? String(value[0]) : value[0])) return false;
      else if (!Object.is(item![1], value[1])) return false;
    }
  }
  return at === items.length;
}

function hasValues(plain: PlainType, object: object, { type, tree, pages }: Contents): boolean {
  if (type.kind === "list") return hasItems(type, object, pages);
  const { values } = pages[0]!;
  const parts = object as Record<string | number, unknown>;
  if (type.kind === "tuple")
    return parts.length === values.length && values.every((each, i) => Object.is(parts[i], each));
  if (type.kind === "quaternion")
    return Object.entries(setRotation({} as Rotation, tree, type.bits)).every(([name, each]) => parts[name] === each);
  return (
    type.members.every(({ name }, i) => Object.is(parts[name], values[i])) &&
    !plain.rivals!.get(type)?.some((name) => name in object)
  );
}

/** Whether the objects among these values are as they were made. */
export function holdAsMade(plain: PlainType, type: Filled, { values }: Made): boolean {
  if (holdsValues(type)) return true;
  const hasPairs = type.kind === "list" && isKeyed(type);
  for (let i = 0; i < values.length; i++) {
    if (!isAsMade(plain, hasPairs ? (values[i] as unknown[])[1] : values[i])) return false;
  }
  return true;
}

/** Whether game code has left a value as the last update did, at any depth. False if that is hard to tell. */
export function isAsMade(plain: PlainType, value: unknown): boolean {
  if (typeof value !== "object" || !value) return true;
  const contents = contentsOf.get(value);
  if (contents) {
    return hasValues(plain, value, contents) && contents.pages.every((page) => holdAsMade(plain, contents.type, page));
  }
  const bytes = bytesOf.get(value as Uint8Array);
  return bytes ? sameBytes(value, bytes) : referents.has(value);
}
