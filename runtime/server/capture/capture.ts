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
import { WatchList, reportUnreadable } from "./watch-list.js";

/** What the states that are still to be sent need of the past. */
export interface Demand {
  /** The oldest state that a delta may be coded against. */
  readonly oldestBase: number;
  /** Whether a budget may hold entities back, whose own bases are older. */
  readonly hasBudgets: boolean;
}

/** Step 4: copies entities into their histories, and keeps the lists that the encoder walks. */
export class Capture {
  readonly common: CommonTable;
  readonly changeLog: ChangeLog;
  readonly rewindable: SortedSet<ServerReplica> = new SortedSet((replica) => replica.alive);
  /** Those that are awake, or have not been captured since they fell asleep. */
  readonly watched: WatchList = new WatchList();
  /** The watched ones that have an owner. */
  private readonly owned: Set<ServerReplica> = new Set();
  /** Those that have got a version between the last state and the next. */
  private readonly changedEarly: Set<ServerReplica> = new Set();
  private horizon: number = 0;

  constructor(
    private readonly settings: Settings,
    private readonly rows: Rows,
    private readonly runner: GameRunner,
  ) {
    this.common = new CommonTable(rows);
    this.changeLog = new ChangeLog(rows);
  }

  /** Gives the newborn their first version and adds them to the lists, and takes the dead out. */
  enrol({ tick, born, dead }: TickChanges): void {
    if (dead.length > 0) {
      for (const replica of dead) this.unwatch(replica);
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
    const { settings, watched, owned, changedEarly } = this;
    for (const replica of stirred) {
      if (replica.diedAt !== 0) continue;
      watched.add(replica);
      if (replica.ownerId !== 0) owned.add(replica);
      else if (owned.size > 0) owned.delete(replica);
    }
    if (demand) {
      const heldTicks = demand.hasBudgets ? HELD_WINDOW_SECONDS * settings.tickRate : 0;
      const plain = (this.horizon = Math.min(demand.oldestBase, tick - heldTicks));
      const rewinding = Math.min(plain, tick - settings.historyTicks - settings.sendEvery - 2 * heldTicks);
      for (const replica of owned) this.captureExact(replica, tick);
      const changed = this.changeLog.start(tick, demand.oldestBase, watched.replicas.length + changedEarly.size);
      watched.capture(this.rows, this.runner, { tick, plain, rewinding }, changed, moved);
      for (const { history, diedAt } of changedEarly) if (diedAt === 0) changed.heads[changed.count++] = history.head;
    }
    if (changedEarly.size > 0) changedEarly.clear();
    // Backwards, because those that were added last leave the list most cheaply.
    for (let i = stirred.length - 1; i >= 0; i--) {
      const replica = stirred[i]!;
      if (!replica.asleep || replica.diedAt !== 0) continue;
      if (!demand && this.read(replica, replica.history.latest, replica.history.spare))
        replica.history.commit(tick, tick);
      this.unwatch(replica);
    }
  }

  /** Frees the histories of the dead, once their last records have been encoded. */
  release(dead: readonly ServerReplica[]): void {
    for (const replica of dead) {
      replica.history.free();
      replica.exact?.free();
    }
  }

  private captureBirth(replica: ServerReplica, tick: number): void {
    const { history, kind } = replica;
    kind.type.codec.fillDefaults(this.rows, history.latest);
    kind.type.codec.fillDefaults(this.rows, history.spare);
    this.read(replica, history.latest, history.spare);
    history.commit(tick, 0);
    if (replica.ownerId !== 0) this.captureExact(replica, tick);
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

  private unwatch(replica: ServerReplica): void {
    this.watched.remove(replica);
    if (this.owned.size > 0) this.owned.delete(replica);
  }

  private captureExact(replica: ServerReplica, tick: number): void {
    const { rows } = this;
    const { exactRows } = replica.kind;
    const exact = (replica.exact ??= new History(rows, exactRows));
    try {
      replica.captureExact();
    } catch {
      // The capture of its row reads the same fields, and reports the failure.
      exactRows.values.fill(0);
    }
    if (exact.changedAt >= 0 && exactRows.isStored(rows, exact.latest)) return;
    exactRows.store(rows, exact.spare);
    exact.commit(tick, this.horizon);
  }
}
