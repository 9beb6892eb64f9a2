/** Writes leaves and rows from a layout alone. They are the twins of `readLeaf` and `RowDecoder`. */
import { type Rows, sameBlob } from "../../store/rows.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { Code, PlainNode } from "../layout/layout.js";
import { type Leaf, bitsOf, isGuessed, isPair } from "../layout/leaves.js";
import { flatten } from "../plain/pages.js";
import { writePlainPart } from "../plain/plain-parts.js";
import type { Branch, PlainType, Tree } from "../plain/tree.js";
import { INSERT, KEEP, SEEK, absentOf, partOf, plainAt } from "../plain/tree.js";
import { writePlain, writePlainField } from "../plain/write.js";
import { blobsDiffer, stringAt, writeText } from "../values/blob-codes.js";
import { bytesAt } from "../values/byte-arrays.js";
import { writeCapturedPart } from "../values/byte-parts.js";
import { writeDouble, writeLong } from "../values/pair-codes.js";
import { writeFlag, writeId, writeNumber, writeWord } from "../values/word-codes.js";
import { plainTypeOf } from "./read-leaf.js";

/** Outside a row, a word is `raw`: it has no bit that says whether it is the default. */
export function writeLeaf(out: BitWriter, code: Code, rows: Rows, at: number, raw: boolean = false): void {
  const { words } = rows;
  switch (code.kind) {
    case "word": {
      const bits = bitsOf(code);
      return raw || bits < 2 ? out.writeBits(words[at]!, bits) : writeWord(out, words[at]!, code.initial, bits);
    }
    case "id":
      return writeId(out, words[at]!);
    case "double":
    case "long":
      return (code.kind === "long" ? writeLong : writeDouble)(out, words, at, code.initial[0]!, code.initial[1]!);
    case "string":
      return writeText(out, stringAt(rows, at), code.initial);
    case "bytes":
      return writeCapturedPart(out, bytesAt(rows, at));
    case "plain":
      return (raw ? writePlainPart : writePlainField)(out, plainTypeOf(code), plainAt(rows, at));
  }
}

/** A change of plain data that keeps no item of a list. It spares a page the code that finds the shortest one. */
function writeReplacement(out: BitWriter, plain: PlainType, node: PlainNode, now: Tree, base: Tree): void {
  const writeWhole = (root: PlainNode, tree: Tree): void => writePlain(out, { ...plain, root }, [tree]);
  if ("inner" in node) {
    if (base === absentOf(node)) writeWhole(node.inner, now);
    else if (writeFlag(out, now !== absentOf(node))) writeReplacement(out, plain, node.inner, now, base);
    return;
  }
  const type = node.kind === "named" ? plain.types[node.index]! : null;
  // Another variant, no single part that has changed, or no patch.
  if (type || node.kind === "bytes") out.writeBoolean(type?.kind === "union");
  if (!type || type.kind === "union") return writeWhole(node, now);
  const old = base as Branch;
  for (const [index, part] of flatten(now as Branch).entries()) {
    if (type.kind === "list") {
      out.writeBits(INSERT, 2);
      writeWhole(type.item, part);
    } else if (writeFlag(out, !sameBlob(part, old[index]))) {
      writeReplacement(out, plain, partOf(type, index), part, old[index]);
    }
  }
  if (type.kind !== "list") return;
  out.writeBits(SEEK, 2);
  out.writeSigned(old.length);
  out.writeBits(KEEP, 2);
  out.writeCount(0);
}

/** Writes a block of row `now` as a change from row `base`, with no line to guess from. The block is always a general one. */
export function writeBlockChange(out: BitWriter, leaves: readonly Leaf[], rows: Rows, now: number, base: number): void {
  const { words } = rows;
  out.writeBoolean(true);
  if (leaves.some(({ code }) => isGuessed(code))) out.writeBoolean(true);
  for (const { code, word } of leaves) {
    const [at, from] = [now + word, base + word];
    const [value, old] = [words[at]!, words[from]!];
    const differs = value !== old || (isPair(code) ? words[at + 1] !== words[from + 1] : blobsDiffer(rows, at, from));
    if (isGuessed(code)) writeNumber(out, value, old, 0, (value - old) | 0, bitsOf(code));
    else if (!writeFlag(out, differs) || (code.kind === "word" && code.last === 1)) continue;
    else if (code.kind === "double") {
      out.writeBoolean(true);
      for (const half of [value, words[at + 1]!]) out.writeBits(half, 32);
    } else if (code.kind === "plain") {
      writeReplacement(out, plainTypeOf(code), code.root, plainAt(rows, at)[0], plainAt(rows, from)[0]);
    } else {
      if (code.kind === "bytes") out.writeBoolean(false);
      writeLeaf(out, code, rows, at);
    }
  }
}
