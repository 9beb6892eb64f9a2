import type { Welcome } from "../../wire/messages/welcome.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Locals } from "../../world/simulation/locals.js";
import type { Simulation } from "../../world/simulation/simulation.js";
import type { Changes } from "../entities/changes.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { Lifecycle } from "../entities/lifecycle.js";
import type { ServerValues } from "../entities/server-values.js";
import type { PlaybackPosition } from "../entities/track.js";
import type { Misprediction } from "./corrections.js";
import type { EntityPrediction } from "./entity-prediction.js";
import type { InputHistory } from "./input-history.js";
import type { PredictedCalls } from "./predicted-calls.js";
import type { PredictedEntities } from "./predicted-entities.js";
import type { PredictedSpawns } from "./predicted-spawns.js";

/** After a longer gap between frames, the missed ticks are left to the next replay. */
const MAX_BURST_SECONDS = 0.25;

/** Runs entities ahead of the server, and again from each state that it confirms. */
export class Prediction {
  /** The tick that is running, or the last that ran. */
  tick: number = 0;
  /** Whether game logic is running, for the first time or in a replay. */
  running: boolean = false;
  replaying: boolean = false;
  /** How far the screen is from the tick before the newest predicted one to that one. */
  fraction: number = 0;
  /** How many states have shown a prediction to be wrong. */
  corrections: number = 0;
  /** The predictions that the last replay was for. Null once something else calls for a replay. */
  private replayed: readonly EntityPrediction[] | null = null;
  /** Whether the game has switched an entity since the last replay. */
  private hasSwitched: boolean = false;

  constructor(
    private readonly welcome: Welcome,
    private readonly position: PlaybackPosition,
    private readonly predicted: PredictedEntities,
    private readonly spawns: PredictedSpawns,
    private readonly calls: PredictedCalls,
    private readonly inputs: InputHistory,
    private readonly simulation: Simulation,
    private readonly locals: Locals,
    private readonly values: ServerValues,
    private readonly lifecycle: Lifecycle,
    private readonly changes: Changes,
    private readonly runner: GameRunner,
    private readonly skipsReplays: boolean,
  ) {}

  start(time: number, newestState: number): void {
    this.tick = this.lastTickFor(time, newestState);
  }

  /** Predicts the ticks up to `time`. `seconds` have passed since the last frame. */
  advance(time: number, newestState: number, seconds: number): void {
    const { applied } = this.position;
    this.inputs.taps?.collect();
    const last = Math.max(this.lastTickFor(time, newestState), applied);
    if (last < this.tick) {
      // The clock has snapped back, as after a pause of the server. The ticks beyond it will run and be sent again.
      this.inputs.dropAfter(last);
      this.replay(applied, last);
      this.changes.report();
    } else if (last - this.tick > MAX_BURST_SECONDS * this.welcome.tickRate + 1) this.skipTo(last - 1);
    this.calls.trim(applied, this.tick);
    while (this.tick < last) {
      this.inputs.capture(++this.tick);
      this.simulate();
      this.changes.report();
    }
    this.fraction = time < this.tick ? 1 : Math.min(time - this.tick, 1);
    const { all } = this.predicted;
    for (let i = 0; i < all.length; i++) all[i]!.motion?.fade(seconds);
  }

  /** Predicts only the tick at `time`. Returns false if that has run already. */
  advanceOnce(time: number, newestState: number): boolean {
    const last = this.lastTickFor(time, newestState);
    if (last <= this.tick) return false;
    if (last > this.tick + 1) this.skipTo(last - 1);
    this.advance(time, newestState, 0);
    return true;
  }

  /** Judges the predictions for the state that has just been applied, and replays the inputs since. */
  reconcile(): Misprediction[] {
    const { applied } = this.position;
    if (this.predicted.all.length === 0 && this.changes.edited.size === 0 && !this.values.needsReplay) {
      this.tick = Math.max(this.tick, applied);
      return [];
    }
    const found: Misprediction[] = [];
    for (const each of this.predicted.all) if (each.replica.track && applied <= this.tick) each.judge(applied, found);
    if (found.length === 0 && this.maySkipReplay()) this.followServer();
    else this.replay(applied, Math.max(this.tick, applied));
    if (found.length > 0) this.corrections++;
    return found;
  }

  /** For game code that runs before the rollback: meanwhile, what was predicted wrongly has the server's value. */
  whileCorrected(action: () => void): void {
    const undos = this.predicted.all.flatMap((each) => {
      const fields = each.replica.track ? each.surprisesAt(this.position.applied) : [];
      return fields.length > 0 ? each.borrow(fields, () => this.values.apply(each.replica)) : [];
    });
    if (undos.length > 0) this.requireReplay();
    action();
    for (const undo of undos) undo();
  }

  /** Says that the server has done something to a predicted entity that no comparison of fields would show. */
  requireReplay(): void {
    this.replayed = null;
  }

