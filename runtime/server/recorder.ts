import { History } from "../wire/history.js";
import { PACE_WINDOW_SECONDS } from "../world/pace.js";
import { Roster } from "../world/roster.js";
import type { ServerCore } from "./server-core.js";
import type { ServerReplica } from "./server-replica.js";

/** Captures entities into their histories, once for each state, and keeps the lists that encoders walk. */
export class Recorder {
  /** The living entities that strangers may see, by rank. */
  readonly common: ServerReplica[] = [];
  /** Those that changed in the newest capture, in order of id. */
  readonly changed: ServerReplica[] = [];
  /** The tick of the capture before the newest. */
  previousTick: number = 0;
  /** Those that are awake, or fell asleep after a change that a player may still lack. */
  readonly watched: Roster<ServerReplica> = new Roster((replica) => replica.diedAt === 0 && !replica.dormant);
  readonly rewindable: Roster<ServerReplica> = new Roster((replica) => replica.alive);
  private tick: number = 0;
  private horizon: number = 0;

  constructor(private readonly core: ServerCore) {}

  /** Makes sure that the next capture looks at this entity, even if it sleeps. */
  expectChange(replica: ServerReplica): void {
    replica.awaitsCapture = true;
    if (!replica.dormant) return;
    replica.dormant = false;
    this.watched.add(replica);
  }

  /** Makes the present values the entity's only version. */
  recordBirth(replica: ServerReplica): void {
    const { rows } = this.core;
    const { history, kind } = replica;
    const { codec } = kind.type;
    history.clear();
    codec.fillDefaults(rows, history.latest);
    if (!this.captureInto(replica)) rows.copy(codec, history.latest, history.spare);
    history.commit(replica.bornAt, 0);
    replica.exact?.clear();
    if (replica.ownerId !== 0) this.captureExact(replica, replica.bornAt);
  }

  /** Adds the newborn to the lists, and takes the dead out. */
  enrol(born: readonly ServerReplica[], dead: readonly ServerReplica[]): void {
    const { common } = this;
    let first = common.length;
    for (const replica of dead) if (replica.rank >= 0 && replica.rank < first) first = replica.rank;
    let count = first;
    for (let i = first; i < common.length; i++) {
      const replica = common[i]!;
      if (replica.diedAt === 0) common[(replica.rank = count++)] = replica;
      else replica.rank = -1;
    }
    common.length = count;
    if (dead.length > 0) for (const roster of [this.watched, this.rewindable]) roster.invalidate();
    for (const replica of born) {
      if (replica.diedAt !== 0) continue;
      if (replica.isCommon) replica.rank = common.push(replica) - 1;
      if (replica.kind.type.rewind) this.rewindable.add(replica);
      this.watched.add(replica);
    }
  }

  /** `oldestBase` is the oldest state that a delta may still be coded against. */
  capture(tick: number, oldestBase: number, paced: boolean): void {
    const { settings } = this.core;
    const paceTicks = paced ? PACE_WINDOW_SECONDS * settings.tickRate : 0;
    const horizon = (this.horizon = Math.min(oldestBase, tick - paceTicks));
    const rewindHorizon = Math.min(horizon, tick - settings.historyTicks - settings.sendEvery - 2 * paceTicks);
    const { changed } = this;
    const watched = this.watched.settle();
    this.previousTick = this.tick;
    this.tick = tick;
    let count = 0;
    for (let i = 0; i < watched.length; i++) {
      const replica = watched[i]!;
      if (replica.asleep && !this.needsCapture(replica, oldestBase)) continue;
      if (replica.ownerId !== 0) this.captureExact(replica, tick);
      if (!this.captureInto(replica)) continue;
      replica.history.commit(tick, replica.kind.type.rewind ? rewindHorizon : horizon);
      changed[count++] = replica;
    }
    changed.length = count;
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

  private needsCapture(sleeper: ServerReplica, oldestBase: number): boolean {
    if (sleeper.awaitsCapture) {
      sleeper.awaitsCapture = false;
      return true;
    }
    sleeper.dormant = sleeper.history.changedAt <= oldestBase;
    if (sleeper.dormant) this.watched.invalidate();
    return false;
  }

  private captureInto(replica: ServerReplica): boolean {
    const { rows, reporter } = this.core;
    const { history } = replica;
    try {
      return replica.kind.type.codec.capture(replica.entity, rows, history.latest, history.spare, reporter);
    } catch (error) {
      // Such as a struct field that game code has set to undefined.
      reporter.report("Reading the fields", replica, error);
      return false;
    }
  }

  private captureExact(replica: ServerReplica, tick: number): void {
    const { rows } = this.core;
    const { exactRows } = replica.kind;
    const exact = (replica.exact ??= new History(rows, exactRows));
    try {
      replica.captureExact();
    } catch {
      // `captureInto` reads the same fields, and reports the failure.
      exactRows.values.fill(0);
    }
    exactRows.store(rows, exact.spare);
    if (exact.changedAt < 0 || !rows.equal(exactRows, exact.latest, exact.spare)) exact.commit(tick, this.horizon);
  }
}
