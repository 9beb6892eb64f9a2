/**
 * Updates a client's plain data in place. It goes by what it last put into each object, and not by what is there now: an
 * initializer may be a shared constant, and predicted code may have moved, copied or dropped any object.
 */
import { Paged, pagesOf } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import type { PlainNode } from "../layout/layout.js";
import { type Bytes, fillBytes, replaceBytes } from "../values/byte-arrays.js";
import type { Resolver } from "../values/codecs.js";
import { align } from "./align.js";
import { applied } from "./capture.js";
import { patchContainer } from "./containers.js";
import { type Contents, bytesOf, contentsOf, holdAsMade, isAsMade, referents } from "./contents.js";
import { Builder, type Filled, type Made, holdsValues } from "./create.js";
import { collectionItems } from "../values/collection-items.js";
import { join } from "./pages.js";
import { referencesIn, withoutUnresolved } from "./references.js";
import { holdsReferences } from "./referring.js";
import { forgetScans } from "./scans.js";
import {
  type Branch,
  type Composite,
  type ListTree,
  type PlainType,
  type Snapshot,
  type Tree,
  classesOf,
  isKeyed,
} from "./tree.js";

/** A value, and what it was made from. */
export interface Given {
  readonly value: unknown;
  readonly snapshot: Snapshot;
  /** The snapshot's tree without the references that did not resolve, and the entities of the others. */
  readonly tree: Tree;
  readonly entities: ReadonlyMap<number, unknown> | undefined;
}

/** By holder and key, what each field was last given. */
const lastOf: WeakMap<object, Map<string | number, Given>> = /* @__PURE__ */ new WeakMap();

/** By page of a long list that holds references, what each of those resolved to when its values were made. */
const referentsOf: WeakMap<Made, readonly unknown[]> = /* @__PURE__ */ new WeakMap();

function isInterface(type: Filled): boolean {
  return type.kind === "object" && !type.class;
}

function valuesOf({ values }: Made): readonly unknown[] {
  return values;
}

/** The pages that are not kept. Most that are have kept their places. */
function without(pages: readonly Made[], kept: readonly (Made | undefined)[]): readonly Made[] {
  const moved = new Set(kept.filter((page, n) => page !== pages[n]));
  return pages.filter((page, n) => page !== kept[n] && !moved.has(page));
}

class Update extends Builder {
  /** The objects that the server has said are the same item as before, whatever variant they are now. */
  private readonly followed: Set<unknown> = new Set();

  constructor(
    private readonly type: PlainType,
    resolver: Resolver,
    /** Whether the value is as the last update left it, so that a part which is right need not be entered. */
    private readonly isUntouched: boolean,
    private readonly isInPlace: boolean,
  ) {
    super(type, resolver);
  }

  override value(node: PlainNode, tree: Tree, last?: unknown): unknown {
    if (node.kind === "bytes") {
      const old = last instanceof Uint8Array ? last : undefined;
      const array = this.isInPlace ? fillBytes(tree as Bytes, old) : replaceBytes(tree as Bytes, old);
      bytesOf.set(array, tree as Bytes);
      return array;
    }
    const value = super.value(node, tree, last);
    if (node.kind === "reference" && value) referents.add(value);
    return value;
  }

  protected override make(type: Filled, parts: ListTree, last: unknown): object {
    const old = contentsOf.get(last as object);
    const same = old?.type === type ? old : undefined;
    if (same && this.isUntouched && sameBlob(same.tree, parts)) return last as object;
    const isKept = same ?? (old && this.followed.has(last) && isInterface(type) && isInterface(old.type));
    const target = isKept && this.isInPlace && !Object.isFrozen(last) ? (last as Record<string, unknown>) : undefined;
    for (const name of (target && this.type.rivals!.get(type)) ?? []) delete target![name];

    const pages =
      type.kind === "list"
        ? this.pagesFor(type, parts, same)
        : [{ tree: parts as Branch, values: this.values(type, parts as Branch, same?.pages[0]!.values) }];
    const isPatched =
      type.kind === "list" &&
      pages.length > 1 &&
      this.isUntouched &&
      !!target &&
      patchContainer(type, target, same!.pages.map(valuesOf), pages.map(valuesOf));
    const object = isPatched ? target : this.fill(type, target, pages);
    const served = pages.every(({ tree }) => tree.ids) ? pages : same?.served;
    contentsOf.set(object, { type, tree: parts, pages, served });
    return object;
  }

  /** The pages that need no work keep their values. The items of the others are made as one short list. */
  private pagesFor(type: Composite<"list">, list: ListTree, last: Contents | undefined): Made[] {
    const trees = pagesOf(list);
    if (holdsValues(type)) return trees.map((tree) => ({ tree, values: tree }));
    const kept = last && list instanceof Paged ? this.keptPages(type, trees, last) : [];
    const rest = join(trees.filter((_, n) => !kept[n]));
    const others = (pages: readonly Made[]): readonly Made[] => without(pages, kept);
    const olds = last && this.oldItems(type, rest, others(last.pages), last.served && others(last.served));
    const values = this.values(type, rest, olds);
    if (trees.length === 1) return [{ tree: rest, values }];
    let taken = 0;
    return trees.map((tree, n) => kept[n] ?? this.page(type, tree, values.slice(taken, (taken += tree.length))));
  }

  private page(type: Composite<"list">, tree: Branch, values: readonly unknown[]): Made {
    const made = { tree, values };
    if (!holdsReferences(this.type, type)) return made;
    const { ids, classes } = referencesIn(this.type, type, tree);
    const found = ids.map((id, i) => this.referent(id, classes[i]!));
    referentsOf.set(made, found);
    return made;
  }

