import { History } from "../store/history.js";
import { HELD_WINDOW_SECONDS } from "../world/simulation/held-timeline.js";
import { SortedSet } from "../store/sorted-set.js";
import { ChangeLog } from "./change-log.js";
import { CommonTable } from "./common-table.js";
import type { ServerCore } from "./server-core.js";
import type { ServerReplica } from "./server-replica.js";
import { WatchList, reportUnreadable } from "./watch-list.js";

/** Captures entities into their histories, once for each state, and keeps the lists that encoders walk. */
export class Recorder {
  readonly common: CommonTable;
  readonly changeLog: ChangeLog;
  /** If it is not null, a capture adds to it the entities that have changed. */
  moved: ServerReplica[] | null = null;
  /** Those that are awake, or have not been captured since they fell asleep. */
  readonly watched: WatchList = new WatchList();
  readonly rewindable: SortedSet<ServerReplica> = new SortedSet((replica) => replica.alive);
  /** The watched ones that have an owner. */
  private readonly owned: Set<ServerReplica> = new Set();
  /** Since the last capture: those that were born, woke, fell asleep, or changed hands. */
  private stirred: ServerReplica[] = [];
  private tick: number = 0;
  private horizon: number = 0;

  constructor(private readonly core: ServerCore) {
    this.common = new CommonTable(core.rows);
    this.changeLog = new ChangeLog(core.rows);
  }

  /** Makes sure that the next capture looks at this entity, even if it sleeps. */
  expectChange(replica: ServerReplica): void {
    if (!replica.awaitsCapture) this.stirred.push(replica);
    replica.awaitsCapture = true;
  }

  /** Makes the present values the entity's only version. */
  recordBirth(replica: ServerReplica): void {
    const { rows, reporter } = this.core;
    const { history, entity } = replica;
    const { codec } = replica.kind.type;
    history.clear();
    codec.fillDefaults(rows, history.latest);
    codec.fillDefaults(rows, history.spare);
    try {
      codec.capture(entity, rows, history.latest, history.spare, reporter);
    } catch (error) {
      reportUnreadable(reporter, replica, error);
    }
    history.commit(replica.bornAt, 0);
    replica.exact?.clear();
    if (replica.ownerId !== 0) this.captureExact(replica, replica.bornAt);
  }

  /** Adds the newborn to the lists, and takes the dead out. */
  enrol(born: readonly ServerReplica[], dead: readonly ServerReplica[]): void {
    if (dead.length > 0) this.bury(dead);
    for (const replica of born) {
      if (replica.diedAt !== 0) continue;
      if (replica.isCommon) this.common.add(replica);
      if (replica.kind.type.rewind) this.rewindable.add(replica);
      this.expectChange(replica);
    }
    // With no player there are no captures to empty the list.
    if (this.stirred.length > 2 * this.core.registry.byId.size)
      this.stirred = this.stirred.filter((each) => each.alive);
  }

  /** `oldestBase` is the oldest state that a delta may still be coded against. */
  capture(tick: number, oldestBase: number, paced: boolean): void {
    const { settings, rows, reporter } = this.core;
    const { watched, owned, stirred } = this;
    const paceTicks = paced ? HELD_WINDOW_SECONDS * settings.tickRate : 0;
    this.horizon = Math.min(oldestBase, tick - paceTicks);
    this.tick = tick;
    this.stirred = [];
    for (const replica of stirred) {
      replica.awaitsCapture = false;
      if (replica.diedAt !== 0) continue;
      watched.add(replica);
      if (replica.ownerId !== 0) owned.add(replica);
      else if (replica.exact) owned.delete(replica);
    }
    for (const replica of owned) this.captureExact(replica, tick);
    const rewindHorizon = Math.min(this.horizon, tick - settings.historyTicks - settings.sendEvery - 2 * paceTicks);
    const changed = this.changeLog.start(tick, oldestBase, watched.replicas.length);
    watched.capture(rows, reporter, { tick, plain: this.horizon, rewinding: rewindHorizon }, changed, this.moved);
    for (const replica of stirred) if (replica.asleep) this.unwatch(replica);
  }

  /** An owner needs these as soon as it has the entity, even one that it was given while states were composed. */
  exactOf(replica: ServerReplica): History {
    if (!replica.exact || replica.exact.changedAt < 0) this.captureExact(replica, this.tick);
    return replica.exact!;
  }

  release(dead: readonly ServerReplica[]): void {
    for (const replica of dead) {
      replica.history.free();
      replica.exact?.free();
    }
  }

  private bury(dead: readonly ServerReplica[]): void {
    for (const replica of dead) this.unwatch(replica);
    this.common.remove(dead);
    this.rewindable.invalidate();
  }

  private unwatch(replica: ServerReplica): void {
    this.watched.remove(replica);
    if (replica.exact) this.owned.delete(replica);
  }

  private captureExact(replica: ServerReplica, tick: number): void {
    const { rows } = this.core;
    const { exactRows } = replica.kind;
    const exact = (replica.exact ??= new History(rows, exactRows));
    try {
      replica.captureExact();
    } catch {
      // The capture of its row reads the same fields, and reports the failure.
      exactRows.values.fill(0);
    }
    exactRows.store(rows, exact.spare);
    if (exact.changedAt < 0 || !rows.equal(exactRows, exact.latest, exact.spare)) exact.commit(tick, this.horizon);
  }
}
