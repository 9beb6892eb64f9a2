import type { PlainComposite, PlainLayout, PlainNode } from "../layout/layout.js";
import { defaultTree } from "./capture.js";
import { constantTree, revive } from "./initial.js";
import { type Composite, type PlainCode, type PlainType, branchOf, innermost } from "./tree.js";
import { rivalMembers } from "./variants.js";

/** Generated code leaves out the list of parts of a struct or a tuple that has none. */
type Spelled = PlainComposite | Omit<Composite<"object">, "members"> | Omit<Composite<"tuple">, "items">;

function withParts(type: Spelled): PlainComposite {
  if (type.kind === "object") return "members" in type ? type : { ...type, members: [] };
  return type.kind !== "tuple" || "items" in type ? type : { ...type, items: [] };
}

function rounds(node: PlainNode): boolean {
  return node.kind === "float" ? node.bits === 32 : ["quantized", "angle", "quaternion"].includes(node.kind);
}

/** Joins the layout of plain data to the code that was generated for it. */
export function plainType(
  layout: Pick<PlainLayout, "root" | "initial"> & { readonly types?: readonly Spelled[] },
  code: PlainCode = {},
): PlainType {
  const { root, initial } = layout;
  const types = layout.types?.map(withParts) ?? [];
  const nodes = types.flatMap((type) => {
    // Its numbers have 32 bits already.
    if (type.kind === "list" && type.form === "Float32Array" && type.item.kind === "float" && !type.item.range)
      return [];
    if (type.kind === "object") return type.members.map(({ value }) => value);
    return type.kind === "list" ? [type.item] : type.kind === "tuple" ? type.items : type.variants;
  });
  const leaves = [root, ...nodes].map(innermost);
  const hasReferences = leaves.some(({ kind }) => kind === "reference");
  const isRounded = leaves.some(rounds);
  const isExact = !hasReferences && !isRounded;
  const shape = { root, types, hasReferences };
  const tree = initial === undefined ? defaultTree(shape, root) : constantTree(shape, root, revive(initial));
  return { ...shape, ...code, initial: branchOf(1, () => tree), rivals: rivalMembers(types), isRounded, isExact };
}
