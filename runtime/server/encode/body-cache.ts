import { headWithNumber, numberOfHead, tagOf } from "../../store/history.js";
import { type Rows, withRoom } from "../../store/rows.js";
import type { Access } from "../../wire/access.js";
import { BitWriter, bitsAt, splice } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, olderTickOf } from "../../wire/messages/delta.js";
import type { BodyList, CommonTable } from "../capture/common-table.js";
import { type VisibleEntry, type VisibleList, isShared } from "../visibility/visible-list.js";

/** If listed sets hold the common entities this many times over, to find which they hold costs more than to encode all. */
const MIN_USES_TO_ENCODE_ALL = 2;

/** In place of the length of a body. */
const enum Length {
  Unknown = 0,
  NoBody = -1,
}

function lowestBitOf(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

/** Where a history has its two words in `BodyCache.bodies`. */
function placeOf(head: number): number {
  return numberOfHead(head) << 1;
}

/**
 * This state's bodies against one pair of bases. A stranger's body is encoded once, however many players get it.
 * It is found by the entity's history for a listed set, and by its rank for a broad one.
 */
export class BodyCache implements BodyList {
  bases!: DeltaBases;
  readonly bits: BitWriter = new BitWriter(1024);
  /** Filled by `CommonTable` after `startCommon`. Until then, the count is -1. */
  ranks: Int32Array = new Int32Array(0);
  bounds: Int32Array = new Int32Array(1);
  count: number = -1;
  /** Written by `DeltaEncoder`: how many entries the listed sets have that will call `order`, or Infinity for a broad set. */
  demand: number = 0;
  /** At `placeOf` each history: the length of its body, and then the body if it fits in a word, or its start in `bits`. */
  private bodies: Int32Array = new Int32Array(0);
  /** The places in `bodies` that are in use, unless all are. */
  private used: Int32Array = new Int32Array(0);
  private usedCount: number = 0;
  private hasAll: boolean = false;
  /** A bit for each history that has been ordered. */
  private ordered: Int32Array = new Int32Array(0);

  constructor(
    private readonly rows: Rows,
    private readonly common: CommonTable,
    private readonly plainAccess: Access,
  ) {}

  /** Whether the demand is for the bodies of all common entities. */
  get needsAll(): boolean {
    return this.demand >= MIN_USES_TO_ENCODE_ALL * this.common.replicas.length;
  }

  reset(bases: DeltaBases): void {
    if (this.hasAll) this.bodies.fill(Length.Unknown);
    else for (let i = 0; i < this.usedCount; i++) this.bodies[this.used[i]!] = Length.Unknown;
    this.hasAll = false;
    this.bases = bases;
    this.usedCount = this.demand = 0;
    this.count = -1;
    this.bits.reset();
  }

  /** Comes before any use by history. */
  reserveBodies(): void {
    const histories = this.rows.headCount;
    this.bodies = withRoom(this.bodies, histories * 2);
    this.used = withRoom(this.used, histories);
    this.ordered = withRoom(this.ordered, (histories + 31) >>> 5);
  }

  /** Whether, masks apart, the player's body is every stranger's. Once true it stays so, as the older base never moves back. */
  isOrdinary({ replica, access, since }: VisibleEntry): boolean {
    const { bases } = this;
    return (
      access === this.plainAccess &&
      replica.rank >= 0 &&
      (olderTickOf(bases, since) === bases.older || since === replica.bornAt)
    );
  }

  /** Says which bodies a player will need. */
  order({ heads, count }: VisibleList): void {
    this.reserveBodies();
    if (this.count >= 0) return this.keepAll();
    const { ordered } = this;
    for (let i = 0; i < count; i++) {
      if (!isShared(heads[i]!)) continue;
      const history = numberOfHead(heads[i]!);
      ordered[history >> 5]! |= 1 << history;
    }
  }

  /** Encodes those that have been ordered among 32 histories. */
  encodeOrdered(word: number): void {
    for (let bits = this.ordered[word]!; bits !== 0; bits &= bits - 1) {
      this.encodeShared(headWithNumber(word * 32 + lowestBitOf(bits)));
    }
    this.ordered[word] = 0;
  }

  /** Appends a stranger's body to `out`, and returns whether the entity has one. */
  copyShared(head: number, out: BitWriter): boolean {
    const { bodies } = this;
    const at = placeOf(head);
    if (bodies[at] === Length.Unknown) this.encodeShared(head);
    const length = bodies[at]!;
    if (length === Length.NoBody) return false;
    if (length <= 32) out.writeBits(bodies[at + 1]!, length);
    else splice(out, this.bits.words, bodies[at + 1]!, bodies[at + 1]! + length);
    return true;
  }

  /**
   * Does the same for the entries from `rank` on, for as long as each has a shared body that is ready and fits in a word.
   * Returns the rank of the first that has not.
   */
  copyShort({ heads, count }: VisibleList, rank: number, out: BitWriter): number {
    const { bodies } = this;
    let bit = out.bitLength;
    const room = (bit >> 5) + count - rank + 2;
    if (room > out.words.length) out.grow(room);
    const { words } = out;
    let word = words[bit >> 5]!;
    for (; rank < count; rank++) {
      const head = heads[rank]!;
      if (!isShared(head)) break;
      const at = placeOf(head);
      const length = bodies[at]!;
      if (length <= 0 || length > 32) break;
      const body = bodies[at + 1]!;
      words[bit >> 5] = word |= body << bit;
      // A full word gives way to the bits that did not fit. No branch, since a processor cannot foresee when it is full.
      const isFull = ((bit & 31) + length) >> 5;
      word = (word & (isFull - 1)) | ((body >>> 1) >>> ~bit);
      bit = (bit + length) | 0;
    }
    words[bit >> 5] = word;
    out.bitLength = bit;
    return rank;
  }

  /** Makes room for the bodies of this many common entities, which come in a row. */
  startCommon(capacity: number): void {
    this.ranks = withRoom(this.ranks, capacity);
    this.bounds = withRoom(this.bounds, capacity + 1);
    this.bounds[0] = this.bits.bitLength;
    this.count = 0;
  }

  /** The index in `ranks`, at most `limit`, at which the consecutive ranks from index `first` on end. */
  endOfRun(first: number, limit: number): number {
    const { ranks } = this;
    const offset = ranks[first]! - first;
    // Ranks only grow, so if the last is where it would be without gaps, there are none.
    if (ranks[limit - 1] === offset + limit - 1) return limit;
    let end = first + 1;
    while (ranks[end] === offset + end) end++;
    return end;
  }

  private encodeShared(head: number): void {
    const { common, bits, bases, plainAccess } = this;
    const rank = tagOf(this.rows.heads, head);
    const start = bits.bitLength;
    if (common.hasBody(rank, bases, plainAccess)) common.writeBody(bits, rank, bases, plainAccess);
    this.keep(head, start, bits.bitLength);
    this.used[this.usedCount++] = placeOf(head);
  }

  private keepAll(): void {
    if (this.hasAll) return;
    const { common, ranks, bounds, count } = this;
    if (count < common.replicas.length) this.bodies.fill(Length.NoBody);
    for (let i = 0; i < count; i++) this.keep(common.headOf(ranks[i]!), bounds[i]!, bounds[i + 1]!);
    this.hasAll = true;
  }

  private keep(head: number, start: number, end: number): void {
    const { bodies } = this;
    const length = end - start;
    bodies[placeOf(head)] = length || Length.NoBody;
    bodies[placeOf(head) + 1] = length <= 32 ? bitsAt(this.bits.words, start, length) : start;
  }
}
