/** Reads one leaf into a row, as its code says. */
import type { Rows } from "../../store/rows.js";
import type { BitReader } from "../bits/bit-reader.js";
import { takePlainPart } from "../plain/plain-parts.js";
import { bareType } from "../plain/plain-type.js";
import { readPlainField } from "../plain/read.js";
import type { PlainType } from "../plain/tree.js";
import { checkDouble, checkSingle } from "../values/bit-patterns.js";
import { readText, storeBlob } from "../values/blob-codes.js";
import { NO_BYTES, readByteArray } from "../values/byte-arrays.js";
import { takeBytesPart } from "../values/byte-parts.js";
import { readDouble, readLong } from "../values/pair-codes.js";
import { checkWord, readId, readWord } from "../values/word-codes.js";
import type { Code, PlainLayout, Range, WordCode } from "../layout/layout.js";
import { bitsOf, isBlob, isPair } from "../layout/leaves.js";

const plainTypes: WeakMap<PlainLayout, PlainType> = new WeakMap();

export function plainTypeOf(layout: PlainLayout): PlainType {
  if (!plainTypes.has(layout)) plainTypes.set(layout, bareType(layout));
  return plainTypes.get(layout)!;
}

export function boundsOf(range: Range): [min?: number, max?: number] {
  return range ? [Number(range.min), Number(range.max)] : [];
}

/** Wraps an angle. Throws `WireError` for any other word that is out of range. */
export function checked(input: BitReader, code: WordCode, word: number): number {
  if (code.single !== undefined) return checkSingle(input, word, ...boundsOf(code.single));
  return code.wraps ? word & code.last : checkWord(word, code.last);
}

/** Outside a row, a word is `raw`: it has no bit that says whether it is the default. */
export function readLeaf(input: BitReader, code: Code, rows: Rows, at: number, raw: boolean = false): void {
  const { words } = rows;
  switch (code.kind) {
    case "word": {
      const bits = bitsOf(code);
      words[at] = checked(input, code, raw || bits < 2 ? input.readBits(bits) : readWord(input, code.initial, bits));
      return;
    }
    case "id":
      words[at] = readId(input);
      return;
    case "double":
      readDouble(input, words, at, code.initial[0]!, code.initial[1]!);
      return checkDouble(input, words, at, ...boundsOf(code.range));
    case "long":
      return readLong(input, words, at, code.initial[0]!, code.initial[1]!);
    case "string":
      return storeBlob(rows, at, readText(input, code.initial, code.maxLength));
    case "bytes":
      return storeBlob(rows, at, (raw ? takeBytesPart : readByteArray)(input, code.maxLength));
    case "plain":
      return storeBlob(rows, at, (raw ? takePlainPart : readPlainField)(input, plainTypeOf(code)));
  }
}

export function storeDefault(code: Code, rows: Rows, at: number): void {
  if (code.kind === "plain") storeBlob(rows, at, plainTypeOf(code).initial);
  else if (isBlob(code)) storeBlob(rows, at, code.kind === "string" ? code.initial : NO_BYTES);
  else if (isPair(code)) rows.words.set(code.initial, at);
  else rows.words[at] = code.kind === "id" ? 0 : code.initial;
}
