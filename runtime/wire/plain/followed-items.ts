/** On the server, gives each object in a list an id, which it keeps for as long as it stays in that list. */
import { sameBlob } from "../../store/rows.js";
import { isObject } from "../values/fit.js";
import { NEW, align } from "./align.js";
import { ID_MASK } from "./item-ids.js";
import { type Branch, type Composite, type PlainShape, type Tree, classesOf, innermost } from "./tree.js";

/** An entity is not followed, or the ids would tell a player which hidden entity an item refers to. */
function followerOf(shape: PlainShape, list: Composite<"list">): (item: unknown) => boolean {
  const item = innermost(list.item);
  const type = item.kind === "named" ? shape.types[item.index]! : null;
  const variants = type?.kind === "union" ? type.variants : [];
  const classes = variants.flatMap((each) => (each.kind === "reference" ? classesOf(shape, each.classes) : []));
  return (value) => isObject(value) && !classes.some((each) => value instanceof each);
}

/** One capture of a list whose type has ids. */
export class FollowedItems {
  /** For each item, its index in `known`. */
  private readonly sources: number[];
  /** The items of `known` that no present one has been found to be. */
  private readonly free: Set<number> = new Set();

  constructor(
    private readonly shape: PlainShape,
    type: Composite<"list">,
    private readonly objects: readonly unknown[],
    private readonly known: Branch,
  ) {
    const isFollowed = followerOf(shape, type);
    const old = known.ids ? (known.objects ?? []) : [];
    this.sources = objects.map((item, index) =>
      index < old.length && (item === old[index] || !(isFollowed(item) || isFollowed(old[index]))) ? index : NEW,
    );
    const moved = new Map<unknown, number>();
    for (const [index, item] of old.entries()) {
      if (this.sources[index] === index) continue;
      this.free.add(index);
      if (isFollowed(item)) moved.set(item, index);
    }
    for (let index = 0; index < objects.length && moved.size > 0; index++) {
      const from = this.sources[index] === NEW ? moved.get(objects[index]) : undefined;
      if (from !== undefined && this.free.delete(from)) this.sources[index] = from;
    }
  }

  /** The tree that an item had. A new object is most like the one that it has replaced. No tree is given twice. */
  knownAt(index: number): Tree {
    const from = this.sources[index]!;
    return from !== NEW ? this.known[from] : this.free.has(index) ? this.known[index] : undefined;
  }

  /** Gives the items' trees their ids. Returns `known` if nothing has changed. */
  finish(list: Branch): Branch {
    const { known, sources, objects } = this;
    let nextId = known.nextId ?? 0;
    const freshId = (): number => {
      // Once the ids have wrapped, an old item may still have the next.
      while (nextId > ID_MASK && known.ids!.includes(nextId % (ID_MASK + 1))) nextId++;
      return nextId++ % (ID_MASK + 1);
    };
    // Whether two references are equal is a secret while their entities are hidden.
    if (!this.shape.hasReferences) this.matchCopies(list);
    list.ids = sources.map((from) => (from === NEW ? freshId() : known.ids![from]!));
    list.nextId = nextId;
    const result = known.ids && sameBlob(list, known) ? known : list;
    result.objects = objects;
    return result;
  }

  /** An equal copy of an object that has left is taken for that object, so that it costs nothing to send. */
  private matchCopies(trees: Branch): void {
    if (this.free.size === 0 || !this.sources.includes(NEW)) return;
    const olds = [...this.free];
    const news = this.sources.flatMap((from, index) => (from === NEW ? index : []));
    const pick = (list: Branch, indices: number[]): Branch => indices.map((index) => list[index]);
    for (const [n, match] of align(pick(this.known, olds), pick(trees, news), false).entries()) {
      if (match !== NEW && sameBlob(this.known[olds[match]!], trees[news[n]!])) this.sources[news[n]!] = olds[match]!;
    }
  }
}
