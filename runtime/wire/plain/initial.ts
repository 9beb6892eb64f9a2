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

/** The tree of a constant initializer, which is JSON. A part that does not fit has its type's default. */
export function constantTree(shape: PlainShape, node: PlainNode, value: unknown): Tree {
  if ("inner" in node) return value === absentOf(node) ? value : constantTree(shape, node.inner, value);
  if (node.kind !== "named") return scalarTree(node, value, SILENT_GUARD, "");
  const type = shape.types[node.index]!;
  if (type.kind === "union") {
    const index = variantOf(shape, type, value);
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
