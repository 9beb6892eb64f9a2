/** Makes the game's values from snapshots. */
import { pagesOf } from "../../store/paged.js";
import type { PlainComposite, PlainNode, ScalarMeaning } from "../layout/layout.js";
import type { Resolver } from "../values/codecs.js";
import type { Rotation } from "../values/quaternions.js";
import { entryOf } from "./capture.js";
import { fillContainer } from "./containers.js";
import { scalarValue, setRotation } from "./scalars.js";
import { forgetScans } from "./scans.js";
import { holdsReferences } from "./referring.js";
import type { Branch, Composite, ListTree, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import { absentOf, classesOf, isKeyed, partOf } from "./tree.js";

type Members = Record<string | number, unknown>;
export type Filled = Exclude<PlainComposite, { kind: "union" }> | Extract<ScalarMeaning, { kind: "quaternion" }>;

/** A page of a list, or the whole of any other branch, and the value that was made of each of its parts. */
export interface Made {
  /** An update may put an equal branch in its place. */
  tree: Branch;
  readonly values: readonly unknown[];
}

/** A set's member or a map's key that is a reference is left out while it does not resolve. */
function withoutLostKeys(type: Composite<"list">, { tree: parts, values: items }: Made): readonly unknown[] {
  if (type.form === "set") return items.filter((item, index) => item !== null || parts[index] === null);
  if (type.form !== "map") return items;
  return items.filter((pair, index) => (pair as Branch)[0] !== null || (parts[index] as Branch)[0] === null);
}

/** Whether the tree of each item is its value, so that a page can stand for its values too. */
export function holdsValues(type: Filled): boolean {
  if (type.kind !== "list") return false;
  const { item } = type;
  return item.kind === "float" ? !item.range : ["integer", "boolean", "string", "enum", "bigint"].includes(item.kind);
}

/** Builds new values. A subclass can have it write into those that it made before. */
export class Builder {
  constructor(
    private readonly shape: PlainShape,
    private readonly resolver: Resolver,
  ) {}

  /** `last` is the value that stood for this part before. */
  value(node: PlainNode, tree: Tree, last?: unknown): unknown {
    if ("inner" in node) {
      if (tree === absentOf(node)) return tree;
      const value = this.value(node.inner, tree, last);
      return node.inner.kind === "reference" && !node.inner.optional ? (value ?? absentOf(node)) : value;
    }
    if (node.kind === "reference") {
      if (node.optional) return this.referent(tree as number, node.classes);
      return this.resolver.require((tree as number) >>> 0, classesOf(this.shape, node.classes));
    }
    if (node.kind !== "named" && node.kind !== "quaternion") return scalarValue(node, tree, last);
    const type = node.kind === "named" ? this.shape.types[node.index]! : node;
    const parts = tree as Branch;
    if (type.kind === "union") return this.value(type.variants[parts[0] as number]!, parts[1], last);
    return this.make(type, parts, last);
  }

  protected referent(id: number, classes: readonly string[]): object | null {
    return id === 0 ? null : this.resolver.resolve(id >>> 0, classesOf(this.shape, classes));
  }

  protected make(type: Filled, parts: ListTree, _last: unknown): object {
    const pages = pagesOf(parts).map((tree) => ({ tree, values: this.values(type, tree) }));
    return this.fill(type, undefined, pages);
  }

  /** The value of each part. A map's or a record's are pairs. */
  protected values(type: Filled, parts: Branch, olds?: readonly unknown[]): readonly unknown[] {
    if (holdsValues(type)) return parts;
    const values: unknown[] = [];
    if (type.kind === "quaternion") return values;
    const entry = type.kind === "list" && isKeyed(type) ? entryOf(this.shape, type) : null;
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i] as Branch;
      const old = olds?.[i] as unknown[] | undefined;
      if (entry) values.push([this.value(entry[0], part[0]), this.value(entry[1], part[1], old?.[1])]);
      else values.push(this.value(partOf(type, i), part, old));
    }
    return values;
  }

  /** Writes the values into `target`, or into a new object. */
  protected fill(type: Filled, target: object | undefined, pages: readonly Made[]): object {
    if (type.kind === "list") {
      const items = pages.map((page) =>
        holdsReferences(this.shape, type) ? withoutLostKeys(type, page) : page.values,
      );
      return fillContainer(type, target ?? this.instance(type), items);
    }
    const { tree: parts, values } = pages[0]!;
    const object = (target ?? this.blank(type)) as Members;
    if (type.kind === "quaternion") return setRotation(object as unknown as Rotation, parts, type.bits);
    if (type.kind === "tuple") return Object.assign(object, values, { length: values.length });
    for (const [index, { name }] of type.members.entries()) {
      if (values[index] !== undefined || type.class) object[name] = values[index];
      else if (name in object) delete object[name];
    }
    return object;
  }

  private blank(type: Exclude<Filled, { kind: "list" }>): object {
    return type.kind === "tuple" ? [] : (this.instance(type) ?? {});
  }

  /** Undefined if the type names no class, or there is only a layout. */
  private instance(type: Exclude<Filled, { kind: "tuple" }>): object | undefined {
    const made = type.class ? this.shape.classes?.[type.class] : undefined;
    if (!made) return undefined;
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
  forgetScans();
  return type.isExact && type.sameRoot!(present, snapshot[0]) ? present : createPlain(type, snapshot, resolver);
}
