/** The defaults of plain data. They need no classes, so a decoder that has only the layout finds the same ones. */
import type { PlainNode } from "../layout/layout.js";
import { isObject } from "../values/fit.js";
import { SILENT_GUARD } from "../values/guard.js";
import { defaultTree, entryOf, recordKey } from "./capture.js";
import { isContainer, itemsOf } from "./containers.js";
import { pack } from "./pages.js";
import { scalarTree } from "./scalars.js";
import { type PlainShape, type Tree, absentOf, branchOf, partCount, partOf, variantBranch } from "./tree.js";
import { variantOf } from "./variants.js";

/** What JSON cannot hold. An instance of a class has the index of its type, beside its members. */
interface Made {
  readonly $new?: string | number;
  readonly of?: unknown;
}

/** A description may come from another server, so it can name no other constructor. */
const CONTAINER = /^(Set|Map|\w+\d\w*Array)$/;

/** The value that an initializer's JSON stands for. Instances of classes stay as they are. */
export function revive(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(revive);
  if (!isObject(json)) return json;
  const value = Object.fromEntries(Object.entries(json as object).map(([key, member]) => [key, revive(member)]));
  const { $new: name, of } = value as Made;
  if (name === "undefined") return undefined;
  if (name === "BigInt" || name === "Number") return globalThis[name](of as string);
  if (!CONTAINER.test(name as string) || !Array.isArray(of)) return value;
  return new (Reflect.get(globalThis, name!) as new (items: unknown[]) => unknown)(of);
}

/** The tree of a constant initializer. A part that does not fit has its type's default. */
export function constantTree(shape: PlainShape, node: PlainNode, value: unknown): Tree {
  if ("inner" in node) return value === absentOf(node) ? value : constantTree(shape, node.inner, value);
  if (node.kind !== "named") return scalarTree(node, value, SILENT_GUARD, "");
  const type = shape.types[node.index]!;
  if (type.kind === "union") {
    const made = (value as Made | undefined)?.$new;
    const index =
      typeof made === "number"
        ? type.variants.findIndex((variant) => variant.kind === "named" && variant.index === made)
        : variantOf(shape, type, value);
    return index < 0
      ? defaultTree(shape, node)
      : variantBranch(index, constantTree(shape, type.variants[index]!, value));
  }
  if (!(type.kind === "list" ? isContainer(type, value) : isObject(value))) return defaultTree(shape, node);
  if (type.kind !== "list") {
    const keyOf = (index: number): string | number => (type.kind === "object" ? type.members[index]!.name : index);
    const members = value as Record<string | number, unknown>;
    return branchOf(partCount(type), (index) => constantTree(shape, partOf(type, index), members[keyOf(index)]));
  }
  const items = itemsOf(type, value);
  const list = branchOf(Math.min(items.length, type.maxItems), (index) => {
    if (type.form !== "record") return constantTree(shape, type.item, items[index]);
    const [key, item] = items[index] as [string, unknown];
    return constantTree(shape, type.item, [recordKey(entryOf(shape, type)[0], key), item]);
  });
  if (!type.hasIds) return pack([list]);
  // All entities share a default, so its items are the objects of none.
  Object.assign(list, { ids: list.map((_, index) => index), objects: [] });
  return Object.assign(pack([list]), { nextId: list.length });
}
