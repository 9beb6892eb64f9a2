import { countBelow } from "../../store/count-below.js";
import { changedAtOf, tagOf } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import { rankOf } from "../../store/sorted-set.js";
import type { Access } from "../../wire/access.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, type Feedback, basesOf, writeDeltaHeader } from "../../wire/messages/delta.js";
import { writeEvents } from "../../wire/messages/events.js";
import { DELTA, startMessage } from "../../wire/messages/message-type.js";
import type { ChangeLog } from "../capture/change-log.js";
import type { CommonTable } from "../capture/common-table.js";
import { type VisibleEntry, type VisibleList, isShared } from "../visibility/visible-list.js";
import { BodyCache } from "./body-cache.js";
import type { EntityEncoder } from "./entity-encoder.js";
import type { Feed } from "./feed.js";
import { RunList } from "./run-list.js";
import type { Slab } from "./slab.js";

/** Caches that outlast a state without use. */
const SPARE_CACHES = 8;

/** Gives a client's delta for this state. The bytes may be shared with others, and are never written to. */
export interface DeltaSource {
  encode(feed: Feed, feedback: Feedback | null): Uint8Array;
}

export interface NewsSource {
  /** Whether this state differs, for a client, from the one before it. */
  hasNews(feed: Feed): boolean;
}

/** The one way to encode a delta: choose the entities, fetch each body from a cache, and write the runs. */
export class DeltaEncoder implements DeltaSource, NewsSource {
  private tick: number = 0;
  /** From the state before to this one. */
  private step: DeltaBases | null = null;
  /** One for each pair of bases in this state, and then the spare ones. */
  private readonly caches: BodyCache[] = [];
  private cacheCount: number = 0;
  private readonly runs: RunList = new RunList();
  /** The bodies for one listed set, in its order. */
  private readonly gathered: BitWriter = new BitWriter(1024);
  private readonly out: BitWriter = new BitWriter(1024);

  constructor(
    private readonly sendEvery: number,
    private readonly rows: Rows,
    private readonly common: CommonTable,
    private readonly changeLog: ChangeLog,
    private readonly entities: EntityEncoder,
    private readonly plainAccess: Access,
    private readonly slab: Slab,
  ) {}

  startState(tick: number): void {
    this.tick = tick;
    this.step = null;
    if (this.caches.length > this.cacheCount + SPARE_CACHES) this.caches.length = this.cacheCount + SPARE_CACHES;
    this.cacheCount = 0;
  }

  /** Fills the caches ahead of these feeds' turns, for all pairs of bases at once, so that each part of memory is fetched once. */
  prefetch(listed: readonly Feed[], broad: readonly Feed[]): void {
    for (const feed of listed) this.cacheFor(feed).demand += feed.visible.entries.count;
    for (const feed of broad) this.cacheFor(feed).demand = Infinity;
    const caches = this.caches.slice(0, this.cacheCount);
    const whole = caches.filter((cache) => cache.needsAll).sort((a, b) => a.bases.base - b.bases.base);
    if (whole.length > 0) this.encodeCommon(whole);
    if (listed.length === 0) return;
    for (const feed of listed) this.cacheFor(feed).order(feed.visible.entries);
    const histories = this.rows.headCount;
    for (let word = 0; word * 32 < histories; word++) for (const cache of caches) cache.encodeOrdered(word);
  }

  encode(feed: Feed, feedback: Feedback | null): Uint8Array {
    const { visible, queue, budget } = feed;
    const cache = this.cacheFor(feed);
    const out = startMessage(this.out, DELTA);
    writeDeltaHeader(out, cache.bases, this.sendEvery, budget !== null, feedback);
    writeEvents(out, queue.packs, queue.firstAfter(cache.bases.base), this.tick);
    const isGathered = visible.isListed && !budget;
    if (budget) budget.choose(cache, this.runs, out.bitLength, queue.calledAfter(cache.bases.base));
    else if (isGathered) this.chooseListed(visible.entries, cache);
    else this.chooseBroad(visible.entries, cache);
    this.runs.write(out, (isGathered ? this.gathered : cache.bits).words);
    return this.slab.copyWritten(out);
  }

