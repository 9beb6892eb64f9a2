/** Writes leaves and rows from a layout alone. They are the twins of `readLeaf` and `RowDecoder`. */
import type { Rows } from "../../store/rows.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { Code } from "../layout/layout.js";
import { type Leaf, bitsOf, isGuessed, isPair } from "../layout/leaves.js";
import { plainAt } from "../plain/tree.js";
import { writePlain, writePlainChange, writePlainField } from "../plain/write.js";
import { blobsDiffer, stringAt, writeText } from "../values/blob-codes.js";
import { bytesAt, writeByteArray, writeBytesChange } from "../values/byte-arrays.js";
import { writeDouble, writeDoubleChange, writeLong } from "../values/pair-codes.js";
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
      return writeByteArray(out, bytesAt(rows, at));
    case "plain":
      return (raw ? writePlain : writePlainField)(out, plainTypeOf(code), plainAt(rows, at));
  }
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
    else if (code.kind === "double") writeDoubleChange(out, words, at, from, from, 0);
    else if (code.kind === "plain") writePlainChange(out, plainTypeOf(code), plainAt(rows, at), plainAt(rows, from));
    else if (code.kind === "bytes") writeBytesChange(out, bytesAt(rows, at), bytesAt(rows, from));
    else writeLeaf(out, code, rows, at);
  }
}
