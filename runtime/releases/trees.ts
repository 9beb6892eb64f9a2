/** Moves any value between rows, payloads and the trees in which plain data is kept, from its layout alone. */
import { type Blob, Rows } from "../store/rows.js";
import type { BitReader } from "../wire/bits/bit-reader.js";
import type { BitWriter } from "../wire/bits/bit-writer.js";
import { readLeaf, storeDefault } from "../wire/decoder/read-leaf.js";
import { writeLeaf } from "../wire/decoder/write-leaf.js";
import type { ScalarLayout, ValueLayout } from "../wire/layout/layout.js";
import { OBJECT_COST, VALUE_COST } from "../wire/limits.js";
import { flatten } from "../wire/plain/pages.js";
import { type Branch, type Tree, absentOf, branchOf } from "../wire/plain/tree.js";
import { doubleAt, longAt, packDouble, packLong, scratch, singleOf, singleWord } from "../wire/values/bit-patterns.js";
import { storeBlob } from "../wire/values/blob-codes.js";
import { writeFlag } from "../wire/values/word-codes.js";

/** Holds the words of one scalar. */
const ONE: Rows = /* @__PURE__ */ new Rows(4);

type Composed = Extract<ValueLayout, { kind: "object" | "tuple" }>;

function partsOf(layout: Composed): readonly ValueLayout[] {
  return layout.kind === "object" ? layout.members.map(({ value }) => value) : layout.items;
}

function scalarAt(layout: ScalarLayout, { words, blobs }: Rows, at: number): Tree {
  const word = words[at]!;
  switch (layout.kind) {
    case "quantized":
    case "angle":
    case "reference":
      return word;
    case "integer":
      return (word >>> 0) + layout.grid.min;
    case "boolean":
      return word === 1;
    case "float":
      return layout.bits === 64 ? doubleAt(words, at) : singleOf(word);
    case "bigint":
      return longAt(words, at);
    case "quaternion":
      return [...words.subarray(at, at + 4)];
    case "enum":
      return layout.values[word];
    case "plain":
      return (blobs.get(at) as Branch)[0];
    default:
      return blobs.get(at);
  }
}

function putScalar(layout: ScalarLayout, rows: Rows, at: number, tree: Tree): void {
  const { words } = rows;
  const { kind } = layout;
  if (kind === "quantized" || kind === "angle" || kind === "reference" || kind === "boolean")
    words[at] = tree as number;
  else if (kind === "integer") words[at] = (tree as number) - layout.grid.min;
  else if (kind === "enum") words[at] = layout.values.indexOf(tree as string);
  else if (kind === "quaternion") words.set(tree as number[], at);
  else if (kind === "float" && layout.bits === 32) words[at] = singleWord(tree as number);
  else if (kind === "float" || kind === "bigint") {
    if (kind === "float") packDouble(tree as number);
    else packLong(tree as bigint);
    words.set(scratch.subarray(0, 2), at);
  } else storeBlob(rows, at, kind === "plain" ? branchOf(1, () => tree) : (tree as Blob));
}

export function treeAt(layout: ValueLayout, rows: Rows, row: number): Tree {
  if ("inner" in layout) return rows.words[row + layout.word] ? treeAt(layout.inner, rows, row) : absentOf(layout);
  if ("codes" in layout) return scalarAt(layout, rows, row + layout.word);
  return partsOf(layout as Composed).map((part) => treeAt(part, rows, row));
}

export function putTree(layout: ValueLayout, rows: Rows, row: number, tree: Tree): void {
  if ("inner" in layout) {
    const isPresent = tree !== absentOf(layout);
    rows.words[row + layout.word] = isPresent ? 1 : 0;
    putTree(layout.inner, rows, row, isPresent ? tree : initialTree(layout.inner));
  } else if ("codes" in layout) putScalar(layout, rows, row + layout.word, tree);
  else partsOf(layout as Composed).forEach((part, index) => putTree(part, rows, row, (tree as Branch)[index]));
}

export function initialTree(layout: ValueLayout): Tree {
  if (!("codes" in layout)) return layout.kind === "array" ? [] : partsOf(layout).map(initialTree);
  layout.codes.forEach((code, index) => storeDefault(code, ONE, index));
  if ("inner" in layout) return ONE.words[0] ? initialTree(layout.inner) : absentOf(layout);
  return scalarAt(layout, ONE, 0);
}

/** What the server charges for an item of an array. Plain data, and an array inside, charge for their parts as they are read. */
function costOf(layout: ValueLayout): number {
  if ("inner" in layout) return costOf(layout.inner);
  if (layout.kind === "plain") return 0;
  const parts = layout.kind === "object" || layout.kind === "tuple" ? partsOf(layout) : [];
  const isObject = !("codes" in layout) || ["string", "bytes", "quaternion"].includes(layout.kind);
  return parts.reduce((cost, part) => cost + costOf(part), VALUE_COST + (isObject ? OBJECT_COST : 0));
}

/** Reads a value that travels by itself: a list of arguments, a reply, or a key or an item of a collection. */
export function readTree(input: BitReader, layout: ValueLayout): Tree {
  if ("inner" in layout) return input.readBoolean() ? readTree(input, layout.inner) : absentOf(layout);
  if (layout.kind === "array") {
    const count = input.readItemCount(layout.maxItems, input.untrusted ? costOf(layout.item) : 0);
    return branchOf(count, () => readTree(input, layout.item));
  }
  if (!("codes" in layout)) return partsOf(layout).map((part) => readTree(input, part));
  layout.codes.forEach((code, index) => readLeaf(input, code, ONE, index, true));
  return scalarAt(layout, ONE, 0);
}

export function writeTree(out: BitWriter, layout: ValueLayout, tree: Tree): void {
  if ("inner" in layout) {
    if (writeFlag(out, tree !== absentOf(layout))) writeTree(out, layout.inner, tree);
  } else if (layout.kind === "array") {
    out.writeCount((tree as Branch).length);
    for (const item of flatten(tree as Branch)) writeTree(out, layout.item, item);
  } else if ("codes" in layout) {
    putScalar(layout, ONE, 0, tree);
    layout.codes.forEach((code, index) => writeLeaf(out, code, ONE, index, true));
  } else partsOf(layout).forEach((part, index) => writeTree(out, part, (tree as Branch)[index]));
}
