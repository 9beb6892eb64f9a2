/** Entity references inside plain data. */
import { sameBlob } from "../../store/rows.js";
import type { PlainNode } from "../layout/layout.js";
import type { PlainReferences } from "../values/codecs.js";
import { flatten, pack } from "./pages.js";
import { holdsReferences } from "./referring.js";
import type { Branch, ListTree, PlainShape, PlainType, Tree } from "./tree.js";
import { absentOf, blankBranch, partOf, plainAt, variantBranch } from "./tree.js";

type Resolves = (id: number, classes: readonly string[]) => boolean;

/** The tree that a client's value gives, once the references that do not resolve have read null or been left out. */
export function withoutUnresolved(shape: PlainShape, node: PlainNode, tree: Tree, resolves: Resolves): Tree {
  if ("inner" in node) {
    if (tree === absentOf(node)) return tree;
    const inner = withoutUnresolved(shape, node.inner, tree, resolves);
    return node.inner.kind === "reference" && !node.inner.optional && inner === 0 ? absentOf(node) : inner;
  }
  if (node.kind === "reference") return tree !== 0 && resolves(tree as number, node.classes) ? tree : 0;
  if (node.kind !== "named") return tree;
  const type = shape.types[node.index]!;
  if (!holdsReferences(shape, type)) return tree;
  const parts = flatten(tree as ListTree);
  if (type.kind === "union") {
    const variant = parts[0] as number;
    return variantBranch(variant, withoutUnresolved(shape, type.variants[variant]!, parts[1], resolves));
  }
  const kept: Tree[] & Branch = blankBranch(parts.length);
  for (let i = 0; i < parts.length; i++) kept[i] = withoutUnresolved(shape, partOf(type, i), parts[i], resolves);
  if (parts.ids) kept.ids = parts.ids;
  if (parts.objects) kept.objects = parts.objects;
  if (type.kind !== "list") return kept;
  if (type.form === "set" && type.item.kind === "reference") return pack([kept.filter((id) => id !== 0)]);
  const entry = type.form === "map" && type.item.kind === "named" ? shape.types[type.item.index] : undefined;
  const hasEntityKeys = entry?.kind === "tuple" && entry.items[0]!.kind === "reference";
  return pack([hasEntityKeys ? kept.filter((pair) => (pair as Branch)[0] !== 0) : kept]);
}

export function plainReferences(type: PlainType, word: number): PlainReferences {
  const references: PlainReferences = {
    word,
    without: ([tree], isHidden) => [withoutUnresolved(type, type.root, tree, (id) => !isHidden(id))],
    ids(rows, row) {
      const ids: number[] = [];
      withoutUnresolved(type, type.root, plainAt(rows, row + word)[0], (id) => ids.push(id) > 0);
      return ids;
    },
    excuse(rows, predicted, confirmed, isKnown) {
      const seen = (row: number): Tree => withoutUnresolved(type, type.root, plainAt(rows, row + word)[0], isKnown);
      // A predicted spawn has a provisional id, which is negative as a word.
      if (references.ids(rows, predicted).some((id) => id < 0) || sameBlob(seen(predicted), seen(confirmed))) {
        rows.blobs.set(predicted + word, plainAt(rows, confirmed + word));
      }
    },
  };
  return references;
}
