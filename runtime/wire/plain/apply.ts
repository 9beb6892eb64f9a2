/**
 * Updates a client's plain data in place. It goes by what it last put into each object, and not by what is there now: an
 * initializer may be a shared constant, and predicted code may have moved, copied or dropped any object.
 */
import { sameBlob } from "../../store/rows.js";
import type { Resolver } from "../values/codecs.js";
import { align } from "./align.js";
import { applied } from "./capture.js";
import { Builder, type Filled } from "./create.js";
import { collectionItems } from "../values/collection-items.js";
import { withoutUnresolved } from "./references.js";
import { type Branch, type PlainType, type Snapshot, classesOf, isKeyed } from "./tree.js";

/** What an update put into an object. */
interface Contents {
  readonly type: Filled;
  readonly tree: Branch;
  /** The value that was made of each part of the tree. */
  readonly values: readonly unknown[];
  /** For a list, the items as the server last gave them. */
  readonly served: { readonly ids: readonly number[]; readonly values: readonly unknown[] } | undefined;
}

const contentsOf: WeakMap<object, Contents> = /* @__PURE__ */ new WeakMap();
/** By holder and key, what each field was last given. */
const lastOf: WeakMap<
  object,
  Map<string | number, { value: unknown; snapshot: Snapshot }>
> = /* @__PURE__ */ new WeakMap();

function isInterface(type: Filled): boolean {
  return type.kind === "object" && !type.class;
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

    const values = this.values(type, parts, same && type.kind === "list" ? this.oldItems(parts, same) : same?.values);
    const object = this.fill(type, target, parts, values);
    contentsOf.set(object, {
      type,
      tree: parts,
      values,
      served: parts.ids ? { ids: parts.ids, values } : same?.served,
    });
    return object;
  }

  /** For each item of a list, the value that stood for it. None is given twice. */
  private oldItems(items: Branch, { type, tree, values, served }: Contents): unknown[] {
    if (items.ids && served) {
      const byId = new Map(served.ids.map((id, index) => [id, served.values[index]]));
      return items.ids.map((id) => {
        const value = byId.get(id);
        byId.delete(id);
        this.followed.add(value);
        return value;
      });
    }
    if (!values.some((value) => typeof value === "object")) return [];
    // A client's own snapshot has no ids, but the objects that it was taken of. One of an old recording has neither.
    const own = new Set(items.objects && [...values, ...(served?.values ?? [])]);
    if (items.objects?.some((item) => contentsOf.has(item as object) && own.has(item))) {
      return items.objects.map((item) => (own.delete(item) ? item : undefined));
    }
    return align(tree, items, type.kind === "list" && isKeyed(type)).map((from) => values[from]);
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
  const value = new Update(type, resolver, isUntouched).value(type.root, tree, last?.value);
  (holder as Record<string | number, unknown>)[key] = value;
  fields.set(key, { value, snapshot });
  if (contentsOf.has(value as object)) applied.set(value as object, { type, snapshot });
}

/** A struct field is written in place, but not once predicted code has given it an object out of plain data or a collection. */
export function unlessPlain<T>(value: T): T | undefined {
  return contentsOf.has(value as object) || collectionItems.has(value as object) ? undefined : value;
}
