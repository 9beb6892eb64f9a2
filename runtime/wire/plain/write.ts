/** Writes plain data, whole or as a change. read.ts is its twin, and docs/wire-values.md lays out the bits. */
import { sameBlob } from "../../store/rows.js";
import { BitWriter, type Payload, splice } from "../bits/bit-writer.js";
import type { PlainNode, ScalarMeaning } from "../layout/layout.js";
import { packDouble, packLong, scratch, singleWord } from "../values/bit-patterns.js";
import { writeDouble, writeLong } from "../values/pair-codes.js";
import { writeFlag, writeId } from "../values/word-codes.js";
import { NEW, align } from "./align.js";
import { writeIds } from "./item-ids.js";
import type { Branch, Composite, PlainShape, PlainType, Snapshot, Tree } from "./tree.js";
import { CHANGE, INSERT, KEEP, SEEK, absentOf, indexBits, isKeyed, partOf } from "./tree.js";

function writeScalar(out: BitWriter, type: ScalarMeaning, tree: Tree): void {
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
      return out.writeBytes(tree as Uint8Array);
    case "enum":
      return out.writeBits(type.values.indexOf(tree as string), indexBits(type.values.length));
    case "reference":
      return writeId(out, tree as number);
  }
}

function writeWhole(out: BitWriter, shape: PlainShape, node: PlainNode, tree: Tree): void {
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
  if (type.kind === "list") out.writeCount(parts.length);
  for (let i = 0; i < parts.length; i++) {
    const start = out.bitLength;
    writeWhole(out, shape, partOf(type, i), parts[i]);
    // Each item costs a bit, so that a few bytes cannot ask the reader for many.
    if (type.kind === "list" && out.bitLength === start) out.writeBits(0, 1);
  }
  if (type.kind === "list" && type.hasIds) writeIds(out, parts);
}

/** The index of the one part that differs, or -1 if more do. */
function onlyChange(now: Branch, base: Branch): number {
  if (!sameBlob(now.ids, base.ids)) return -1;
  let found = -1;
  for (let i = 0; i < now.length && now.length === base.length; i++) {
    if (sameBlob(now[i], base[i])) continue;
    if (found >= 0) return -1;
    found = i;
  }
  return found;
}

function writeSteps(out: BitWriter, shape: PlainShape, type: Composite<"list">, now: Branch, base: Branch): void {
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
  const seek = (to: number): void => {
    if (to === cursor) return;
    step(SEEK);
    out.writeSigned(to - cursor);
    cursor = to;
  };
  const sources = align(base, now, isKeyed(type));
  for (const [index, from] of sources.entries()) {
    if (from === NEW) {
      step(INSERT);
      writeWhole(out, shape, type.item, now[index]);
      continue;
    }
    seek(from);
    cursor++;
    if (sameBlob(now[index], base[from])) kept++;
    else {
      step(CHANGE);
      writeChange(out, shape, type.item, now[index], base[from]);
    }
  }
  seek(base.length);
  out.writeBits(KEEP, 2);
  out.writeCount(0);
  if (type.hasIds) writeIds(out, now, base, sources);
}

/** `now` differs from `base`. */
function writeChange(out: BitWriter, shape: PlainShape, node: PlainNode, now: Tree, base: Tree): void {
  if ("inner" in node) {
    if (base === absentOf(node)) writeWhole(out, shape, node.inner, now);
    else if (writeFlag(out, now !== absentOf(node))) writeChange(out, shape, node.inner, now, base);
    return;
  }
  if (node.kind !== "named") return writeScalar(out, node, now);
  const type = shape.types[node.index]!;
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
  if (type.kind === "list") return writeSteps(out, shape, type, parts, old);
  for (let i = 0; i < parts.length; i++) {
    if (writeFlag(out, !sameBlob(parts[i], old[i]))) writeChange(out, shape, partOf(type, i), parts[i], old[i]);
  }
}

export function writePlain(out: BitWriter, type: PlainType, snapshot: Snapshot): void {
  writeWhole(out, type, type.root, snapshot[0]);
}

/** Each player who joins is sent the same snapshots. */
const encoded: WeakMap<Snapshot, Payload> = /* @__PURE__ */ new WeakMap();

/** In a record, a field that has its default takes one bit. */
export function writePlainField(out: BitWriter, type: PlainType, snapshot: Snapshot): void {
  if (!writeFlag(out, !sameBlob(snapshot, type.initial))) return;
  let bits = encoded.get(snapshot);
  if (!bits) {
    const own = new BitWriter();
    writePlain(own, type, snapshot);
    encoded.set(snapshot, (bits = own.toPayload()));
  }
  splice(out, bits.words, 0, bits.bitLength);
}

export function writePlainChange(out: BitWriter, type: PlainType, now: Snapshot, base: Snapshot): void {
  writeChange(out, type, type.root, now[0], base[0]);
}
