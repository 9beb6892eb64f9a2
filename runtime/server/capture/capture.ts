import { History } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import { SortedSet } from "../../store/sorted-set.js";
import type { GameRunner } from "../../world/reporter.js";
import { HELD_WINDOW_SECONDS } from "../../world/simulation/held-timeline.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Settings } from "../settings.js";
import { ChangeLog } from "./change-log.js";
import { CommonTable } from "./common-table.js";
import { ItemSweep } from "./item-sweep.js";
import { WatchList, reportUnreadable } from "./watch-list.js";

/** What the states that are still to be sent need of the past. */
export interface Demand {
  /** The oldest state that a delta may be coded against. */
  readonly oldestBase: number;
  /** Whether a budget may hold entities back, whose own bases are older. */
  readonly hasBudgets: boolean;
}

/** A write that nothing announces is found within this time, so that it is on screen in about a second. */
const SWEEP_SECONDS = 0.8;

/** Step 4: copies entities into their histories, and keeps the lists that the encoder walks. */
export class Capture {
  readonly common: CommonTable;
  readonly changeLog: ChangeLog;
  readonly rewindable: SortedSet<ServerReplica> = new SortedSet((replica) => replica.alive);
  /** Those that are awake, or have not been captured since they fell asleep. */
  readonly watched: WatchList = new WatchList("watchIndex");
  readonly items: ItemSweep;
  /** The others, and paused, those that have woken. Each state looks at one of these lists. */
  private readonly sleepers: WatchList[];
  /** Those that have got a version between the last state and the next. */
  private readonly changedEarly: Set<ServerReplica> = new Set();
  private horizon: number = 0;
  private exactChangedAt: number = 0;

  constructor(
    private readonly settings: Settings,
    private readonly rows: Rows,
    private readonly runner: GameRunner,
  ) {
    this.common = new CommonTable(rows, settings.sendEvery);
    this.changeLog = new ChangeLog(rows);
    const turnCount = Math.max(1, Math.floor((SWEEP_SECONDS * settings.tickRate) / settings.sendEvery));
    this.sleepers = Array.from({ length: turnCount }, () => new WatchList("bedIndex"));
    this.items = new ItemSweep(turnCount, settings.sendEvery, runner);
  }

  /** Gives the newborn their first version and adds them to the lists, and takes the dead out. */
  enrol(changes: TickChanges): void {
    const { tick, born, dead } = changes;
    this.items.enrol(changes);
    if (dead.length > 0) {
      for (const replica of dead) this.bury(replica, tick);
      this.common.remove(dead);
      this.rewindable.invalidate();
    }
    for (const replica of born) {
      this.captureBirth(replica, tick);
      if (replica.diedAt !== 0) continue;
      if (replica.kind.isCommon) this.common.add(replica);
      if (replica.kind.type.rewind) this.rewindable.add(replica);
    }
  }

  /** For a young entity that a player may gain in this tick. Its record must not hold values from when it was hidden. */
  captureEarly(replica: ServerReplica, tick: number): void {
    const { history } = replica;
    if (replica.diedAt !== 0 || replica.bornAt === tick) return;
    if (replica.ownerId !== 0) this.captureExact(replica, tick);
    if (!this.read(replica, history.latest, history.spare)) return;
    history.commit(tick, 0);
    this.changedEarly.add(replica);
  }

