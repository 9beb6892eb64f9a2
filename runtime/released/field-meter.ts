/**
 * Code that netgen 0.1.0 generated has no layout. This finds which bits belong to which word of a row by watching that
 * code read them. It stores each word as soon as it has read it, so the bits since the last store are the word's.
 */
import { Rows } from "../store/rows.js";
import { type Access, OWNER, STRANGER, TEAMMATE } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BLOCK, type Charge, type DeltaRows, type RowReader } from "../wire/decoder/row-decoder.js";
import type { RowCodec } from "../wire/values/codecs.js";
import { nearLength, nearMiss } from "../wire/values/word-codes.js";

/** A tiny or small block uses what it has peeked at this often to find its mode, and then once for each value. */
const MODE_USES = 2;

/** A tiny or small block is read in one peek, with no move between its values, so this counts the peek's uses. */
class WatchedReader extends BitReader {
  peekedAt: number = -1;
  peeked: number = 0;
  uses: number = 0;
  private readonly token = {
    valueOf: (): number => {
      this.uses++;
      return this.peeked;
    },
  };

  /** A twin that starts where `input` is. */
  static from(input: BitReader): WatchedReader {
    return Object.assign(new WatchedReader(new Int32Array(0), 0, 0), input);
  }

  override peek(): number {
    this.peekedAt = this.position;
    this.peeked = super.peek();
    this.uses = -MODE_USES;
    return this.token as unknown as number;
  }
}

/** Reads the rows of one entity class. It leaves out their blobs, which have no part in the length of a delta. */
export class FieldMeter implements RowReader {
  readonly size: number;
  readonly blobs: readonly number[] = [];
  /** The row that is read into, then the base, then the older one. `rows` has them behind a proxy. */
  private readonly words: Int32Array;
  private readonly rows: Rows = new Rows(0);
  /** For each word that starts a block, how many bits say that the block is a general one. */
  private readonly modeBits: Uint8Array;
  private input!: WatchedReader;
  /** The position up to which bits have been charged. */
  private mark: number = 0;
  private onStore: (word: number) => void = () => {};

  constructor(
    private readonly codec: RowCodec,
    groupCount: number,
  ) {
    this.size = codec.size;
    this.words = new Int32Array(3 * codec.size);
    this.modeBits = new Uint8Array(codec.size);
    this.rows.words = new Proxy(this.words, {
      set: (words, key, value: number): boolean => {
        const word = Number(key);
        words[word] = value;
        this.onStore(word);
        return true;
      },
    });
    this.findBlocks({ role: OWNER | TEAMMATE | STRANGER, groups: Array<boolean>(groupCount).fill(true) });
  }

  readWhole(source: BitReader, rows: Rows, at: number, access: Access, charge: Charge): void {
    const input = WatchedReader.from(source);
    this.watch(input, (word) => charge(word, this.takeBits()));
    this.codec.readWhole(input, this.rows, 0, access);
    this.handBack(source, rows, at);
  }

  readDelta(source: BitReader, { rows, to, base, older, slope }: DeltaRows, access: Access, charge: Charge): void {
    const { codec, modeBits, size } = this;
    const input = WatchedReader.from(source);
    this.words.set(rows.words.subarray(base, base + size), size);
    this.words.set(rows.words.subarray(older, older + size), 2 * size);
    this.watch(input, (word) => {
      if (input.position === input.peekedAt) return this.chargeNear(word, charge);
      const bits = this.takeBits();
      // A block that the player may not see has no bits at all.
      const mode = Math.min(modeBits[word]!, bits);
      charge(BLOCK, mode);
      charge(word, bits - mode);
    });
    codec.readDelta(input, this.rows, 0, size, 2 * size, slope, access);
    this.handBack(source, rows, to);
  }

  private handBack(source: BitReader, rows: Rows, at: number): void {
    source.position = this.input.position;
    rows.words.set(this.words.subarray(0, this.size), at);
  }

  private chargeNear(word: number, charge: Charge): void {
    const { input } = this;
    const small = input.peeked & 1;
    if (this.mark === input.peekedAt) {
      charge(BLOCK, 1 + small);
      this.mark += 1 + small;
    }
    if (input.uses === 0) return;
    input.uses = 0;
    const bits = nearLength(nearMiss(input.peeked >> (this.mark - input.peekedAt), small), small);
    charge(word, bits);
    this.mark += bits;
  }

  /** In a delta of zeros nothing changes: a block with numbers is one peek, and any other is one bit. */
  private findBlocks(everything: Access): void {
    const { codec, rows, modeBits } = this;
    const input = WatchedReader.from(BitReader.fromBytes(new Uint8Array(codec.size + 1)));
    for (const row of [1, 2]) codec.fillDefaults(rows, row * codec.size);
    this.watch(input, (word) => {
      if (input.position !== input.peekedAt) modeBits[word] = this.takeBits();
      else {
        if (this.mark === input.peekedAt) modeBits[word] = 2;
        this.chargeNear(word, () => {});
      }
    });
    codec.readDelta(input, rows, 0, codec.size, 2 * codec.size, 0, everything);
  }

  private watch(input: WatchedReader, onStore: (word: number) => void): void {
    this.input = input;
    this.mark = input.position;
    this.onStore = onStore;
  }

  private takeBits(): number {
    const bits = this.input.position - this.mark;
    this.mark = this.input.position;
    return bits;
  }
}
