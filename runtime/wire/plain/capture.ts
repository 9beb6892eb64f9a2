/** Takes snapshots of the game's data. Generated comparisons find what is unchanged, and the rest is built here. */
import { sameBlob } from "../../store/rows.js";
import type { PlainComposite, PlainNode } from "../layout/layout.js";
import { isObject } from "../values/fit.js";
import { type Guard, SILENT_GUARD } from "../values/guard.js";
import { isContainer, itemsOf } from "./containers.js";
import { scalarTree } from "./scalars.js";
import type { Branch, Composite, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import { MAX_DEPTH, absentOf, branchOf, partCount, partOf, variantBranch } from "./tree.js";
import { variantOf } from "./variants.js";

const CONTAINER_NAMES: Readonly<Record<string, string>> = {
  array: "an array",
  record: "an object",
  map: "a Map",
  set: "a Set",
};

export function defaultTree(shape: PlainShape, node: PlainNode): Tree {
  if ("inner" in node) return absentOf(node);
  if (node.kind !== "named") return scalarTree(node, undefined, SILENT_GUARD, "");
  const type = shape.types[node.index]!;
  if (type.kind === "union") return variantBranch(type.initial, defaultTree(shape, type.variants[type.initial]!));
  if (type.kind === "list") return branchOf(0, () => null);
  return branchOf(partCount(type), (index) => defaultTree(shape, partOf(type, index)));
}

/** One pass over a value. A value that does not fit is reported with its place, and gets its default. */
export class Capture {
  /** The objects that hold the present one, outermost first, and their types and places. */
  private readonly holders: unknown[] = [];
  private readonly entered: { readonly type: PlainComposite; readonly place: string }[] = [];
  /** Objects that lead to a cycle. They are entered once, or a dense graph would have too many paths to walk. */
  private tangled: Set<unknown> | null = null;

  constructor(
    private readonly shape: PlainShape,
    private readonly guard: Guard,
  ) {}

  /** Shares with `known`, which is any tree of the same type, the parts that are equal. */
  tree(node: PlainNode, value: unknown, place: string, known?: Tree): Tree {
    if ("inner" in node) {
      if (value === absentOf(node)) return value;
      return node.inner.kind === "named" && this.isCut(value, place)
        ? absentOf(node)
        : this.tree(node.inner, value, place, known);
    }
    if (node.kind !== "named") return scalarTree(node, value, this.guard, place);
    if (known && this.shape.same?.[node.index]!(value, known)) return known;
    const type = this.shape.types[node.index]!;
    const old = (known ?? undefined) as Branch | undefined;
    const tree = type.kind === "union" ? this.variant(type, value, place, old) : this.enter(type, value, place, old);
    return tree ?? defaultTree(this.shape, node);
  }

  private refuse(place: string, value: unknown, expected: string): undefined {
    this.guard.misfit(place, value, expected);
  }

  private isCut(value: unknown, place: string): boolean {
    const { holders } = this;
    if (!isObject(value)) return false;
    if (holders.includes(value) || this.tangled?.has(value)) {
      if (!this.tangled) this.refuse(place, value, "free of cycles, but it leads back to an object that holds it");
      for (const holder of holders) (this.tangled ??= new Set()).add(holder);
      return true;
    }
    if (holders.length >= MAX_DEPTH) this.refuse(place, value, `at most ${MAX_DEPTH} levels deep`);
    return holders.length >= MAX_DEPTH;
  }

  private variant(type: Composite<"union">, value: unknown, place: string, known?: Branch): Branch | undefined {
    const index = variantOf(this.shape, type, value);
    if (index < 0) return this.refuse(place, value, `one of the variants of ${type.label}`);
    const old = known?.[0] === index ? known[1] : undefined;
    return variantBranch(index, this.tree(type.variants[index]!, value, place, old));
  }

  private enter(
    type: Composite<"object" | "tuple" | "list">,
    value: unknown,
    given: string,
    known?: Branch,
  ): Branch | undefined {
    if (this.isCut(value, given)) return undefined;
    // A type that holds itself has one place at every depth, so that it warns once.
    const place = this.entered.find((outer) => outer.type === type)?.place ?? given;
    this.holders.push(value);
    this.entered.push({ type, place });
    const tree = type.kind === "list" ? this.items(type, value, place, known) : this.members(type, value, place, known);
    this.holders.pop();
    this.entered.pop();
    return tree;
  }

  private members(
    type: Composite<"object" | "tuple">,
    value: unknown,
    place: string,
    known?: Branch,
  ): Branch | undefined {
    if (!isObject(value)) return this.refuse(place, value, type.kind === "tuple" ? "an array" : "an object");
    return branchOf(partCount(type), (index) => {
      const key = type.kind === "object" ? type.members[index]!.name : index;
      const inner = type.kind === "object" ? `${place}.${key}` : `${place}[${key}]`;
      return this.tree(partOf(type, index), (value as Record<string, unknown>)[key], inner, known?.[index]);
    });
  }

  private items(type: Composite<"list">, value: unknown, place: string, known: Branch = []): Branch | undefined {
    if (!isContainer(type, value)) return this.refuse(place, value, CONTAINER_NAMES[type.form] ?? `a ${type.form}`);
    const items = itemsOf(type, value);
    if (items.length > type.maxItems) this.refuse(place, value, `at most ${type.maxItems} items`);
    const length = Math.min(items.length, type.maxItems);
    const shift = known.length - length;
    const inner = `${place}[]`;
    if (type.form === "map" || type.form === "record") {
      return branchOf(length, (index) => this.entry(type, items[index] as unknown[], place, known, index, shift));
    }
    const same = type.item.kind === "named" && shift !== 0 ? this.shape.same?.[type.item.index] : undefined;
    return branchOf(length, (index) => {
      // After one insertion or removal, the later items are where they were as counted from the end.
      const shifted = known[index + shift];
      return shifted && same?.(items[index], shifted)
        ? shifted
        : this.tree(type.item, items[index], inner, known[index]);
    });
  }

  private entry(
    type: Composite<"list">,
    [given, value]: unknown[],
    place: string,
    known: Branch,
    index: number,
    shift: number,
  ): Branch {
    const [keyType, valueType] = entryOf(this.shape, type);
    const key = this.tree(
      keyType,
      type.form === "record" ? recordKey(keyType, given as string) : given,
      `${place}[key]`,
    );
    const old = [known[index], known[index + shift]].find((each) => (each as Branch | undefined)?.[0] === key);
    const tree = this.tree(valueType, value, `${place}[]`, (old as Branch | undefined)?.[1]);
    return old && Object.is((old as Branch)[1], tree) ? (old as Branch) : branchOf(2, (n) => (n === 0 ? key : tree));
  }
}

/** The types of a map's or a record's keys and values. */
export function entryOf({ types }: PlainShape, { item }: Composite<"list">): readonly [PlainNode, PlainNode] {
  return (types[(item as { index: number }).index] as Composite<"tuple">).items as [PlainNode, PlainNode];
}

/** An object's keys are strings, whatever its type says. */
export function recordKey(type: PlainNode, key: string): unknown {
  return type.kind === "string" ? key : Number(key);
}

/** On a client, the snapshot that each field's outermost object was last given. */
export const applied: WeakMap<object, { readonly type: PlainType; readonly snapshot: Snapshot }> =
  /* @__PURE__ */ new WeakMap();

/** Stands for the default of plain data inside a struct that is null or missing. */
export const PLAIN_DEFAULT: unique symbol = /* @__PURE__ */ Symbol("default");

/** Returns `known` itself if nothing has changed. */
export function capturePlain(guard: Guard, place: string, value: unknown, type: PlainType, known?: Snapshot): Snapshot {
  return known && type.sameRoot!(value, known[0]) ? known : captureChange(guard, place, value, type, known);
}

function captureChange(guard: Guard, place: string, value: unknown, type: PlainType, known?: Snapshot): Snapshot {
  if (value === PLAIN_DEFAULT) return type.initial;
  const last = known === type.initial ? applied.get(value as object) : undefined;
  const tree = new Capture(type, guard).tree(
    type.root,
    value,
    place,
    (last?.type === type ? last.snapshot : known)?.[0],
  );
  return known && sameBlob(tree, known[0]) ? known : branchOf(1, () => tree);
}
