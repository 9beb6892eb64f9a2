/** Reads what write.ts and write-change.ts wrote. Every item that it makes has cost the sender a bit. It throws `WireError`. */
import type { BitReader } from "../bits/bit-reader.js";
import type { PlainNode, ScalarMeaning } from "../layout/layout.js";
import { checkDouble, checkSingle, doubleAt, longAt, scratch, singleOf } from "../values/bit-patterns.js";
import { type Bytes, readByteArray, readBytesChange } from "../values/byte-arrays.js";
import { OBJECT_COST, VALUE_COST, limitOf } from "../limits.js";
import { readDouble, readLong } from "../values/pair-codes.js";
import { Rewrite, readPatch } from "../values/patch.js";
import { readIsSet } from "../values/unset.js";
import { checkWord, readId } from "../values/word-codes.js";
import { WireError } from "../wire-error.js";
import { readIds } from "./item-ids.js";
import { ListBuilder } from "./list-builder.js";
import { pack } from "./pages.js";
import { endsOf } from "./scalars.js";
import type { Branch, Composite, ListTree, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import {
  CHANGE,
  INSERT,
  MAX_CLIENT_DEPTH,
  MAX_DEPTH,
  SEEK,
  absentOf,
  blankBranch,
  branchOf,
  indexBits,
  partCount,
  partOf,
  variantBranch,
} from "./tree.js";

/** Each of a sender's levels may be a map's entry too, and defaults lie below the last. */
const READ_LEVELS = 3;

const OBJECT_KINDS: ReadonlySet<string> = /* @__PURE__ */ new Set(["named", "string", "bytes", "quaternion"]);

function readIndex(input: BitReader, count: number): number {
  if (count === 0) throw new WireError("a change names a part that is not there");
  return checkWord(input.readBits(indexBits(count)), count - 1);
}

function readFloat(input: BitReader, { bits, range }: Extract<ScalarMeaning, { kind: "float" }>): number {
  const ends = range ? endsOf(range) : [];
  if (bits === 32) return singleOf(checkSingle(input, input.readBits(32), ...ends.map(Math.fround)));
  readDouble(input, scratch, 0, 0, 0);
  checkDouble(input, scratch, 0, ...ends);
  return doubleAt(scratch, 0);
}

function readScalar(input: BitReader, type: ScalarMeaning): Tree {
  switch (type.kind) {
    case "boolean":
      return input.readBoolean();
    case "integer":
      return (readIndex(input, type.grid.last + 1) >>> 0) + type.grid.min;
    case "quantized":
      return readIndex(input, type.grid.last + 1);
    case "angle":
      return input.readBits(type.bits);
    case "float":
      return readFloat(input, type);
    case "bigint":
      readLong(input, scratch, 0, 0, 0);
      return longAt(scratch, 0);
    case "quaternion":
      return branchOf(4, (index) => readIndex(input, index === 0 ? 4 : 2 ** type.bits - 1));
    case "string":
      return input.readString(type.maxLength);
    case "bytes":
      return readByteArray(input, type.maxLength);
    case "enum":
      return type.values[readIndex(input, type.values.length)];
    case "reference":
      return readId(input);
  }
}

function readWhole(input: BitReader, shape: PlainShape, node: PlainNode, depth: number): Tree {
  if ("inner" in node && (node.unset ? readIsSet(input) : input.readBoolean())) {
    return readWhole(input, shape, node.inner, depth);
  }
  input.charge(OBJECT_KINDS.has(node.kind) ? VALUE_COST + OBJECT_COST : VALUE_COST);
  if ("inner" in node) return absentOf(node);
  if (node.kind !== "named") return readScalar(input, node);
  if (depth > READ_LEVELS * (input.untrusted ? MAX_CLIENT_DEPTH : MAX_DEPTH)) {
    throw new WireError("a value is nested too deeply");
  }
  const type = shape.types[node.index]!;
  if (type.kind === "union") {
    const variant = readIndex(input, type.variants.length);
    return variantBranch(variant, readWhole(input, shape, type.variants[variant]!, depth));
  }
  // Room is made as items arrive, or lists inside each other could each claim all the bits that are left.
  const parts: Tree[] = [];
  const count = type.kind === "list" ? input.readCount(limitOf(type.maxItems, input.untrusted)) : partCount(type);
  while (parts.length < count) {
    const start = input.position;
    parts.push(readWhole(input, shape, partOf(type, parts.length), depth + 1));
    if (type.kind === "list" && input.position === start) input.skip(1);
  }
  const branch = branchOf(count, (index) => parts[index]);
  if (type.kind !== "list") return branch;
  return pack(type.hasIds ? readIds(input, [{ items: branch, olds: [] }], count) : [branch], type);
}

function readListChange(
  input: BitReader,
  shape: PlainShape,
  type: Composite<"list">,
  base: ListTree,
  depth: number,
): ListTree {
  const changeOf = (old: Tree): Tree => readChange(input, shape, type.item, old, depth);
  if (input.readBoolean()) {
    const rewrite = new Rewrite(base, copyPage);
    rewrite.change(readIndex(input, base.length), changeOf);
    return rewrite.finish();
  }
  const maxItems = limitOf(type.maxItems, input.untrusted);
  const list = new ListBuilder(base);
  for (let isFirst = true, isLast = false; !isLast; isFirst = false) {
    const step = input.readBits(2);
    if (step === SEEK) {
      const distance = input.readSigned();
      if (isFirst && distance === 0) return readItemPatch(input, base, changeOf);
      list.cursor += distance;
    } else if (step === INSERT) list.add(readWhole(input, shape, type.item, depth));
    else if (step === CHANGE) list.change(changeOf);
    else {
      const count = input.readCount();
      isLast = count === 0;
      list.keep(isLast ? base.length - list.cursor : count);
    }
    if (list.length > maxItems) throw new WireError(`a list has more than its limit of ${maxItems} items`);
  }
  return pack(
    type.hasIds ? readIds(input, list.pieces, list.length, base) : list.pieces.map(({ items }) => items),
    type,
  );
}

function readItemPatch(input: BitReader, base: ListTree, changeOf: (old: Tree) => Tree): ListTree {
  const rewrite = new Rewrite(base, copyPage);
  readPatch(input, base.length, (index) => rewrite.change(index, changeOf));
  return rewrite.finish();
}

/** It leaves out the objects that a client's own capture may have noted. */
function copyPage(page: Branch): Branch {
  const copy: Branch = page.slice();
  if (page.ids) copy.ids = page.ids;
  return copy;
}

function readChange(input: BitReader, shape: PlainShape, node: PlainNode, base: Tree, depth: number): Tree {
  if ("inner" in node) {
    if (base === absentOf(node)) return readWhole(input, shape, node.inner, depth);
    const isPresent = node.unset ? readIsSet(input) : input.readBoolean();
    return isPresent ? readChange(input, shape, node.inner, base, depth) : absentOf(node);
  }
  if (node.kind === "bytes" && node.patches) return readBytesChange(input, base as Bytes, node.maxLength);
  if (node.kind !== "named") return readScalar(input, node);
  const type = shape.types[node.index]!;
  if (type.kind === "list") return readListChange(input, shape, type, base as ListTree, depth + 1);
  const old = base as Branch;
  if (type.kind === "union") {
    if (input.readBoolean()) return readWhole(input, shape, node, depth);
    const variant = old[0] as number;
    return variantBranch(variant, readChange(input, shape, type.variants[variant]!, old[1], depth));
  }
  const only = input.readBoolean() ? readIndex(input, old.length) : -1;
  const parts = blankBranch(old.length);
  for (let i = 0; i < old.length; i++) {
    const changed = only < 0 ? input.readBoolean() : i === only;
    parts[i] = changed ? readChange(input, shape, partOf(type, i), old[i], depth + 1) : old[i];
  }
  return parts;
}

export function readPlain(input: BitReader, type: PlainType): Snapshot {
  return branchOf(1, () => readWhole(input, type, type.root, 0));
}

export function readPlainField(input: BitReader, type: PlainType): Snapshot {
  return input.readBoolean() ? readPlain(input, type) : type.initial;
}

export function readPlainChange(input: BitReader, type: PlainType, base: Snapshot): Snapshot {
  return branchOf(1, () => readChange(input, type, type.root, base[0], 0));
}
