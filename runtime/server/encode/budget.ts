import { withRoom } from "../../store/rows.js";
import { OWNER } from "../../wire/access.js";
import { type DeltaBases, baseTickOf, basesOf, writeHeldUpdate } from "../../wire/messages/delta.js";
import type { BudgetOptions } from "../../world/authority.js";
import type { GameRunner } from "../../world/reporter.js";
import { HELD_WINDOW_SECONDS } from "../../world/simulation/held-timeline.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Settings } from "../settings.js";
import type { VisibleEntry } from "../visibility/visible-list.js";
import type { VisibleSet } from "../visibility/visible-set.js";
import type { BodyCache } from "./body-cache.js";
import type { EntityEncoder } from "./entity-encoder.js";
import { HeldTwin } from "./held-twin.js";
import type { RunList } from "./run-list.js";

/** With these bounds, the least important entity overtakes any other within a limited number of states. */
const MIN_PRIORITY = 0.01;
const MAX_PRIORITY = 100;

/** What is known of an entity that the budget has held back at least once. */
interface HeldEntity {
  /** The updates that the client is known to have. */
  readonly timeline: HeldTwin;
  /** The newest state in which the entity was seen to have changed. */
  changedAt: number;
  checkedAt: number;
  /** The first state that left it out since it was last sent, or 0. */
  heldSince: number;
  priority: number;
}

interface Candidate {
  readonly entry: VisibleEntry;
  readonly rank: number;
  readonly priority: number;
}

/** Keeps one player's states within a number of bytes, by letting whole entities wait their turn. */
export class Budget {
  /** A new record makes a new entry, which starts afresh. */
  private held: WeakMap<VisibleEntry, HeldEntity> = new WeakMap();
  /** Each entity's recent timelines, oldest first. They outlast its entry, for the shots that are on their way. */
  private readonly timelines: WeakMap<ServerReplica, HeldTwin[]> = new WeakMap();
  /** By tick, the late updates in the states that the client may or may not have got. */
  private readonly inFlight: Map<number, [held: HeldEntity, heldFor: number][]> = new Map();
  /** By tick, those first held back in a state after the newest that the client is known to have. */
  private readonly begun: Map<number, HeldEntity[]> = new Map();
  /** Up to this tick, something has been held back, or the client still draws it on its way. */
  busyUntil: number = 0;
  /** While a state is chosen: for each entry, the bits at which its body starts and ends. Equal if it has none. */
  private spans: Int32Array = new Int32Array(0);

  constructor(
    private readonly settings: Settings,
    private readonly visible: VisibleSet,
    private readonly entities: EntityEncoder,
    private readonly runner: GameRunner,
    public options: BudgetOptions,
  ) {}

  hasHeld(entry: VisibleEntry): boolean {
    return this.held.has(entry);
  }

  timelinesOf(replica: ServerReplica): readonly HeldTwin[] | undefined {
    return this.timelines.get(replica);
  }

  /** Follows a tick in which entities have got a new record, or left. */
  followChanges(tick: number): void {
    const { changes, entries } = this.visible;
    for (const replica of changes.keys()) {
      if (entries.of(replica)) this.timelines.get(replica)?.at(-1)!.end(tick);
      else this.timelines.get(replica)?.at(-1)!.leave(tick);
    }
  }

  /** A baseline brings every entity up to date. */
  reset(tick: number): void {
    for (const { replica } of this.visible.entries.all) this.timelines.get(replica)?.at(-1)!.end(tick);
    this.held = new WeakMap();
    this.inFlight.clear();
    this.begun.clear();
  }

  /** The client has kept the state of `tick`, and before it that of `previous`. */
  confirm(tick: number, previous: number): void {
    for (const [{ timeline }, heldFor] of this.inFlight.get(tick) ?? []) {
      timeline.add(tick, previous, heldFor, this.settings.sendEvery, this.horizonAt(tick));
      const { start, duration } = timeline.updates.at(-1)!;
      this.busyUntil = Math.max(this.busyUntil, Math.ceil(start + duration));
    }
    for (const sent of this.inFlight.keys()) if (sent <= tick) this.inFlight.delete(sent);
    // A state from before an entity was held back had it in step, and the client's view goes on from there.
    for (const [sent, begun] of this.begun) {
      if (sent <= tick) this.begun.delete(sent);
      else for (const { timeline } of begun) timeline.inStepAt = Math.max(timeline.inStepAt, tick);
    }
  }

