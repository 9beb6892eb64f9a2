import { headWithNumber, numberOfHead, tagOf } from "../../store/history.js";
import { type Rows, withRoom } from "../../store/rows.js";
import type { Access } from "../../wire/access.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, olderTickOf } from "../../wire/messages/delta.js";
import type { ChangeLog } from "../capture/change-log.js";
import type { CommonTable } from "../capture/common-table.js";
import { type VisibleEntry, type VisibleList, isShared } from "../visibility/visible-list.js";

/** If listed sets hold the common entities this many times over, to find which they hold costs more than to encode all. */
const MIN_USES_TO_ENCODE_ALL = 2;

const oneRank = new Int32Array(1);

function lowestBitOf(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

/** Where a history has its two words in `BodyCache.spans`. */
export function spanOf(head: number): number {
  return numberOfHead(head) << 1;
}

/**
 * This state's bodies against one pair of bases. A stranger's body is encoded once, however many players get it.
 * It is found by the entity's history for a listed set, and by its rank for a broad one.
 */
export class BodyCache {
  bases!: DeltaBases;
  readonly bits: BitWriter = new BitWriter(1024);
  /** At `spanOf` each history: where its body starts and ends. The end is 0 until it has been encoded. */
  spans: Int32Array = new Int32Array(0);
  /** After `encodeCommon`: the ranks of the common entities that have a body, and the bits around each body. */
  ranks: Int32Array = new Int32Array(0);
  bounds: Int32Array = new Int32Array(1);
  /** Written by `DeltaEncoder`: how many entries the listed sets have that will call `order`. */
  demand: number = 0;
  /** -1 until `encodeCommon`. */
  private commonCount: number = -1;
  /** The indexes in `spans` that are in use. */
  private used: Int32Array = new Int32Array(0);
  private usedCount: number = 0;
  /** A bit for each history that has been ordered. */
  private ordered: Int32Array = new Int32Array(0);

  constructor(
    private readonly rows: Rows,
    private readonly common: CommonTable,
    private readonly changeLog: ChangeLog,
    private readonly plainAccess: Access,
  ) {}

  reset(bases: DeltaBases): void {
    for (let i = 0; i < this.usedCount; i++) this.spans[this.used[i]! + 1] = 0;
    this.bases = bases;
    this.usedCount = this.demand = 0;
    this.commonCount = -1;
    // So that no body ends at 0.
    this.bits.reset().writeBits(0, 1);
  }

  /** Comes before any use by history. */
  reserveSpans(): void {
    const histories = this.rows.headCount;
    this.spans = withRoom(this.spans, histories * 2);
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
    this.reserveSpans();
    if (this.demand >= MIN_USES_TO_ENCODE_ALL * this.common.replicas.length) return this.encodeAll();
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

  /** The span is empty if the entity has no body. */
  encodeShared(head: number): void {
    const { common, spans, bits, bases, plainAccess } = this;
    const at = spanOf(head);
    const rank = (oneRank[0] = tagOf(this.rows.heads, head));
    spans[at] = spans[at + 1] = bits.bitLength;
    if (common.hasBody(rank, bases, plainAccess))
      common.writeBodies(bits, oneRank, 1, bases, plainAccess, spans, at + 1);
    this.used[this.usedCount++] = at;
  }

  /** Encodes the bodies of all common entities in a row, unless it has done so. Returns their number. */
  encodeCommon(): number {
    if (this.commonCount >= 0) return this.commonCount;
    const count = (this.commonCount = this.findChanged());
    const { ranks, bits } = this;
    const bounds = (this.bounds = withRoom(this.bounds, count + 1));
    bounds[0] = bits.bitLength;
    this.common.writeBodies(bits, ranks, count, this.bases, this.plainAccess, bounds, 1);
    return count;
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

  /** Gives every common entity its span, unless they have one. */
  private encodeAll(): void {
    const { common, spans, used } = this;
    const total = common.replicas.length;
    if (this.usedCount === total) return;
    const count = this.encodeCommon();
    const { ranks, bounds } = this;
    for (let rank = 0, index = 0; rank < total; rank++) {
      const at = (used[rank] = spanOf(common.headOf(rank)));
      spans[at] = bounds[index]!;
      if (index < count && ranks[index] === rank) index++;
      spans[at + 1] = bounds[index]!;
    }
    this.usedCount = total;
  }

  private findChanged(): number {
    const { common, changeLog, plainAccess } = this;
    const { base } = this.bases;
    const total = changeLog.gather(base, common.replicas.length);
    const candidates = changeLog.ranks;
    const ranks = (this.ranks = withRoom(this.ranks, total));
    if (changeLog.isExactFor(base) && !common.hasHiddenFields) {
      ranks.set(candidates.subarray(0, total));
      return total;
    }
    let count = 0;
    for (let i = 0; i < total; i++) {
      // No branch, since a processor cannot foresee which of them have changed.
      const rank = (ranks[count] = candidates[i]!);
      count += Number(common.hasBody(rank, this.bases, plainAccess));
    }
    return count;
  }
}
