import type { PlainComposite, PlainLayout, PlainNode } from "../layout/layout.js";
import { defaultTree } from "./capture.js";
import { constantTree, revive } from "./initial.js";
import { nodesIn } from "./referring.js";
import { type Composite, type PlainCode, type PlainType, branchOf, innermost } from "./tree.js";
import { rivalMembers } from "./variants.js";

/** Generated code leaves out the list of parts of a struct or a tuple that has none. */
type Spelled = PlainComposite | Omit<Composite<"object">, "members"> | Omit<Composite<"tuple">, "items">;

function withParts(type: Spelled): PlainComposite {
  if (type.kind === "object") return "members" in type ? type : { ...type, members: [] };
  return type.kind !== "tuple" || "items" in type ? type : { ...type, items: [] };
}

function leavesIn(root: PlainNode, types: readonly PlainComposite[]): PlainNode[] {
  return [root, ...types.flatMap(nodesIn)].map(innermost);
}

/** The numbers of a `Float32Array` have 32 bits already. */
function mayRound(type: PlainComposite): boolean {
  return !(type.kind === "list" && type.form === "Float32Array" && type.item.kind === "float" && !type.item.range);
}

function rounds(node: PlainNode): boolean {
  return node.kind === "float" ? node.bits === 32 : ["quantized", "angle", "quaternion"].includes(node.kind);
}

/** All that reading and writing need. It has no classes, so what is made from it comes as plain objects. */
export function bareType({ root, types, initial }: Pick<PlainLayout, "root" | "types" | "initial">): PlainType {
  const hasReferences = leavesIn(root, types).some(({ kind }) => kind === "reference");
  const shape = { root, types, hasReferences };
  const tree = initial === undefined ? defaultTree(shape, root) : constantTree(shape, root, revive(initial));
  return { ...shape, initial: branchOf(1, () => tree) };
}

/** Joins the layout of plain data to the code that was generated for it. */
export function plainType(
  layout: Pick<PlainLayout, "root" | "initial"> & { readonly types?: readonly Spelled[] },
  code: PlainCode = {},
): PlainType {
  const types = layout.types?.map(withParts) ?? [];
  const bare = bareType({ ...layout, types });
  const isRounded = leavesIn(layout.root, types.filter(mayRound)).some(rounds);
  return { ...bare, ...code, rivals: rivalMembers(types), isRounded, isExact: !bare.hasReferences && !isRounded };
}
