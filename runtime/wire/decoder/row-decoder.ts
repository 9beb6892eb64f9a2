import type { RowLayout, Rows } from "../../store/rows.js";
import { type Access, type Audience, admits } from "../access.js";
import type { BitReader } from "../bits/bit-reader.js";
import { readPlainChange } from "../plain/read.js";
import { plainAt } from "../plain/tree.js";
import { checkDouble } from "../values/bit-patterns.js";
import { storeBlob } from "../values/blob-codes.js";
import { bytesAt, readBytesChange } from "../values/byte-arrays.js";
import { readDoubleChange } from "../values/pair-codes.js";
import { lead, nearLength, nearMiss, readNumber } from "../values/word-codes.js";
import type { ClassLayout, WordCode } from "../layout/layout.js";
import { type Leaf, bitsOf, isBlob, isGuessed, leavesOf, stepLimit } from "../layout/leaves.js";
import { boundsOf, checked, plainTypeOf, readLeaf, storeDefault } from "./read-leaf.js";

/** Stands for a word when bits belong to a whole block of fields. */
export const BLOCK = -1;

/** Hears that the bits since its last call were for the leaf that starts at `word`. */
export type Charge = (word: number) => void;

/** The rows of a delta, as `RowCodec.readDelta` names them. */
export interface DeltaRows {
  readonly rows: Rows;
  readonly to: number;
  readonly base: number;
  readonly older: number;
  readonly slope: number;
}

export function rowLayoutOf({ size, fields }: ClassLayout): RowLayout {
  const leaves = fields.flatMap((field) => leavesOf(field.value));
  return { size, blobs: leaves.filter(({ code }) => isBlob(code)).map(({ word }) => word) };
}

/** Reads rows from a layout alone. It is slower than generated code. */
export class RowDecoder implements RowLayout {
  readonly size: number;
  readonly blobs: readonly number[];
  private readonly blocks: readonly { readonly audience: Audience; readonly leaves: readonly Leaf[] }[];

  constructor(layout: ClassLayout) {
    const { fields, sections } = layout;
    const leaves = fields.flatMap((field) => leavesOf(field.value));
    const byWord = new Map(leaves.map((leaf) => [leaf.word, leaf]));
    ({ size: this.size, blobs: this.blobs } = rowLayoutOf(layout));
    this.blocks = sections.flatMap(({ audience, blocks }) =>
      blocks.map((words) => ({ audience, leaves: words.map((word) => byWord.get(word)!) })),
    );
  }

  readWhole(input: BitReader, rows: Rows, at: number, access: Access, charge: Charge): void {
    for (const { audience, leaves } of this.blocks) {
      const isVisible = admits(audience, access);
      for (const { code, word } of leaves) {
        if (isVisible) readLeaf(input, code, rows, at + word);
        else storeDefault(code, rows, at + word);
        charge(word);
      }
    }
  }

  readDelta(input: BitReader, delta: DeltaRows, access: Access, charge: Charge): void {
    delta.rows.copy(this, delta.base, delta.to);
    for (const { audience, leaves } of this.blocks) {
      if (admits(audience, access)) readBlock(input, leaves, delta, charge);
    }
  }
}

function readMode(input: BitReader, leaves: readonly Leaf[]): "tiny" | "small" | "general" {
  // With no number in it, a tiny block is an unchanged one, and there is no small one.
  if (!input.readBoolean()) return "tiny";
  return leaves.some(({ code }) => isGuessed(code)) && !input.readBoolean() ? "small" : "general";
}

function readBlock(input: BitReader, leaves: readonly Leaf[], delta: DeltaRows, charge: Charge): void {
  const mode = readMode(input, leaves);
  charge(BLOCK);
  for (const leaf of leaves) {
    if (mode === "general") readGeneral(input, leaf, delta);
    else readNear(input, leaf, delta, mode === "small" ? 1 : 0);
    charge(leaf.word);
  }
}

function leadOf(code: WordCode, word: number, { rows: { words }, base, older, slope }: DeltaRows): number {
  const spare = code.wraps ? 32 - bitsOf(code) : 0;
  return lead(((words[base + word]! - words[older + word]!) << spare) >> spare, slope, stepLimit(code));
}

function readNear(input: BitReader, { code, word }: Leaf, delta: DeltaRows, small: number): void {
  if (!isGuessed(code)) return;
  const ahead = leadOf(code, word, delta);
  if (ahead === 0 && code.motion === "steps") return;
  const { words } = delta.rows;
  const miss = nearMiss(input.peek(), small);
  input.skip(nearLength(miss, small));
  words[delta.to + word] = checked(input, code, (words[delta.base + word]! + ahead + miss) | 0);
}

function readGeneral(input: BitReader, { code, word }: Leaf, delta: DeltaRows): void {
  const { rows, base, older, slope } = delta;
  const { words } = rows;
  const at = delta.to + word;
  if (isGuessed(code)) {
    words[at] = checked(input, code, readNumber(input, words[base + word]!, leadOf(code, word, delta), bitsOf(code)));
    return;
  }
  if (!input.readBoolean()) return;
  if (code.kind === "word" && code.last === 1) words[at]! ^= 1;
  else if (code.kind === "double") {
    readDoubleChange(input, words, at, base + word, older + word, slope);
    checkDouble(input, words, at, ...boundsOf(code.range));
  } else if (code.kind === "plain") {
    storeBlob(rows, at, readPlainChange(input, plainTypeOf(code), plainAt(rows, base + word)));
  } else if (code.kind === "bytes" && code.patches) {
    storeBlob(rows, at, readBytesChange(input, bytesAt(rows, base + word), code.maxLength));
  } else readLeaf(input, code, rows, at);
}