  setPredicted(replica: ClientReplica, on: boolean): void {
    if (!this.predicted.setSwitchedOff(replica, !on)) return;
    this.changes.touch(replica);
    this.hasSwitched = true;
    // The fields have just changed, and a hidden tab has no frame in which to say so.
    if (!on) this.changes.report(true);
  }

  /** Brings the entities that the game has switched on up to the predicted tick, with one replay for them all. */
  finishSwitches(): void {
    if (!this.hasSwitched) return;
    this.replay(this.position.applied, this.tick);
    this.changes.report();
  }

  setEnabled(enabled: boolean): void {
    this.spawns.rollBack();
    this.spawns.rejectMissing();
    for (const replica of this.predicted.setEnabled(enabled)) this.changes.touch(replica);
    this.hasSwitched = true;
  }

  destroy(replica: ClientReplica): void {
    if (!this.running) return;
    this.predicted.destroy(replica, (destroyed) => {
      if (!this.replaying) this.simulation.as(null, () => this.lifecycle.announcePresence(destroyed));
    });
  }

  private skipTo(tick: number): void {
    this.tick = tick;
    for (const each of this.predicted.all) each.restart(Infinity);
  }

  private lastTickFor(time: number, newestState: number): number {
    return Math.min(Math.floor(time), newestState + this.welcome.maxLeadTicks);
  }

  private maySkipReplay(): boolean {
    const { all } = this.predicted;
    const { applied } = this.position;
    if (!this.skipsReplays || all !== this.replayed || applied > this.tick) return false;
    if (this.changes.edited.size > 0 || this.values.needsReplay) return false;
    return all.every((each) => each.holds(applied, this.tick));
  }

  /** In place of a replay. Entities whose update does not run have no predicted value, and take the server's. */
  private followServer(): void {
    for (const each of this.predicted.all) {
      // A new reference to an absent entity is no misprediction, but must resolve when that entity comes.
      if (each.runs && each.replica.track) this.values.noteFields(each.replica);
      if (each.runs) continue;
      each.saved.take();
      this.restore(each, this.position.applied);
      if (each.saved.hasChanged()) this.changes.touch(each.replica);
    }
  }

  /** Goes back to the confirmed state of tick `from`, and runs the ticks up to `to` again. */
  private replay(from: number, to: number): void {
    const before = this.predicted.all;
    this.hasSwitched = false;
    for (const { saved, motion } of before) {
      saved.take();
      motion?.startCorrection(this.fraction);
    }
    this.rollBack(from, before);
    this.replaying = true;
    // With nothing of its own in the world, a client has only its local singletons to replay, and they stay put.
    while (before.length > 0 && this.tick < to) {
      this.tick++;
      this.simulate();
    }
    this.replaying = false;
    this.tick = to;
    this.spawns.rejectMissing();
    for (const { replica, saved, motion } of this.predicted.all) {
      motion?.finishCorrection(this.fraction);
      if (saved.hasChanged()) this.changes.touch(replica);
      this.lifecycle.announcePresence(replica);
    }
    this.values.finishReplay();
    this.replayed = this.predicted.all;
  }

  private rollBack(tick: number, all: readonly EntityPrediction[]): void {
    const confirmed = all.filter(({ replica }) => replica.track);
    const running = confirmed.filter((each) => each.runs).map(({ replica }) => replica);
    this.runHook(running, "onBeforeRollback", tick);
    this.tick = tick;
    this.spawns.rollBack();
    this.changes.rollBackEdits();
    for (const replica of running) if (!replica.alive) this.lifecycle.setAlive(replica, true);
    for (const each of confirmed) this.restore(each, tick);
    this.runHook(running, "onRollback", tick);
    if (all.length > 0) this.locals.run("onRollback", tick);
  }

  private restore(each: EntityPrediction, tick: number): void {
    const confirmed = this.values.rowOf(each.replica);
    if (each.startFrom(confirmed)) this.changes.touch(each.replica);
    this.values.apply(each.replica);
    each.refine(tick, confirmed);
    each.keepUnpredicted();
    each.restart(tick);
    each.record(tick, tick);
  }

  /** One tick of the server's steps 0, 2, 3 and 4, for what this client predicts. */
  private simulate(): void {
    const { simulation, tick } = this;
    this.running = true;
    simulation.updateLocals();
    this.inputs.apply(tick);
    const isIdle = this.predicted.all.length === 0;
    simulation.updateEntities(isIdle ? [] : this.predicted.takeTurns(tick));
    if (!isIdle) this.spawns.finishTick();
    this.running = false;
    if (isIdle) return;
    for (const each of this.predicted.all) {
      if (this.replaying) each.keepUnpredicted();
      if (each.record(tick, this.position.applied) && !this.replaying) this.changes.touch(each.replica);
    }
  }

  private runHook(replicas: readonly ClientReplica[], hook: "onBeforeRollback" | "onRollback", tick: number): void {
    for (const replica of replicas) this.runner.attempt(`${hook}()`, replica, () => replica.entity[hook](tick));
  }
}
