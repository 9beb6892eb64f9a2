/** Writes plain data as a change, which only a server does. read.ts is its twin. */
import { Paged } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import { BitWriter, splice } from "../bits/bit-writer.js";
import type { PlainNode } from "../layout/layout.js";
import { type Bytes, writeBytesChange } from "../values/byte-arrays.js";
import { writePatch } from "../values/patch.js";
import { writeFlag } from "../values/word-codes.js";
import { writeIds } from "./item-ids.js";
import { type Changed, type Stretch, changedItems, gapsBetween, trace } from "./list-diff.js";
import { holdsReferences } from "./referring.js";
import type { Branch, Composite, ListTree, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import { CHANGE, INSERT, KEEP, SEEK, absentOf, indexBits, isKeyed, partOf } from "./tree.js";
import { writeScalar, writeWhole } from "./write.js";

/** A patch of up to this many items is short enough that steps are not tried. */
const FEW_ITEMS = 4;

/** The index of the one member that differs, or -1 if more do. */
function onlyChange(now: Branch, base: Branch): number {
  let found = -1;
  for (let i = 0; i < now.length; i++) {
    if (sameBlob(now[i], base[i])) continue;
    if (found >= 0) return -1;
    found = i;
  }
  return found;
}

/** Two versions of a list, and where their pages differ. */
interface ListChange {
  readonly type: Composite<"list">;
  readonly now: ListTree;
  readonly base: ListTree;
  readonly gaps: readonly Stretch[];
}

function writeSteps(out: BitWriter, shape: PlainShape, { type, now, base, gaps }: ListChange): void {
  let cursor = 0;
  let kept = 0;
  const step = (kind: number): void => {
    if (kept > 0) {
      out.writeBits(KEEP, 2);
      out.writeCount(kept);
    }
    kept = 0;
    out.writeBits(kind, 2);
  };
  const take = (from: number, count: number): void => {
    if (from !== cursor) {
      step(SEEK);
      out.writeSigned(from - cursor);
    }
    cursor = from + count;
  };
  const tracing = { isKeyed: isKeyed(type), mayBeMasked: holdsReferences(shape, type) };
  const pieces = trace(base, gaps, tracing, {
    keep(from, count) {
      take(from, count);
      kept += count;
    },
    change(from, item, old) {
      take(from, 1);
      step(CHANGE);
      writeChange(out, shape, type.item, item, old);
    },
    insert(item) {
      step(INSERT);
      writeWhole(out, shape, type.item, item);
    },
  });
  take(base.length, 0);
  out.writeBits(KEEP, 2);
  out.writeCount(0);
  if (type.hasIds) writeIds(out, now, base, pieces);
}

function writeItemPatch(out: BitWriter, shape: PlainShape, { type, base }: ListChange, changed: Changed): void {
  out.writeBits(SEEK, 2);
  out.writeSigned(0);
  writePatch(out, base.length, changed.indexes, (place) =>
    writeChange(out, shape, type.item, changed.news[place], changed.olds[place]),
  );
}

function writeListChange(
  out: BitWriter,
  shape: PlainShape,
  type: Composite<"list">,
  now: ListTree,
  base: ListTree,
): void {
  const compare = (isWhole: boolean): [ListChange, Changed | null] => {
    const gaps = gapsBetween(base, now, isWhole);
    const changed = now.length === base.length ? changedItems(gaps, now instanceof Paged ? Infinity : 1) : null;
    return [{ type, now, base, gaps }, changed];
  };
  let [change, changed] = compare(false);
  // Where pages end may depend on hidden references, which must not affect any bit. A patch of a few items never shows it.
  const isFew = !!changed && changed.indexes.length > 0 && changed.indexes.length <= FEW_ITEMS;
  if (!isFew && holdsReferences(shape, type)) [change, changed] = compare(true);
  const count = changed?.indexes.length ?? 0;
  if (writeFlag(out, count === 1)) {
    out.writeBits(changed!.indexes[0]!, indexBits(base.length));
    return writeChange(out, shape, type.item, changed!.news[0], changed!.olds[0]);
  }
  if (!changed || count === 0) return writeSteps(out, shape, change);
  // Many changes side by side may be items that have moved along, which only steps can say.
  const mayHaveMoved =
    count > FEW_ITEMS && (count * 4 > changed.compared || type.form === "set" || hasOtherKeys(type, changed));
  if (!mayHaveMoved) return writeItemPatch(out, shape, change, changed);
  const [patch, steps] = [new BitWriter(), new BitWriter()];
  writeItemPatch(patch, shape, change, changed);
  writeSteps(steps, shape, change);
  const shorter = patch.bitLength < steps.bitLength ? patch : steps;
  splice(out, shorter.words, 0, shorter.bitLength);
}

function hasOtherKeys(type: Composite<"list">, { news, olds }: Changed): boolean {
  return isKeyed(type) && news.some((entry, place) => (entry as Branch)[0] !== (olds[place] as Branch)[0]);
}

/** `now` differs from `base`. */
function writeChange(out: BitWriter, shape: PlainShape, node: PlainNode, now: Tree, base: Tree): void {
  if ("inner" in node) {
    if (base === absentOf(node)) writeWhole(out, shape, node.inner, now);
    else if (writeFlag(out, now !== absentOf(node))) writeChange(out, shape, node.inner, now, base);
    return;
  }
  if (node.kind === "bytes") return writeBytesChange(out, now as Bytes, base as Bytes);
  if (node.kind !== "named") return writeScalar(out, node, now);
  const type = shape.types[node.index]!;
  if (type.kind === "list") return writeListChange(out, shape, type, now as ListTree, base as ListTree);
  const [parts, old] = [now as Branch, base as Branch];
  if (type.kind === "union") {
    if (writeFlag(out, parts[0] !== old[0])) writeWhole(out, shape, node, now);
    else writeChange(out, shape, type.variants[parts[0] as number]!, parts[1], old[1]);
    return;
  }
  const only = onlyChange(parts, old);
  if (writeFlag(out, only >= 0)) {
    out.writeBits(only, indexBits(old.length));
    return writeChange(out, shape, partOf(type, only), parts[only], old[only]);
  }
  for (let i = 0; i < parts.length; i++) {
    if (writeFlag(out, !sameBlob(parts[i], old[i]))) writeChange(out, shape, partOf(type, i), parts[i], old[i]);
  }
}

export function writePlainChange(out: BitWriter, type: PlainType, now: Snapshot, base: Snapshot): void {
  writeChange(out, type, type.root, now[0], base[0]);
}