  private resolvesAsMade(type: Composite<"list">, made: Made): boolean {
    if (!holdsReferences(this.type, type)) return true;
    const { ids, classes } = referencesIn(this.type, type, made.tree);
    return !!referentsOf.get(made)?.every((entity, i) => entity === this.referent(ids[i]!, classes[i]!));
  }

  /** For each page of a long list, what the last update made of it, if that is still right. */
  private keptPages(type: Composite<"list">, trees: readonly Branch[], last: Contents): (Made | undefined)[] {
    // Objects that have ids are followed only from one state to another.
    const followsServer = last.served === last.pages && trees.every(({ ids }) => ids);
    if (type.hasIds && !followsServer) return [];
    const isAlike = trees.length === last.pages.length;
    // States against one base each bring their own copy of a page that has changed since.
    if (isAlike) last.pages.forEach((made, n) => sameBlob(made.tree, trees[n]) && (made.tree = trees[n]!));
    let byTree: Map<Branch, Made> | undefined;
    return trees.map((tree, n) => {
      const here = last.pages[n];
      const isInPlace = here?.tree === tree || (isAlike && last.pages[n + 1]?.tree === trees[n + 1]);
      const made = isInPlace ? here : (byTree ??= new Map(last.pages.map((each) => [each.tree, each]))).get(tree);
      if (made?.tree !== tree) return undefined;
      return this.isUntouched || (this.resolvesAsMade(type, made) && holdAsMade(this.type, type, made))
        ? made
        : undefined;
    });
  }

  /** For each item of a list, the value that stood for it in `last` or `served`. None is given twice. */
  private oldItems(type: Composite<"list">, items: Branch, last: readonly Made[], served?: readonly Made[]): unknown[] {
    if (items.ids && served) {
      const byId = new Map(served.flatMap(({ tree, values }) => tree.ids!.map((id, i) => [id, values[i]] as const)));
      return items.ids.map((id) => {
        const value = byId.get(id);
        byId.delete(id);
        this.followed.add(value);
        return value;
      });
    }
    const values = join(last.map(valuesOf));
    if (!values.some((value) => typeof value === "object")) return [];
    // A client's own snapshot has no ids, but the objects that it was taken of. One of an old recording has neither.
    const own = new Set(items.objects && [...values, ...(served ?? []).flatMap(valuesOf)]);
    if (items.objects?.some((item) => contentsOf.has(item as object) && own.has(item))) {
      return items.objects.map((item) => (own.delete(item) ? item : undefined));
    }
    return align(join(last.map(({ tree }) => tree)), items, isKeyed(type)).map((from) => values[from]);
  }
}

/** Whether game code has left a value as it was given. False if that is hard to tell. */
export function isAsGiven(type: PlainType, { value, tree }: Given): boolean {
  forgetScans();
  // The generated comparison is the faster, but it rounds, and on a server it wants the objects that it has captured.
  return (!type.isRounded && type.sameRoot!(value, tree)) || isAsMade(type, value);
}

function give(
  type: PlainType,
  snapshot: Snapshot,
  resolver: Resolver,
  last: Given | undefined,
  isInPlace: boolean,
): Given {
  const entities = type.hasReferences ? new Map<number, unknown>() : undefined;
  let isUntouched = !!last && isAsGiven(type, last);
  if (isUntouched && !entities && last!.snapshot === snapshot) return last!;
  const resolves = (id: number, names: readonly string[]): boolean => {
    const entity = resolver.resolve(id >>> 0, classesOf(type, names));
    if (!entity) return false;
    entities!.set(id, entity);
    // An entity that has left the view and come back is another object with the same id.
    isUntouched &&= (last!.entities!.get(id) ?? entity) === entity;
    return true;
  };
  const tree = entities ? withoutUnresolved(type, type.root, snapshot[0], resolves) : snapshot[0];
  const value = new Update(type, resolver, isUntouched, isInPlace).value(type.root, tree, last?.value);
  return { value, snapshot, tree, entities };
}

/** Writes into the objects of `last`. */
export function updatePlain(type: PlainType, snapshot: Snapshot, resolver: Resolver, last: Given | undefined): Given {
  return give(type, snapshot, resolver, last, true);
}

/** Takes the objects of `last` that are right as they are, and writes into none. */
export function renewPlain(type: PlainType, snapshot: Snapshot, resolver: Resolver, last: Given | undefined): Given {
  return give(type, snapshot, resolver, last, false);
}

/** `to` has been given the members or the items of `from`, and is updated in its place. */
export function handOver(from: object, to: object): void {
  contentsOf.set(to, contentsOf.get(from)!);
}

export function applyPlain(
  holder: object,
  key: string | number,
  type: PlainType,
  snapshot: Snapshot,
  resolver: Resolver,
): void {
  const fields = lastOf.get(holder) ?? lastOf.set(holder, new Map()).get(holder)!;
  const last = fields.get(key);
  const given = updatePlain(type, snapshot, resolver, last);
  if (given === last && Reflect.get(holder, key) === last.value) return;
  (holder as Record<string | number, unknown>)[key] = given.value;
  fields.set(key, given);
  if (contentsOf.has(given.value as object)) applied.set(given.value as object, { type, snapshot });
}

/** A struct field is written in place, but not once predicted code has given it an object out of plain data or a collection. */
export function unlessPlain<T>(value: T): T | undefined {
  return contentsOf.has(value as object) || collectionItems.has(value as object) ? undefined : value;
}
