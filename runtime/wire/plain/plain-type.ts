import type { PlainLayout, PlainNode } from "../layout/layout.js";
import { SILENT_GUARD } from "../values/guard.js";
import { Capture, defaultTree } from "./capture.js";
import { type PlainCode, type PlainType, branchOf } from "./tree.js";

function innermost(node: PlainNode): PlainNode {
  return "inner" in node ? innermost(node.inner) : node;
}

function isRounded(node: PlainNode): boolean {
  return node.kind === "float" ? node.bits === 32 : ["quantized", "angle", "quaternion"].includes(node.kind);
}

/** Joins the layout of plain data to the code that was generated for it. */
export function plainType({ root, types, initial }: Omit<PlainLayout, "kind">, code: PlainCode = {}): PlainType {
  const nodes = types.flatMap((type) => {
    if (type.kind === "object") return type.members.map(({ value }) => value);
    return type.kind === "list" ? [type.item] : type.kind === "tuple" ? type.items : type.variants;
  });
  // Without the classes, so that a decoder that has only the layout finds the same default.
  const shape = { root, types };
  const tree =
    initial === undefined ? defaultTree(shape, root) : new Capture(shape, SILENT_GUARD).tree(root, initial, "");
  const leaves = [root, ...nodes].map(innermost);
  const hasReferences = leaves.some(({ kind }) => kind === "reference");
  const isExact = !hasReferences && !leaves.some(isRounded);
  return { ...shape, ...code, initial: branchOf(1, () => tree), hasReferences, isExact };
}