  hasNews({ visible: { entries, isListed }, queue }: Feed): boolean {
    const { tick, common } = this;
    const { heads } = this.rows;
    const before = tick - this.sendEvery;
    if (queue.hasAfter(before)) return true;
    const step = (this.step ??= basesOf(tick, before, before));
    for (let i = 0; i < entries.count; i++) {
      const head = entries.heads[i]!;
      if (isShared(head) && changedAtOf(heads, head) <= before) continue;
      const entry = entries.at(i);
      if (entry.access && this.entities.hasBody(entry, step)) return true;
    }
    const changed = isListed ? null : this.changeLog.entryFor(tick);
    for (let i = 0; changed && i < changed.count; i++) {
      const rank = tagOf(heads, changed.heads[i]!);
      if (rank >= 0 && !entries.of(common.replicas[rank]!) && common.hasBody(rank, step, this.plainAccess)) return true;
    }
    return false;
  }

  private cacheFor({ acks: { base, oldest } }: Feed): BodyCache {
    const { caches } = this;
    for (let i = 0; i < this.cacheCount; i++) {
      if (caches[i]!.bases.base === base && caches[i]!.bases.older === oldest) return caches[i]!;
    }
    const cache = (caches[this.cacheCount++] ??= new BodyCache(this.rows, this.common, this.plainAccess));
    cache.reset(basesOf(this.tick, base, oldest));
    return cache;
  }

  /** `caches` are in order of their bases. */
  private encodeCommon(caches: readonly BodyCache[]): void {
    const { common, changeLog } = this;
    const count = changeLog.gather(caches[0]!.bases.base, common.replicas.length);
    for (const cache of caches) cache.startCommon(count);
    common.writeBodies(caches, changeLog.ranks, count, this.plainAccess);
  }

  private chooseListed(entries: VisibleList, cache: BodyCache): void {
    const { runs, gathered } = this;
    const { count } = entries;
    runs.reset(count);
    gathered.reset();
    cache.reserveBodies();
    for (let rank = 0; rank < count; rank++) {
      const first = rank;
      const start = gathered.bitLength;
      while (rank < count && this.gather(entries, rank, cache)) rank = cache.copyShort(entries, rank + 1, gathered);
      if (rank > first) runs.add(first, rank - first, start, gathered.bitLength);
    }
  }

  /** Returns whether the entry has a body. */
  private gather(entries: VisibleList, rank: number, cache: BodyCache): boolean {
    if (!isShared(entries.heads[rank]!)) {
      const entry = entries.at(rank);
      if (entry.masks || !cache.isOrdinary(entry)) return this.writePersonal(entry, cache.bases, this.gathered);
      entries.markShared(rank);
    }
    return cache.copyShared(entries.heads[rank]!, this.gathered);
  }

  /** The common entities, around the player's exceptions. Each exception ends a run, unless only a mask makes it one. */
  private chooseBroad(exceptions: VisibleList, cache: BodyCache): void {
    if (cache.count < 0) this.encodeCommon([cache]);
    const { runs } = this;
    const { count } = cache;
    runs.reset(count + exceptions.count);
    /** What to add to a common rank to get the player's. */
    let shift = 0;
    let next = 0;
    for (const entry of exceptions.all) {
      const isCommon = entry.replica.rank >= 0;
      const rank = isCommon ? entry.replica.rank : rankOf(this.common.replicas, entry.id);
      // No search is needed while all before it have changed.
      const index = rank < count && cache.ranks[rank] === rank ? rank : countBelow(cache.ranks, count, rank);
      this.addCommon(next, index, shift, cache);
      next = isCommon && index < count && cache.ranks[index] === rank ? index + 1 : index;
      const endsRun = !cache.isOrdinary(entry);
      if (endsRun) runs.endRun();
      if (entry.access) this.addPersonal(entry, rank + shift, cache);
      if (endsRun) runs.endRun();
      shift += (entry.access ? 1 : 0) - (isCommon ? 1 : 0);
    }
    this.addCommon(next, count, shift, cache);
  }

  private addCommon(first: number, limit: number, shift: number, cache: BodyCache): void {
    const { ranks, bounds } = cache;
    for (let end = first; first < limit; first = end) {
      end = cache.endOfRun(first, limit);
      this.runs.add(ranks[first]! + shift, end - first, bounds[first]!, bounds[end]!);
    }
  }

  private addPersonal(entry: VisibleEntry, rank: number, { bits, bases }: BodyCache): void {
    const start = bits.bitLength;
    if (this.writePersonal(entry, bases, bits)) this.runs.add(rank, 1, start, bits.bitLength);
  }

  /** Returns whether the entry has a body. */
  private writePersonal(entry: VisibleEntry, bases: DeltaBases, out: BitWriter): boolean {
    if (entry.masks?.isOverBy(bases.older)) entry.masks = null;
    if (!this.entities.hasBody(entry, bases)) return false;
    this.entities.writeBody(out, entry, bases);
    return true;
  }
}
