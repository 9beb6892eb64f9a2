/** What a place has if it is sent nothing: what an initializer puts there, or else its type's zero. */
import { scalarTree } from "../wire/plain/scalars.js";
import { type Tree, absentOf } from "../wire/plain/tree.js";
import type { AnyClass } from "../wire/values/codecs.js";
import { SILENT_GUARD } from "../wire/values/guard.js";
import type { Fresh, Type } from "./types.js";

const INSTANCES: WeakMap<AnyClass, object | undefined> = /* @__PURE__ */ new WeakMap();

function instanceOf(made: AnyClass): object | undefined {
  try {
    if (!INSTANCES.has(made)) INSTANCES.set(made, undefined).set(made, new (made as new () => object)());
  } catch {
    // The client tells of that error when it makes one for the game.
  }
  return INSTANCES.get(made);
}

function treeOf(type: Type, value: unknown): Tree {
  const parts = value as Record<string | number, unknown> | undefined;
  if (type.treeOf && value !== undefined) return type.treeOf(value);
  if (type.kind === "object") return type.members.map((member) => treeOf(member.type, parts?.[member.name]));
  if (value === undefined || type.kind === "list") return type.blank!();
  if (type.kind === "tuple") return type.items.map((item, index) => treeOf(item, parts![index]));
  if ("inner" in type) return value === absentOf(type) ? value : treeOf(type.inner, value);
  return scalarTree(type as Parameters<typeof scalarTree>[0], value, SILENT_GUARD, "");
}

/**
 * Gives a type the values of a new object of its class, since a description has just the constant initializers. That is
 * made once, and only when a default is needed.
 */
export function withClass<T extends Type>(type: T, made: AnyClass | undefined): T {
  let tree: Tree;
  return made
    ? Object.assign(type, { fresh: () => (tree ??= instanceOf(made) && treeOf(type, instanceOf(made))) })
    : type;
}

export function freshPart(holder: Fresh | undefined, index: number): Fresh | undefined {
  return holder && (() => (holder() as Tree[] | undefined)?.[index]);
}

/** An initializer tells nothing of a variant that it does not make. */
export function freshVariant(union: Fresh | undefined, index: number): Fresh | undefined {
  const [made, value] = [freshPart(union, 0), freshPart(union, 1)];
  return made && (() => (made() === index ? value!() : undefined));
}

/** An initializer that makes null or `undefined` tells nothing of the parts of a value, so the second is asked. */
export function either(first: Fresh | undefined, second: Fresh | undefined): Fresh | undefined {
  return first || second ? () => first?.() ?? second?.() ?? undefined : undefined;
}

/** `fresh` comes from the initializer of a holder, and `constant` from that of a struct's member. */
export function defaultOf(type: Type, fresh?: Fresh, constant?: Fresh): Tree {
  for (const source of [fresh, type.fresh, constant]) {
    const tree = source?.();
    if (tree !== undefined) return tree;
  }
  if (type.kind !== "object") return type.blank!();
  return type.members.map((member) => defaultOf(member.type, undefined, member.constant));
}