  /**
   * Fills `runs` with the bodies that fit behind the `usedBits` of the header and the events. `called` has the ids of
   * the entities with an RPC among those events, which must not run before their fields.
   */
  choose(cache: BodyCache, runs: RunList, usedBits: number, called: ReadonlySet<number>): void {
    const { all, count } = this.visible.entries;
    const { tick } = cache.bases;
    const candidates: Candidate[] = [];
    const sent: [HeldEntity, number][] = [];
    const begun: HeldEntity[] = [];
    const spans = (this.spans = withRoom(this.spans, count * 2).fill(0));
    const release = (held: HeldEntity | undefined): void => {
      if (!held) return;
      sent.push([held, heldFor(held, tick)]);
      held.heldSince = held.priority = 0;
    };
    let bitsLeft = this.options.bytes * 8 - usedBits;
    for (const [rank, entry] of all.entries()) {
      if (!this.isDue(entry, cache.bases)) continue;
      // A client replays a predicted entity from each state, and would take a row that was held back for that state's.
      if (entry.access!.role === OWNER || entry.replica.kind.type.shared) bitsLeft -= this.encode(entry, rank, cache);
      else if (called.has(entry.id)) {
        bitsLeft -= this.encode(entry, rank, cache);
        release(this.held.get(entry));
      } else {
        candidates.push({ entry, rank, priority: (this.held.get(entry)?.priority ?? 0) + this.priorityOf(entry) });
      }
    }
    candidates.sort((a, b) => b.priority - a.priority);
    // Counting the run headers takes a pass over all entries, so it is done only when the worst case would not fit.
    const worstRunBits = 4 * Math.log2(count + 2) + 2;
    let runBits = Infinity;
    let isFull = false;
    for (const [turn, { entry, rank, priority }] of candidates.entries()) {
      let held = this.held.get(entry);
      if (!isFull) {
        bitsLeft -= this.encode(entry, rank, cache);
        runBits += worstRunBits;
        if (runBits > bitsLeft) runBits = this.list(runs, count).headerBits;
        // The first always goes, or an entity that is larger than the budget would never be sent.
        isFull = turn > 0 && runBits > bitsLeft;
      }
      if (isFull) {
        spans[rank * 2] = spans[rank * 2 + 1]!;
        if (!held) begun.push((held = this.startHolding(entry, cache.bases)));
        held.heldSince ||= tick;
        held.priority = priority;
      } else release(held);
    }
    if (isFull || sent.length > 0) this.busyUntil = Math.max(this.busyUntil, tick);
    this.inFlight.set(tick, sent);
    if (begun.length > 0) this.begun.set(tick, begun);
    this.list(runs, count);
  }

  private startHolding(entry: VisibleEntry, bases: DeltaBases): HeldEntity {
    const { tick } = bases;
    const earlier = this.timelines.get(entry.replica)?.filter((each) => each.endedAt > this.horizonAt(tick)) ?? [];
    const timeline = new HeldTwin(baseTickOf(bases, entry.since));
    const held = { timeline, changedAt: tick, checkedAt: tick, heldSince: 0, priority: 0 };
    this.timelines.set(entry.replica, [...earlier, timeline]);
    this.held.set(entry, held);
    return held;
  }

  /** No rewind reaches further back. */
  private horizonAt(tick: number): number {
    return tick - this.settings.historyTicks - 2 * HELD_WINDOW_SECONDS * this.settings.tickRate;
  }

  private list(runs: RunList, count: number): RunList {
    const { spans } = this;
    runs.reset(count);
    for (let rank = 0; rank < count; rank++) {
      if (spans[rank * 2] !== spans[rank * 2 + 1]) runs.add(rank, 1, spans[rank * 2]!, spans[rank * 2 + 1]!);
    }
    return runs;
  }

  private isDue(entry: VisibleEntry, bases: DeltaBases): boolean {
    const held = this.held.get(entry);
    if (!held) return this.entities.hasBody(entry, bases);
    if (this.entities.hasChanged(entry.replica, entry.access!, held.checkedAt, entry.masks))
      held.changedAt = bases.tick;
    held.checkedAt = bases.tick;
    if (held.changedAt > held.timeline.tickBack(0)) return true;
    held.heldSince = held.priority = 0;
    return false;
  }

  /** A budgeted body starts with how long it waited, so it is never a shared one. Returns its number of bits. */
  private encode(entry: VisibleEntry, rank: number, { bits, bases }: BodyCache): number {
    const held = this.held.get(entry);
    const start = (this.spans[rank * 2] = bits.bitLength);
    const own = held ? this.basesFor(held.timeline, bases.tick) : bases;
    if (entry.access!.role !== OWNER)
      writeHeldUpdate(bits, held ? { heldFor: heldFor(held, bases.tick), bases: own } : null);
    if (own) this.entities.writeBody(bits, entry, own);
    else this.entities.writeFields(bits, entry.replica, entry.access!, entry.masks);
    return (this.spans[rank * 2 + 1] = bits.bitLength) - start;
  }

  /** Null if the entity's last update is too old to build on. */
  private basesFor(timeline: HeldTwin, tick: number): DeltaBases | null {
    const oldest = tick - HELD_WINDOW_SECONDS * this.settings.tickRate;
    const base = timeline.tickBack(0);
    return base < oldest ? null : basesOf(tick, base, timeline.tickBack(1) < oldest ? base : timeline.tickBack(1));
  }

  private priorityOf({ replica }: VisibleEntry): number {
    const { range: interest, player } = this.visible.viewpoint;
    const distance = this.visible.distanceTo(replica);
    let priority = replica.kind.priority / (1 + (interest ? (3 * distance) / interest.radius : 0));
    try {
      priority = Number(this.options.priority?.(replica.entity, distance) ?? priority);
    } catch (error) {
      this.runner.report("The budget's priority()", replica, error, player);
    }
    return priority > MIN_PRIORITY ? Math.min(priority, MAX_PRIORITY) : MIN_PRIORITY;
  }
}

function heldFor({ heldSince }: HeldEntity, tick: number): number {
  return heldSince === 0 ? 0 : tick - heldSince;
}
