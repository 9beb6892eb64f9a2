/** Code that stores, compares, writes and reads one leaf. */
import type { Code as WireCode, PlainLayout, Range, WordCode } from "../../runtime/wire/layout/layout.js";
import { type Leaf as WireLeaf, bitsOf, isBlob, isPair } from "../../runtime/wire/layout/leaves.js";
import { comment, labelled, limit, literal, plus, quote, type Lines } from "./syntax.js";

/** Plain data also has the name of its `PlainType` in the file. */
export type Code = Exclude<WireCode, PlainLayout> | (PlainLayout & { readonly type: string });

export interface Leaf extends WireLeaf {
  readonly code: Code;
  readonly place: string;
  /** The end of the names of its locals, and of those that hold one of its words. */
  readonly name: string;
  readonly wordNames: readonly string[];
}

/** Where generated code finds the words of a value. */
export interface Slot {
  /** The value of a word, or of a blob. */
  readonly value: string;
  /** An array and an index, as arguments. */
  readonly span: string;
}

/** The span of a value on its way to or from the wire. */
export const SCRATCH = `scratch, ${labelled({ at: 0 })}`;

export function wordsOf({ code, word }: Leaf): number[] {
  return isPair(code) ? [word, word + 1] : [word];
}

export function wordAt(row: string, word: number): string {
  return `words[${plus(row, word)}]`;
}

export function slotIn(row: string, { code, word }: Leaf): Slot {
  const index = plus(row, word);
  return { value: isBlob(code) ? `${code.kind}At(rows, ${index})` : `words[${index}]!`, span: `words, ${index}` };
}

/** Names the declaration that the first line came from. */
export function named(lines: Lines, place: string): Lines {
  return lines.map((line, index) => (index === 0 ? `${line} ${comment(place)}` : line));
}

export function store(row: string, { code, word }: Leaf, value: string): string {
  return isBlob(code) ? `storeBlob(rows, ${plus(row, word)}, ${value});` : `${wordAt(row, word)} = ${value};`;
}

export function storeDefault(row: string, leaf: Leaf): Lines {
  const { code } = leaf;
  if (isPair(code)) return wordsOf(leaf).map((word, half) => `${wordAt(row, word)} = ${code.initial[half]};`);
  if (code.kind === "plain") return [store(row, leaf, `${code.type}.initial`)];
  return [store(row, leaf, code.kind === "id" ? "0" : code.kind === "bytes" ? "NO_BYTES" : literal(code.initial))];
}

export function copy(from: string, to: string, leaf: Leaf): string {
  if (isPair(leaf.code)) return `copyPair(${slotIn(from, leaf).span}, ${plus(to, leaf.word)});`;
  return store(to, leaf, slotIn(from, leaf).value);
}

/** Conditions, of which one holds if two rows differ in a leaf. */
export function differences(a: string, b: string, leaf: Leaf): string[] {
  if (isBlob(leaf.code)) return [`blobsDiffer(rows, ${plus(a, leaf.word)}, ${plus(b, leaf.word)})`];
  return wordsOf(leaf).map((word) => `${wordAt(a, word)} !== ${wordAt(b, word)}`);
}

function initialPair([initialLow, initialHigh]: readonly number[]): string {
  return labelled({ initialLow: initialLow!, initialHigh: initialHigh! });
}

/** With `raw`, a word goes without the bit that says whether it is the default, and bytes are the game's own array. */
export function writeWhole(code: Code, { value, span }: Slot, raw: boolean = false): string {
  switch (code.kind) {
    case "word":
      if (raw || code.last < 2) return `out.writeBits(${value}, ${bitsOf(code)});`;
      return `writeWord(out, ${value}, ${labelled({ initial: code.initial, bits: bitsOf(code) })});`;
    case "id":
      return `writeId(out, ${value});`;
    case "double":
      return `writeDouble(out, ${span}, ${initialPair(code.initial)});`;
    case "long":
      return `writeLong(out, ${span}, ${initialPair(code.initial)});`;
    case "string":
      return `writeText(out, ${value}, ${quote(code.initial)});`;
    case "bytes":
      return raw ? `writeBytesPart(out, ${value});` : `writeByteArray(out, ${value});`;
    case "plain":
      return `${raw ? "writePlainPart" : "writePlainField"}(out, ${code.type}, ${value});`;
  }
}

/** The twin of `writeWhole`. For a pair it is a call that fills `span`, which `checkPair` must follow. */
export function readWhole(code: Code, span: string, raw: boolean = false): string {
  switch (code.kind) {
    case "word": {
      const bits = bitsOf(code);
      const word =
        raw || code.last < 2
          ? `input.readBits(${bits})`
          : `readWord(input, ${labelled({ initial: code.initial, bits })})`;
      return code.single === undefined && code.last === 2 ** bits - 1 ? word : checkWord(code, word);
    }
    case "id":
      return "readId(input)";
    case "double":
      return `readDouble(input, ${span}, ${initialPair(code.initial)})`;
    case "long":
      return `readLong(input, ${span}, ${initialPair(code.initial)})`;
    case "string":
      return `readText(input, ${quote(code.initial)}, ${labelled({ maxLength: limit(code.maxLength) })})`;
    case "bytes":
      return `${raw ? "readBytesPart(input, " : "readByteArray(input, "}${labelled({ maxLength: limit(code.maxLength) })})`;
    case "plain":
      return raw ? `readPlainPart(input, ${code.type}, resolver)` : `readPlainField(input, ${code.type})`;
  }
}

function rangeArguments(range: Range): string {
  return range ? `, ${labelled(range)}` : "";
}

export function checkWord(code: WordCode, word: string): string {
  if (code.single !== undefined) return `checkSingle(input, ${word}${rangeArguments(code.single)})`;
  if (code.wraps) return `${word} & ${code.last}`;
  return code.last === 2 ** 32 - 1 ? word : `checkWord(${word}, ${labelled({ last: code.last })})`;
}

export function checkPair(code: Code, span: string): Lines {
  return code.kind === "double" ? [`checkDouble(input, ${span}${rangeArguments(code.range)});`] : [];
}
