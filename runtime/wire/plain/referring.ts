/** Tells which types of plain data hold an entity reference. The others look the same to every player. */
import type { PlainComposite, PlainNode } from "../layout/layout.js";
import { type PlainShape, innermost } from "./tree.js";

const referring: WeakMap<PlainShape["types"], ReadonlySet<PlainComposite>> = /* @__PURE__ */ new WeakMap();

export function nodesIn(type: PlainComposite): readonly PlainNode[] {
  if (type.kind === "object") return type.members.map(({ value }) => value);
  return type.kind === "list" ? [type.item] : type.kind === "tuple" ? type.items : type.variants;
}

function findReferring(types: PlainShape["types"]): Set<PlainComposite> {
  const found = new Set<PlainComposite>();
  const refers = (node: PlainNode): boolean =>
    node.kind === "reference" || (node.kind === "named" && found.has(types[node.index]!));
  for (let size = -1; size < found.size;) {
    size = found.size;
    for (const type of types) if (nodesIn(type).map(innermost).some(refers)) found.add(type);
  }
  return found;
}

/** At any depth. */
export function holdsReferences({ hasReferences, types }: PlainShape, type: PlainComposite): boolean {
  return hasReferences && (referring.get(types) ?? referring.set(types, findReferring(types)).get(types)!).has(type);
}
