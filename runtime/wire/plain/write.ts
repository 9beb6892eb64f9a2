/** Writes plain data whole. read.ts is its twin, and docs/wire-values.md lays out the bits. */
import { pagesOf } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import { BitWriter, type Payload, splice } from "../bits/bit-writer.js";
import type { PlainNode, ScalarMeaning } from "../layout/layout.js";
import { packDouble, packLong, scratch, singleWord } from "../values/bit-patterns.js";
import { type Bytes, writeByteArray } from "../values/byte-arrays.js";
import { writeDouble, writeLong } from "../values/pair-codes.js";
import { writeFlag, writeId } from "../values/word-codes.js";
import { writeIds } from "./item-ids.js";
import { holdsReferences } from "./referring.js";
import type { Branch, ListTree, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import { absentOf, indexBits, partOf } from "./tree.js";

export function writeScalar(out: BitWriter, type: ScalarMeaning, tree: Tree): void {
  switch (type.kind) {
    case "boolean":
      return out.writeBoolean(tree as boolean);
    case "integer":
      return out.writeBits((tree as number) - type.grid.min, indexBits(type.grid.last + 1));
    case "quantized":
      return out.writeBits(tree as number, indexBits(type.grid.last + 1));
    case "angle":
      return out.writeBits(tree as number, type.bits);
    case "float":
      if (type.bits === 32) return out.writeBits(singleWord(tree as number), 32);
      packDouble(tree as number);
      return writeDouble(out, scratch, 0, 0, 0);
    case "bigint":
      packLong(tree as bigint);
      return writeLong(out, scratch, 0, 0, 0);
    case "quaternion":
      return (tree as number[]).forEach((word, index) => out.writeBits(word, index === 0 ? 2 : type.bits));
    case "string":
      return out.writeString(tree as string);
    case "bytes":
      return writeByteArray(out, tree as Bytes);
    case "enum":
      return out.writeBits(type.values.indexOf(tree as string), indexBits(type.values.length));
    case "reference":
      return writeId(out, tree as number);
  }
}

export function writeWhole(out: BitWriter, shape: PlainShape, node: PlainNode, tree: Tree): void {
  if ("inner" in node) {
    if (writeFlag(out, tree !== absentOf(node))) writeWhole(out, shape, node.inner, tree);
    return;
  }
  if (node.kind !== "named") return writeScalar(out, node, tree);
  const type = shape.types[node.index]!;
  const parts = tree as Branch;
  if (type.kind === "union") {
    out.writeBits(parts[0] as number, indexBits(type.variants.length));
    return writeWhole(out, shape, type.variants[parts[0] as number]!, parts[1]);
  }
  if (type.kind !== "list") {
    for (let i = 0; i < parts.length; i++) writeWhole(out, shape, partOf(type, i), parts[i]);
    return;
  }
  const list = tree as ListTree;
  out.writeCount(list.length);
  for (const page of pagesOf(list)) {
    // A reference must be written to the message itself, which notes where it is.
    if (page === list || holdsReferences(shape, type)) writeItems(out, shape, type.item, page);
    else writeOnce(out, page, (own) => writeItems(own, shape, type.item, page));
  }
  if (type.hasIds) writeIds(out, list);
}

function writeItems(out: BitWriter, shape: PlainShape, node: PlainNode, items: Branch): void {
  for (let i = 0; i < items.length; i++) {
    const start = out.bitLength;
    writeWhole(out, shape, node, items[i]);
    // Each item costs a bit, so that a few bytes cannot ask the reader for many.
    if (out.bitLength === start) out.writeBits(0, 1);
  }
}

/** Each player who joins is sent the same snapshots, and most pages of one are those of the last. */
const encoded: WeakMap<Branch, Payload> = /* @__PURE__ */ new WeakMap();

function writeOnce(out: BitWriter, part: Branch, write: (own: BitWriter) => void): void {
  let bits = encoded.get(part);
  if (!bits) {
    const own = new BitWriter();
    write(own);
    encoded.set(part, (bits = own.toPayload()));
  }
  splice(out, bits.words, 0, bits.bitLength);
}

export function writePlain(out: BitWriter, type: PlainType, snapshot: Snapshot): void {
  writeWhole(out, type, type.root, snapshot[0]);
}

/** In a record, a field that has its default takes one bit. */
export function writePlainField(out: BitWriter, type: PlainType, snapshot: Snapshot): void {
  if (!writeFlag(out, !sameBlob(snapshot, type.initial))) return;
  writeOnce(out, snapshot, (own) => writePlain(own, type, snapshot));
}
