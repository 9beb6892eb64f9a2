/**
 * Updates a client's plain data in place. It writes only into objects that it has made for the same field, and into
 * each once: an initializer may be a shared constant, and predicted code may have put one object in two places.
 */
import type { PlainNode } from "../layout/layout.js";
import type { Resolver } from "../values/codecs.js";
import { SILENT_GUARD } from "../values/guard.js";
import { align } from "./align.js";
import { Capture, applied, entryOf, recordKey } from "./capture.js";
import { isContainer, itemsOf } from "./containers.js";
import { Builder, type Filled, classesOf } from "./create.js";
import { withoutUnresolved } from "./references.js";
import { type Branch, type Composite, type PlainType, type Snapshot, type Tree, isKeyed } from "./tree.js";

interface Claim {
  readonly holder: object;
  readonly key: string | number;
  readonly type: Filled;
  /** The last update that wrote into the object. */
  update: number;
}

const claims: WeakMap<object, Claim> = /* @__PURE__ */ new WeakMap();
let updateCount = 0;

class Update extends Builder {
  private readonly number: number = ++updateCount;

  constructor(
    type: PlainType,
    resolver: Resolver,
    private readonly holder: object,
    private readonly key: string | number,
    /** Whether the value is as the last update left it, so that a part which is right need not be entered. */
    private readonly isUntouched: boolean,
  ) {
    super(type, resolver);
  }

  override value(node: PlainNode, tree: Tree, present?: unknown): unknown {
    if (this.isUntouched && node.kind === "named") {
      const type = this.shape.types[node.index]!;
      // A comparison looks only at its own type's members, so an object of another variant might pass it.
      const isOfType = type.kind === "union" || claims.get(present as object)?.type === type;
      if (isOfType && this.shape.same![node.index]!(present, tree)) return present;
    }
    return super.value(node, tree, present);
  }

  protected override fill(type: Filled, _target: undefined, parts: Branch, present: unknown): object {
    const { holder, key, number } = this;
    const claim = claims.get(present as object);
    const isOwn = claim?.holder === holder && claim.key === key && claim.type === type && claim.update !== number;
    const target = isOwn && !Object.isFrozen(present) ? (present as object) : undefined;
    if (target) claim!.update = number;
    const filled = super.fill(type, target, parts, present);
    if (filled !== target) claims.set(filled, { holder, key, type, update: number });
    return filled;
  }

  protected override presentItems(type: Composite<"list">, items: Branch, present: unknown): readonly unknown[] {
    const { shape } = this;
    const holdsObjects = "inner" in type.item || type.item.kind === "named" || type.item.kind === "quaternion";
    if (!holdsObjects || !isContainer(type, present)) return [];
    const old = Array.from(itemsOf(type, present));
    const capture = new Capture(shape, SILENT_GUARD);
    const keyType = isKeyed(type) ? entryOf(shape, type)[0] : null;
    const trees = old.map((item, index) => {
      if (!keyType) return capture.tree(type.item, item, "", items[index]);
      const [key] = item as [unknown];
      return [capture.tree(keyType, type.form === "record" ? recordKey(keyType, key as string) : key, "")];
    });
    return align(trees, items, keyType !== null).map((from) => old[from]);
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
  const claim = claims.get(present as object);
  const last = claim?.holder === holder && claim.key === key ? applied.get(present as object) : undefined;
  const isUntouched = type.isExact && last !== undefined && type.sameRoot!(present, last.snapshot[0]);
  if (isUntouched && last.snapshot === snapshot) return;
  const resolves = (id: number, names: readonly string[]): boolean =>
    resolver.resolve(id >>> 0, classesOf(type, names)) !== null;
  const tree = type.hasReferences ? withoutUnresolved(type, type.root, snapshot[0], resolves) : snapshot[0];
  const value = new Update(type, resolver, holder, key, isUntouched).value(type.root, tree, present);
  (holder as Record<string | number, unknown>)[key] = value;
  if (claims.has(value as object)) applied.set(value as object, { type, snapshot });
}

/** A struct field is written in place, but not once predicted code has given it an object out of plain data. */
export function unlessPlain<T>(value: T): T | undefined {
  return claims.has(value as object) ? undefined : value;
}
