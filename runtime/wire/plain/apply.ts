/**
 * Updates a client's plain data in place. It goes by what it last put into each object, and not by what is there now: an
 * initializer may be a shared constant, and predicted code may have moved, copied or dropped any object.
 */
import { sameBlob } from "../../store/rows.js";
import type { Resolver } from "../values/codecs.js";
import { align } from "./align.js";
import { applied, predicted } from "./capture.js";
import { Builder, type Filled } from "./create.js";
import { withoutUnresolved } from "./references.js";
import { type Branch, type PlainType, type Snapshot, classesOf, isKeyed } from "./tree.js";

/** What an update put into an object. */
interface Contents {
  readonly type: Filled;
  readonly tree: Branch;
  /** The value that was made of each part of the tree. */
  readonly values: readonly unknown[];
}

const contentsOf: WeakMap<object, Contents> = /* @__PURE__ */ new WeakMap();
/** By holder and key, what each field was last given. */
const lastOf: WeakMap<
  object,
  Map<string | number, { value: unknown; snapshot: Snapshot }>
> = /* @__PURE__ */ new WeakMap();

function isInterface(type: Filled): boolean {
  return type.kind === "object" && type.class === null;
}

class Update extends Builder {
  /** The objects that the server has said are the same item as before, whatever variant they are now. */
  private readonly followed: Set<unknown> = new Set();

  constructor(
    private readonly type: PlainType,
    resolver: Resolver,
    /** Whether the value is as the last update left it, so that a part which is right need not be entered. */
    private readonly isUntouched: boolean,
  ) {
    super(type, resolver);
  }

  protected override make(type: Filled, parts: Branch, last: unknown): object {
    const old = contentsOf.get(last as object);
    const same = old?.type === type ? old : undefined;
    if (same && this.isUntouched && sameBlob(same.tree, parts)) return last as object;
    const isKept = same ?? (old && this.followed.has(last) && isInterface(type) && isInterface(old.type));
    const target = isKept && !Object.isFrozen(last) ? (last as Record<string, unknown>) : undefined;
    for (const name of (target && this.type.rivals.get(type)) ?? []) delete target![name];

    const [tree, olds] = same && type.kind === "list" ? this.itemsFor(parts, same) : [parts, same?.values];
    const values = this.values(type, parts, olds);
    const object = this.fill(type, target, parts, values);
    contentsOf.set(object, { type, tree, values });
    return object;
  }

  /** The tree to remember for a list, and for each of its items the value that stood for it. */
  private itemsFor(items: Branch, { type, tree, values }: Contents): [Branch, unknown[]] {
    if (!values.some((value) => typeof value === "object")) return [items, []];
    const isMap = type.kind === "list" && isKeyed(type);
    if (items.ids && tree.ids) {
      const byId = new Map(tree.ids.map((id, index) => [id, values[index]]));
      const olds = items.ids.map((id) => {
        const value = byId.get(id);
        byId.delete(id);
        this.followed.add(value);
        return value;
      });
      return [items, olds];
    }
    // A client's own snapshots and old recordings have no ids. The objects keep theirs for the next state that has.
    const sources = align(tree, items, isMap);
    const ids = tree.ids && sources.map((from) => tree.ids![from] ?? -1);
    return [ids ? Object.assign([...items], { ids }) : items, sources.map((from) => values[from])];
  }
}

export function applyPlain(
  holder: object,
  key: string | number,
  type: PlainType,
  snapshot: Snapshot,
  resolver: Resolver,
): void {
  const present: unknown = Reflect.get(holder, key);
  const fields = lastOf.get(holder) ?? lastOf.set(holder, new Map()).get(holder)!;
  const last = fields.get(key);
  const isUntouched = type.isExact && !!last && present === last.value && type.sameRoot!(present, last.snapshot[0]);
  if (isUntouched && last.snapshot === snapshot) return;
  const resolves = (id: number, names: readonly string[]): boolean =>
    resolver.resolve(id >>> 0, classesOf(type, names)) !== null;
  const tree = type.hasReferences ? withoutUnresolved(type, type.root, snapshot[0], resolves) : snapshot[0];
  // What the client has predicted stays as it is, unless an entity in it has left.
  if (predicted.has(snapshot) && type.sameRoot!(present, tree)) return;
  const value = new Update(type, resolver, isUntouched).value(type.root, tree, last?.value);
  (holder as Record<string | number, unknown>)[key] = value;
  fields.set(key, { value, snapshot });
  if (contentsOf.has(value as object)) applied.set(value as object, { type, snapshot });
}

/** A struct field is written in place, but not once predicted code has given it an object out of plain data. */
export function unlessPlain<T>(value: T): T | undefined {
  return contentsOf.has(value as object) ? undefined : value;
}
