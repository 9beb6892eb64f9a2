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
import type { ClassLayout, Code, WordCode } from "../layout/layout.js";
import { type Leaf, bitsOf, blocksOf, isBlob, isGuessed, leavesOf, stepLimit } from "../layout/leaves.js";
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
  return { size, blobs: [...new Set(leaves.filter(({ code }) => isBlob(code)).map(({ word }) => word))] };
}

/** A leaf that a delta codes as the distance from a guess. All have one form, which keeps the loops over them fast. */
class Guess {
  readonly bits: number;
  readonly glides: boolean;
  private readonly limit: number;
  /** The bits above an angle's own. */
  private readonly spare: number;
  /** Any word up to this one is in range. */
  private readonly safe: number;

  constructor(
    private readonly code: WordCode,
    readonly word: number,
  ) {
    this.bits = bitsOf(code);
    this.glides = code.motion === "glides";
    this.limit = stepLimit(code) | 0;
    this.spare = code.wraps ? 32 - this.bits : 0;
    this.safe = code.single === undefined ? Math.min(code.last, 2 ** 30 - 1) | 0 : -1;
  }

  lead(words: Int32Array, base: number, older: number, slope: number): number {
    const { word, spare } = this;
    return lead(((words[base + word]! - words[older + word]!) << spare) >> spare, slope, this.limit);
  }

  checked(input: BitReader, word: number): number {
    return word >= 0 && word <= this.safe ? word : checked(input, this.code, word);
  }
}

interface Block {
  readonly audience: Audience;
  readonly leaves: readonly Leaf[];
  /** For each leaf, and then without those that have none. */
  readonly guessOf: readonly (Guess | null)[];
  readonly guesses: readonly Guess[];
}

/** Reads rows from a layout alone. It is slower than generated code. */
export class RowDecoder implements RowLayout {
  readonly size: number;
  readonly blobs: readonly number[];
  private readonly blocks: readonly Block[];

  constructor(layout: ClassLayout) {
    ({ size: this.size, blobs: this.blobs } = rowLayoutOf(layout));
    this.blocks = blocksOf(layout).map(({ audience, leaves }) => {
      const guessOf = leaves.map(({ code, word }) => (isGuessed(code) ? new Guess(code, word) : null));
      return { audience, leaves, guessOf, guesses: guessOf.filter((guess) => guess !== null) };
    });
  }

  readWhole(input: BitReader, rows: Rows, at: number, access: Access, charge?: Charge): void {
    for (const { audience, leaves } of this.blocks) {
      const isVisible = admits(audience, access);
      for (const { code, word } of leaves) {
        if (isVisible) readLeaf(input, code, rows, at + word);
        else storeDefault(code, rows, at + word);
        charge?.(word);
      }
    }
  }

  readDelta(input: BitReader, delta: DeltaRows, access: Access, charge?: Charge): void {
    const { blocks } = this;
    delta.rows.copy(this, delta.base, delta.to);
    for (let i = 0; i < blocks.length; i++) {
      const block = blocks[i]!;
      if (!admits(block.audience, access)) continue;
      // With no number in it, a tiny block is an unchanged one, and there is no small one.
      const general = block.guesses.length > 0 ? 0b11 : 0b01;
      const mode = input.peek() & general;
      input.skip(1 + (mode & (general >> 1)));
      charge?.(BLOCK);
      if (mode === general) readGeneral(input, block, delta, charge);
      else readNear(input, block.guesses, delta, mode & 1, charge);
    }
  }
}

function readNear(input: BitReader, guesses: readonly Guess[], delta: DeltaRows, small: number, charge?: Charge): void {
  const { to, base, older, slope } = delta;
  const { words } = delta.rows;
  // A block has at most eight leaves of three bits.
  let code = input.peek();
  for (let i = 0; i < guesses.length; i++) {
    const guess = guesses[i]!;
    const ahead = guess.lead(words, base, older, slope);
    if (ahead === 0 && !guess.glides) continue;
    const miss = nearMiss(code, small);
    const length = nearLength(miss, small);
    code >>= length;
    input.skip(length);
    words[to + guess.word] = guess.checked(input, (words[base + guess.word]! + ahead + miss) | 0);
    charge?.(guess.word);
  }
}

function readGeneral(input: BitReader, { leaves, guessOf }: Block, delta: DeltaRows, charge?: Charge): void {
  const { to, base, older, slope } = delta;
  const { words } = delta.rows;
  for (let i = 0; i < leaves.length; i++) {
    const guess = guessOf[i];
    const { code, word } = leaves[i]!;
    if (guess) {
      const ahead = guess.lead(words, base, older, slope);
      words[to + word] = guess.checked(input, readNumber(input, words[base + word]!, ahead, guess.bits));
    } else if (input.readBoolean()) readChange(input, code, word, delta);
    charge?.(word);
  }
}

function readChange(input: BitReader, code: Code, word: number, { rows, to, base, older, slope }: DeltaRows): void {
  const { words } = rows;
  const at = to + word;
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
