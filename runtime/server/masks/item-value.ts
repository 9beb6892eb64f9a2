import { Paged } from "../../store/paged.js";
import { BitWriter, type Marks, type Payload } from "../../wire/bits/bit-writer.js";
import { MIN_PATCHED_BITS, mayBePatched } from "../../wire/messages/item-patch.js";
import { withoutUnresolved } from "../../wire/plain/references.js";
import type { PlainType, Snapshot, Tree } from "../../wire/plain/tree.js";
import { type Part, PartedBits, isLarge, sameItemBits } from "../../wire/values/parts.js";
import { writePatchedItem } from "../events/item-patches.js";
import { idsInPart, referredBy, withoutIds } from "../events/marked-bits.js";

/** One encoded key or item. All that it says of itself follows from its bits, so a masked one tells no secret. */
export class Value {
  /** The entities in it. One may be there several times. */
  readonly referred: readonly number[];
  private text: string | undefined;

  constructor(
    readonly bits: Payload,
    /** The references outside its parts. */
    private readonly ids: Marks["ids"],
    readonly kind: "entity" | "object" | "other",
  ) {
    this.referred = referredBy(bits, ids);
  }

  /** A text that equal values share. Large ones that differ share it seldom, and others never. */
  get name(): string {
    const { bits } = this;
    return (this.text ??=
      bits instanceof PartedBits && isLarge(bits)
        ? `${print(bits.rest)} ${bits.parts.map(({ snapshot }) => digest(snapshot)).join()}`
        : print(bits));
  }

  equals(other: Value): boolean {
    return this === other || sameItemBits(this.bits, other.bits);
  }

  without(hidden: ReadonlySet<number>): Value {
    const { bits, ids, kind } = this;
    if (!this.referred.some((id) => hidden.has(id))) return this;
    if (!(bits instanceof PartedBits)) return new Value(withoutIds(bits, ids, hidden), [], kind);
    const restUpTo = (end: number): Payload => {
      const before = ids.filter(({ at }) => at < end);
      return withoutIds(bits.rest, before, hidden, 0, end);
    };
    const parts = bits.parts.map((part) => ({
      kind: part.kind,
      at: restUpTo(part.at).bitLength,
      snapshot: snapshotWithout(part, hidden),
    }));
    return new Value(new PartedBits(restUpTo(bits.rest.bitLength), parts), [], kind);
  }

  /** Null unless both are objects, and so alike that this one can be taken for a change of `base`. */
  patchFrom(base: Value): Payload | null {
    const { bits } = this;
    if (this.kind !== "object" || base.kind !== "object" || !mayBePatched(base.bits)) return null;
    const patch = new BitWriter();
    writePatchedItem(patch, bits, base.bits);
    // To ask a large value for its length is to code it whole.
    return (isLarge(bits) && patch.bitLength < MIN_PATCHED_BITS) || 2 * patch.bitLength < bits.bitLength ? patch : null;
  }
}

function print({ words, bitLength }: Payload): string {
  return words.subarray(0, (bitLength + 31) >>> 5).join();
}

function snapshotWithout(part: Part, hidden: ReadonlySet<number>): unknown {
  if (!idsInPart(part).some((id) => hidden.has(id))) return part.snapshot;
  const type = part.kind.type as PlainType;
  return [withoutUnresolved(type, type.root, (part.snapshot as Snapshot)[0], (id) => !hidden.has(id))];
}

/** A shorter branch is quicker to go through than to look up. */
const MIN_REMEMBERED_ITEMS = 16;
const sums: WeakMap<object, number> = new WeakMap();

function stir(hash: number): number {
  const product = Math.imul(hash + 0x297a2d39, 0x2c1b3c6d);
  return Math.imul(product ^ (product >>> 15), 0x735a2d97);
}

/** A hash of a tree. It adds up the items of a list, so it is the same wherever the pages end. */
function digest(tree: Tree): number {
  if (tree instanceof Paged) return stir((tree as Paged).pages.reduce((sum, page) => (sum + sumOf(page)) | 0, 0));
  if (typeof tree === "object" && tree) return stir(sumOf(tree as ArrayLike<Tree>));
  if (typeof tree === "number") return stir((tree | 0) ^ ((tree % 1) * 2 ** 30));
  let hash = 0;
  for (const letter of String(tree)) hash = stir(hash ^ letter.charCodeAt(0));
  return hash;
}

function sumOf(items: ArrayLike<Tree>): number {
  const isLong = items.length >= MIN_REMEMBERED_ITEMS;
  let sum = isLong ? sums.get(items) : undefined;
  if (sum !== undefined) return sum;
  sum = 0;
  for (let i = 0; i < items.length; i++) sum = (sum + digest(items[i])) | 0;
  if (isLong) sums.set(items, sum);
  return sum;
}
