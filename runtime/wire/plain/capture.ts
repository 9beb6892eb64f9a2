/** Takes snapshots of the game's data. Generated comparisons find what is unchanged, and the rest is built here. */
import { Paged } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import type { PlainComposite, PlainNode } from "../layout/layout.js";
import { isObject } from "../values/fit.js";
import { type Guard, SILENT_GUARD } from "../values/guard.js";
import { limitOf } from "../limits.js";
import { isContainer, itemsOf } from "./containers.js";
import { FollowedItems } from "./followed-items.js";
import { ID_MASK } from "./item-ids.js";
import { join, pack, slice } from "./pages.js";
import { scalarTree } from "./scalars.js";
import { type Scan, findPages, forgetScans, isGap, scanOf } from "./scans.js";
import type { Branch, Composite, ListTree, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import {
  MAX_CLIENT_DEPTH,
  MAX_DEPTH,
  absentOf,
  blankBranch,
  branchOf,
  isKeyed,
  partCount,
  partOf,
  variantBranch,
} from "./tree.js";
import { variantOf } from "./variants.js";

const CONTAINER_NAMES: Readonly<Record<string, string>> = {
  array: "an array",
  record: "an object",
  map: "a Map",
  set: "a Set",
};

/** By container, the last snapshot of each long one that was captured against nothing. */
const longLists: WeakMap<object, { readonly type: PlainComposite; readonly list: ListTree }> =
  /* @__PURE__ */ new WeakMap();

export function defaultTree(shape: PlainShape, node: PlainNode): Tree {
  if ("inner" in node) return node.unset ? defaultTree(shape, node.inner) : absentOf(node);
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
      if (node.unset && (value !== undefined || this.guard.isToServer))
        return this.tree(node.inner, value, place, known);
      if (value === absentOf(node)) return value;
      return node.inner.kind === "named" && this.isCut(value, place)
        ? absentOf(node)
        : this.tree(node.inner, value, place, known);
    }
    if (node.kind !== "named") return scalarTree(node, value, this.guard, place, known);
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
    if (holders.length >= MAX_DEPTH) {
      throw new RangeError(`${place} is more than ${MAX_DEPTH} levels deep. Keep its objects in a list or a map.`);
    }
    const isTooDeep = holders.length >= MAX_CLIENT_DEPTH && this.guard.isToServer === true;
    if (isTooDeep) this.refuse(place, value, `at most ${MAX_CLIENT_DEPTH} levels deep`);
    return isTooDeep;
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
  ): ListTree | undefined {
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
    const parts = blankBranch(partCount(type));
    for (let i = 0; i < parts.length; i++) {
      const key = type.kind === "object" ? type.members[i]!.name : i;
      const inner = type.kind === "object" ? `${place}.${key}` : `${place}[${key}]`;
      parts[i] = this.tree(partOf(type, i), (value as Record<string, unknown>)[key], inner, known?.[i]);
    }
    return parts;
  }

  private items(type: Composite<"list">, value: unknown, place: string, known: ListTree = []): ListTree | undefined {
    if (!isContainer(type, value)) return this.refuse(place, value, CONTAINER_NAMES[type.form] ?? `a ${type.form}`);
    // An argument or a collection's item is in no row, so nothing else remembers what it was.
    const isAlone = known.length === 0 && !type.hasIds && !(this.guard.followsItems && this.shape.types.some(hasIds));
    const last = isAlone ? longLists.get(value as object) : undefined;
    const list = this.list(type, value as object, place, last?.type === type ? last.list : known);
    if (isAlone && list instanceof Paged && this.shape.samePage) longLists.set(value as object, { type, list });
    return list;
  }

  private list(type: Composite<"list">, value: object, place: string, known: ListTree): ListTree {
    if (known instanceof Paged) return this.changedPages(type, value, place, known);
    const items = itemsOf(type, value);
    const list = this.branch(type, items, this.countOf(type, value, items, place), place, known);
    return withNextId(pack([list], type), list);
  }

  private countOf(type: Composite<"list">, value: unknown, items: ArrayLike<unknown>, place: string): number {
    const maxItems = limitOf(type.maxItems, this.guard.isToServer);
    if (items.length > maxItems) this.refuse(place, value, `at most ${maxItems} items`);
    return Math.min(items.length, maxItems);
  }

  /** Keeps the pages that still match. The other items are captured as one short list, against the other pages. */
  private changedPages(type: Composite<"list">, value: object, place: string, known: LongList): ListTree {
    const samePage = this.shape.samePage![this.shape.types.indexOf(type)]!;
    const scan = scanOf(type.form, value, known, samePage);
    const count = this.countOf(type, value, scan.items, place);
    // A run of equal numbers would seem to have moved when it has not.
    const mayMove = count !== known.length || type.form === "set" || ["named", "string"].includes(type.item.kind);
    // Once the ids have wrapped, a new one must be checked against all the others.
    const { pieces, lost } =
      (known.nextId ?? 0) + count > ID_MASK
        ? { pieces: [{ start: 0, end: count }], lost: known.pages }
        : findPages(scan, count, known, samePage, mayMove);
    const items: unknown[] = [];
    for (const piece of pieces) {
      if (isGap(piece)) for (let i = piece.start; i < piece.end; i++) items.push(itemAt(type, scan, i));
    }
    const rest = this.branch(type, items, items.length, place, withNextId(slice(join(lost)), known));
    const pages: Branch[] = [];
    let [at, taken] = [0, 0];
    for (const piece of pieces) {
      const page = isGap(piece) ? slice(rest, taken, (taken += piece.end - piece.start)) : piece;
      // On a client, a page from the server has yet to learn its objects.
      if (type.hasIds) page.objects ??= objectsOf(scan, at, page);
      pages.push(page);
      at += page.length;
    }
    const list = withNextId(pack(pages, type), rest);
    if (!type.hasIds || !sameBlob(list, known)) return list;
    // An equal list is not stored, so the one that stays must learn the objects.
    at = 0;
    for (const page of known.pages) {
      if (lost.includes(page)) page.objects = objectsOf(scan, at, page);
      at += page.length;
    }
    return known;
  }

  private branch(
    type: Composite<"list">,
    items: ArrayLike<unknown>,
    count: number,
    place: string,
    known: Branch,
  ): Branch {
    const parts = blankBranch(count);
    const inner = `${place}[]`;
    if (isKeyed(type)) return this.entries(type, items as unknown[][], parts, place, known);
    const objects = type.hasIds && parts.map((_, index) => items[index]);
    if (objects && this.guard.followsItems) {
      const followed = new FollowedItems(this.shape, type, objects, known);
      for (let i = 0; i < parts.length; i++) parts[i] = this.tree(type.item, objects[i], inner, followed.knownAt(i));
      return followed.finish(parts);
    }
    const shift = known.length - parts.length;
    const same = type.item.kind === "named" && shift !== 0 ? this.shape.same?.[type.item.index] : undefined;
    for (let i = 0; i < parts.length; i++) {
      // After one insertion or removal, the later items are where they were as counted from the end.
      const shifted = same && i + shift >= 0 ? known[i + shift] : undefined;
      parts[i] = shifted && same!(items[i], shifted) ? shifted : this.tree(type.item, items[i], inner, known[i]);
    }
    if (!objects) return parts;
    // An equal list is not stored, so the one that stays must learn the objects.
    return Object.assign(known.objects && !known.ids && sameBlob(parts, known) ? known : parts, { objects });
  }

  private entries(type: Composite<"list">, pairs: unknown[][], parts: Tree[], place: string, known: Branch): Branch {
    const [keyType, valueType] = entryOf(this.shape, type);
    const olds = known as readonly Branch[];
    let byKey: Map<Tree, Branch> | undefined;
    for (let i = 0; i < parts.length; i++) {
      const [given, value] = pairs[i]!;
      const key = this.tree(
        keyType,
        type.form === "record" ? recordKey(keyType, given as string) : given,
        `${place}[key]`,
      );
      const isInPlace = i < olds.length && olds[i]![0] === key;
      const old = isInPlace ? olds[i] : (byKey ??= new Map(olds.map((each) => [each[0], each]))).get(key);
      const tree = this.tree(valueType, value, `${place}[]`, old?.[1]);
      parts[i] = old && Object.is(old[1], tree) ? old : branchOf(2, (n) => (n === 0 ? key : tree));
    }
    return parts;
  }
}

type LongList = Exclude<ListTree, Branch>;

function hasIds(type: PlainComposite): boolean {
  return type.kind === "list" && type.hasIds === true;
}

function withNextId<T extends ListTree>(list: T, { nextId }: ListTree): T {
  if (nextId !== undefined) list.nextId = nextId;
  return list;
}

/** A map's or a record's item is a pair. */
function itemAt({ form }: Composite<"list">, { items, values }: Scan, index: number): unknown {
  const item = items[index];
  if (form === "record") return [item, (values as Record<string, unknown>)[item as string]];
  return form === "map" ? [item, (values as unknown[])[index]] : item;
}

function objectsOf({ items }: Scan, start: number, page: Branch): unknown[] {
  return page.map((_, index) => items[start + index]);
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
  forgetScans();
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
