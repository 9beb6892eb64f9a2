/** Makes the game's values from snapshots. */
import type { PlainComposite, PlainNode, ScalarMeaning } from "../layout/layout.js";
import type { AnyClass, Resolver } from "../values/codecs.js";
import type { Rotation } from "../values/quaternions.js";
import { entryOf } from "./capture.js";
import { fillContainer } from "./containers.js";
import { scalarValue, setRotation } from "./scalars.js";
import type { Branch, Composite, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import { absentOf, isKeyed } from "./tree.js";

type Members = Record<string | number, unknown>;
export type Filled = Exclude<PlainComposite, { kind: "union" }> | Extract<ScalarMeaning, { kind: "quaternion" }>;

export function classesOf({ classes }: PlainShape, names: readonly string[]): AnyClass[] {
  return classes ? names.map((name) => classes[name]!) : [];
}

/** Builds new values. A subclass can have it write into those that are `present`. */
export class Builder {
  constructor(
    protected readonly shape: PlainShape,
    private readonly resolver: Resolver,
  ) {}

  value(node: PlainNode, tree: Tree, present?: unknown): unknown {
    if ("inner" in node) {
      if (tree === absentOf(node)) return tree;
      const value = this.value(node.inner, tree, present);
      return node.inner.kind === "reference" && !node.inner.optional ? (value ?? absentOf(node)) : value;
    }
    if (node.kind === "reference") {
      const [id, classes] = [(tree as number) >>> 0, classesOf(this.shape, node.classes)];
      if (!node.optional) return this.resolver.require(id, classes);
      return id === 0 ? null : this.resolver.resolve(id, classes);
    }
    if (node.kind !== "named" && node.kind !== "quaternion") return scalarValue(node, tree, present);
    const type = node.kind === "named" ? this.shape.types[node.index]! : node;
    const parts = tree as Branch;
    if (type.kind === "union") return this.value(type.variants[parts[0] as number]!, parts[1], present);
    return this.fill(type, undefined, parts, present);
  }

  /** Writes into `target`, or into a new object. The parts of `present` may be kept, whether or not it is the target. */
  protected fill(type: Filled, target: object | undefined, parts: Branch, present: unknown): object {
    if (type.kind === "list") return fillContainer(type, target, this.items(type, parts, present));
    const object = (target ?? this.blank(type)) as Members;
    if (type.kind === "quaternion") return setRotation(object as unknown as Rotation, parts, type.bits);
    const old = present as Members | null | undefined;
    if (type.kind === "tuple") {
      type.items.forEach((item, index) => (object[index] = this.value(item, parts[index], old?.[index])));
      return object;
    }
    for (const [index, { name, value: node }] of type.members.entries()) {
      const value = this.value(node, parts[index], old?.[name]);
      if (value !== undefined || type.class !== null) object[name] = value;
      else if (name in object) delete object[name];
    }
    return object;
  }

  /** For each item of a list, what stands for it in `present`. */
  protected presentItems(_type: Composite<"list">, _items: Branch, _present: unknown): readonly unknown[] {
    return [];
  }

  private items(type: Composite<"list">, parts: Branch, present: unknown): unknown[] {
    const old = this.presentItems(type, parts, present);
    // A set's member or a map's key that is a reference is left out while it does not resolve.
    if (!isKeyed(type)) {
      const items = parts.map((part, index) => this.value(type.item, part, old[index]));
      return type.form === "set" ? items.filter((item, index) => item !== null || parts[index] === null) : items;
    }
    const [keyType, valueType] = entryOf(this.shape, type);
    return (parts as readonly Branch[]).flatMap(([keyTree, tree], index) => {
      const key = this.value(keyType, keyTree);
      if (key === null && keyTree !== null) return [];
      return [[key, this.value(valueType, tree, (old[index] as unknown[] | undefined)?.[1])]];
    });
  }

  private blank(type: Exclude<Filled, { kind: "list" }>): object {
    if (type.kind === "tuple") return [];
    const made = type.class ? this.shape.classes?.[type.class] : undefined;
    if (!made) return {};
    return "bare" in type && type.bare
      ? (Object.create(made.prototype as object) as object)
      : new (made as new () => object)();
  }
}

export function createPlain(type: PlainType, snapshot: Snapshot, resolver: Resolver): unknown {
  return new Builder(type, resolver).value(type.root, snapshot[0]);
}

/** For an input, which game code may keep: `present` if it is right, and otherwise a new value. */
export function replacePlain(type: PlainType, snapshot: Snapshot, resolver: Resolver, present: unknown): unknown {
  return type.isExact && type.sameRoot!(present, snapshot[0]) ? present : createPlain(type, snapshot, resolver);
}