  /** With no `demand`, nobody gets this state. The entities that have changed are added to `moved`, if it is given. */
  captureState({ tick, stirred }: TickChanges, demand: Demand | null, moved: ServerReplica[] | null): void {
    const { settings, watched, sleepers, changedEarly } = this;
    for (const replica of stirred) {
      if (replica.diedAt !== 0) continue;
      this.bedOf(replica).pause(replica);
      watched.add(replica);
    }
    if (demand) {
      const heldTicks = demand.hasBudgets ? HELD_WINDOW_SECONDS * settings.tickRate : 0;
      const plain = (this.horizon = Math.min(demand.oldestBase, tick - heldTicks));
      const rewinding = Math.min(plain, tick - settings.historyTicks - settings.sendEvery - 2 * heldTicks);
      const swept = sleepers[(tick / settings.sendEvery) % sleepers.length]!;
      const capacity = watched.replicas.length + swept.replicas.length + changedEarly.size;
      const changed = this.changeLog.start(tick, demand.oldestBase, capacity);
      for (const list of [watched, swept]) {
        for (const replica of list.owned) this.captureExact(replica, tick);
        list.capture(this.rows, this.runner, { tick, plain, rewinding }, changed, moved);
      }
      for (const { history, diedAt } of changedEarly) if (diedAt === 0) changed.heads[changed.count++] = history.head;
    }
    if (changedEarly.size > 0) changedEarly.clear();
    // Backwards, because those that were added last leave the list most cheaply.
    for (let i = stirred.length - 1; i >= 0; i--) {
      const replica = stirred[i]!;
      if (!replica.asleep || replica.diedAt !== 0) continue;
      if (!demand && this.read(replica, replica.history.latest, replica.history.spare))
        replica.history.commit(tick, tick);
      watched.remove(replica);
      this.bedOf(replica).add(replica);
    }
  }

  /** Whether this tick has given any entity a new version. */
  hasChangedIn(tick: number): boolean {
    return this.exactChangedAt === tick || (this.changeLog.entryFor(tick)?.count ?? 0) > 0;
  }

  /** A row with the entity's fields as they are now. It becomes no version, and holds until the next capture or peek. */
  peek(replica: ServerReplica): number {
    const { history } = replica;
    if (history.changedAt < 0) this.fillDefaults(replica);
    return this.read(replica, history.latest, history.spare) ? history.spare : history.latest;
  }

  /** The same for its exact values. */
  peekExact(replica: ServerReplica): number {
    const { spare } = this.readExact(replica);
    replica.kind.exactRows.store(this.rows, spare);
    return spare;
  }

  /** Frees the histories of the dead, once their last records have been encoded. */
  release(dead: readonly ServerReplica[]): void {
    for (const replica of dead) {
      replica.history.free();
      replica.exact?.free();
    }
  }

  private captureBirth(replica: ServerReplica, tick: number): void {
    const { history } = replica;
    this.fillDefaults(replica);
    this.read(replica, history.latest, history.spare);
    history.commit(tick, 0);
    if (replica.ownerId !== 0) this.captureExact(replica, tick);
  }

  private fillDefaults({ history, kind }: ServerReplica): void {
    kind.type.codec.fillDefaults(this.rows, history.latest);
    kind.type.codec.fillDefaults(this.rows, history.spare);
  }

  /** Returns whether the entity differs from row `from`, and if so it has filled row `to`. */
  private read(replica: ServerReplica, from: number, to: number): boolean {
    try {
      return replica.kind.type.codec.capture(replica.entity, this.rows, from, to, this.runner);
    } catch (error) {
      reportUnreadable(this.runner, replica, error);
      return false;
    }
  }

  /** Neighbours in id share a list in long runs, because they are neighbours in memory too. */
  private bedOf({ id }: ServerReplica): WatchList {
    return this.sleepers[(id >>> 8) % this.sleepers.length]!;
  }

  /** No state will have its last fields, but a client may still have to run one of its RPCs with them. */
  private bury(replica: ServerReplica, tick: number): void {
    const { history } = replica;
    this.watched.remove(replica);
    this.bedOf(replica).remove(replica);
    if (replica.calledAt === 0 || replica.bornAt === tick) return;
    if (replica.ownerId !== 0) this.captureExact(replica, tick);
    if (this.read(replica, history.latest, history.spare)) history.commit(tick, 0);
  }

  private captureExact(replica: ServerReplica, tick: number): void {
    const { rows } = this;
    const { exactRows } = replica.kind;
    const exact = this.readExact(replica);
    if (exact.changedAt >= 0 && exactRows.isStored(rows, exact.latest)) return;
    exactRows.store(rows, exact.spare);
    exact.commit(tick, this.horizon);
    this.exactChangedAt = tick;
  }

  /** Fills the class's buffer of exact values, and returns the history that they belong in. */
  private readExact(replica: ServerReplica): History {
    const { exactRows } = replica.kind;
    try {
      replica.captureExact();
    } catch {
      // The capture of its row reads the same fields, and reports the failure.
      exactRows.values.fill(0);
    }
    return (replica.exact ??= new History(this.rows, exactRows));
  }
}
