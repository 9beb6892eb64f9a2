import { Deltas } from "./deltas.js";
import type { LoggedEvent } from "./event-log.js";
import { Grid } from "./grid.js";
import type { ServerCore } from "./server-core.js";
import type { ServerReplica } from "./server-replica.js";

/** Clients steer their clocks from about this many reports a second. States without one can share all their bytes. */
const FEEDBACK_PER_SECOND = 5;

/** What has happened after tick `previous`, up to `tick`. */
export interface Batch {
  readonly tick: number;
  readonly previous: number;
  readonly events: readonly LoggedEvent[];
  readonly born: readonly ServerReplica[];
  readonly dead: readonly ServerReplica[];
  readonly touched: ReadonlySet<ServerReplica>;
}

/** Follows the states without being a player, as a recording does. Its methods must not throw. */
export interface Tap {
  /** The oldest state that it may code a delta against. */
  readonly oldestBase: number;
  /** Step 6. It runs before any player's turn, which uses up what has been noted for that player. */
  collect(batch: Batch): void;
  /** Step 7. */
  send(): void;
}

/** Steps 4 to 7 of the tick, as far as they concern all players. */
export class Replicator {
  readonly grid: Grid = new Grid();
  readonly deltas: Deltas;
  /** The ticks of the newest batch and of the one before. */
  lastTick: number = 0;
  previousTick: number = 0;
  /** Set from step 4 to step 7 of a sending tick. */
  batch: Batch | null = null;
  /** Replaced on each change. */
  taps: readonly Tap[] = [];
  /** False while no player can have an interest. */
  hasInterests: boolean = false;
  private readonly feedbackEvery: number;

  constructor(private readonly core: ServerCore) {
    const { tickRate, sendEvery } = core.settings;
    this.deltas = new Deltas(core);
    this.feedbackEvery = sendEvery * Math.max(1, Math.round(tickRate / sendEvery / FEEDBACK_PER_SECOND));
  }

  /** Clients show only the states that they are sent, so the history of those is all that a rewind needs. */
  writeHistory(): void {
    const { tick, log, settings, players, recorder } = this.core;
    const batch = tick % settings.sendEvery === 0 ? this.closeBatch(tick) : null;
    log.tick = tick + 1;
    if (!batch) return;
    recorder.enrol(batch.born, batch.dead);
    if (!players.hasAudience) {
      this.forgetGrid();
      return recorder.release(batch.dead);
    }
    let oldestBase = batch.previous;
    let paced = false;
    for (const { viewer } of players.all) {
      oldestBase = Math.min(oldestBase, viewer.chooseOlder(tick));
      paced ||= viewer.budget !== null;
    }
    for (const tap of this.taps) oldestBase = Math.min(oldestBase, tap.oldestBase);
    recorder.capture(tick, oldestBase, paced);
    this.batch = batch;
  }

  sendBaselines(batch: Batch): void {
    const { players, log } = this.core;
    log.sending = true;
    if (this.hasInterests) this.updateGrid(batch);
    for (const tap of this.taps) tap.collect(batch);
    for (const { viewer } of players.all) {
      viewer.collect(batch);
      viewer.sendBaselineIfDue(batch);
    }
    log.sending = false;
  }

  sendDeltas({ tick, dead }: Batch): void {
    const withFeedback = tick % this.feedbackEvery === 0;
    this.deltas.start(tick);
    if (this.hasInterests) {
      for (const { viewer } of this.core.players.all) viewer.orderBodies();
      this.deltas.encodeOrders();
    }
    for (const { viewer } of this.core.players.all) viewer.sendDelta(tick, withFeedback);
    for (const tap of this.taps) tap.send();
    for (const replica of dead) this.grid.remove(replica);
    this.core.recorder.release(dead);
    this.batch = null;
  }

  private closeBatch(tick: number): Batch {
    const { population, log } = this.core;
    population.logRelations();
    const { born, dead, touched } = population;
    population.born = [];
    population.dead = [];
    population.touched = new Set();
    this.previousTick = this.lastTick;
    this.lastTick = tick;
    return { tick, previous: this.previousTick, events: log.take(), born, dead, touched };
  }

  /** The grid costs nothing until a player has an interest. */
  private updateGrid({ born, touched, dead }: Batch): void {
    const { grid } = this;
    const { players, recorder, registry } = this.core;
    let logSum = 0;
    let count = 0;
    for (const { viewer } of players.all) {
      const { radius } = viewer.scope;
      if (radius === null) continue;
      count++;
      logSum += Math.log(Math.min(Math.max(radius, 1e-9), 1e15));
    }
    this.hasInterests = count > 0;
    if (count === 0) return this.forgetGrid();
    grid.fit(Math.exp(logSum / count));
    const others = recorder.moved ? [born, touched] : [registry.byId.values(), dead];
    for (const replicas of others) for (const replica of replicas) grid.place(replica);
    const moved = (recorder.moved ??= []);
    for (let i = 0; i < moved.length; i++) grid.place(moved[i]!);
    moved.length = 0;
  }

  private forgetGrid(): void {
    const { recorder } = this.core;
    if (recorder.moved) for (const replica of this.grid.replicas) if (replica) this.grid.remove(replica);
    recorder.moved = null;
  }
}
