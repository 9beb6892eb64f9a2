/** Entity references inside plain data. */
import { Paged } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import type { PlainNode } from "../layout/layout.js";
import type { PlainReferences } from "../values/codecs.js";
import { pack } from "./pages.js";
import { holdsReferences } from "./referring.js";
import type { Branch, Composite, PlainShape, PlainType, Tree } from "./tree.js";
import { absentOf, blankBranch, partOf, plainAt, variantBranch } from "./tree.js";

type Holder = Composite<"object" | "tuple" | "list">;
type Resolves = (id: number, classes: readonly string[]) => boolean;

/** A longer list is treated as a page, so that the rows of a grid are not all copied for a write to one. */
const MAX_SHORT_ITEMS = 16;
/** How many masked versions a page keeps. */
const MAX_MASKS = 16;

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
  if (type.kind === "union") {
    const [variant, inner] = tree as [number, Tree];
    return variantBranch(variant, withoutUnresolved(shape, type.variants[variant]!, inner, resolves));
  }
  if (!(tree instanceof Paged)) {
    const isLong = type.kind === "list" && (tree as Branch).length > MAX_SHORT_ITEMS;
    const kept = (isLong ? pageWithout : partsWithout)(shape, type, tree as Branch, resolves);
    return type.kind === "list" ? pack([kept]) : kept;
  }
  return pack((tree as Paged<Branch>).pages.map((page) => pageWithout(shape, type, page, resolves)));
}

function partsWithout(shape: PlainShape, type: Holder, parts: Branch, resolves: Resolves): Branch {
  const kept: Tree[] & Branch = blankBranch(parts.length);
  for (let i = 0; i < parts.length; i++) kept[i] = withoutUnresolved(shape, partOf(type, i), parts[i], resolves);
  if (parts.ids) kept.ids = parts.ids;
  if (parts.objects) kept.objects = parts.objects;
  if (type.kind !== "list") return kept;
  if (type.form === "set" && type.item.kind === "reference") return kept.filter((id) => id !== 0);
  const entry = type.form === "map" && type.item.kind === "named" ? shape.types[type.item.index] : undefined;
  const hasEntityKeys = entry?.kind === "tuple" && entry.items[0]!.kind === "reference";
  return hasEntityKeys ? kept.filter((pair) => (pair as Branch)[0] !== 0) : kept;
}

/** The distinct references of a page, and what the page has given. */
interface PageReferences {
  readonly ids: readonly number[];
  readonly classes: readonly (readonly string[])[];
  /** With every reference resolved. */
  readonly whole: Branch;
  /** By the places of those that are left out, which differ between players. */
  masked?: Map<string, Branch>;
}

const referencesByPage: WeakMap<Branch, PageReferences> = /* @__PURE__ */ new WeakMap();

export function referencesIn(shape: PlainShape, type: Holder, page: Branch): PageReferences {
  let found = referencesByPage.get(page);
  if (!found) {
    const ids: number[] = [];
    const classes: (readonly string[])[] = [];
    const idsByClasses = new Map<readonly string[], Set<number>>();
    const whole = partsWithout(shape, type, page, (id, names) => {
      const met = idsByClasses.get(names) ?? idsByClasses.set(names, new Set()).get(names)!;
      if (met.size < met.add(id).size) classes[ids.push(id) - 1] = names;
      return true;
    });
    referencesByPage.set(page, (found = { ids, classes, whole: sameBlob(whole, page) ? page : whole }));
  }
  return found;
}

/** The same page for as long as the same references resolve, so that versions share their pages here too. */
function pageWithout(shape: PlainShape, type: Holder, page: Branch, resolves: Resolves): Branch {
  const found = referencesIn(shape, type, page);
  const { ids, classes } = found;
  let places = "";
  for (let i = 0; i < ids.length; i++) if (!resolves(ids[i]!, classes[i]!)) places += `${i} `;
  let result = places ? found.masked?.get(places) : found.whole;
  if (!result) {
    if (!found.masked || found.masked.size >= MAX_MASKS) found.masked = new Map();
    found.masked.set(places, (result = partsWithout(shape, type, page, resolves)));
  }
  // A page learns its objects anew at a capture.
  if (page.objects) result.objects = page.objects;
  return result;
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
