import type { Welcome } from "../../wire/messages/welcome.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { Entity } from "../../world/entity.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { PredictedTime } from "../clocks/clocks.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { Track } from "../entities/track.js";
import type { InputHistory } from "../inputs/input-history.js";
import type { Views } from "../views/views.js";
import { type Misprediction, withShift } from "./corrections.js";
import type { EntityPrediction } from "./entity-prediction.js";
import type { PredictedCalls } from "./predicted-calls.js";
import { PredictedEntities } from "./predicted-entities.js";
import { type PredictedSpawns, cannotSpawn } from "./predicted-spawns.js";
import type { Prediction, RpcCall } from "./prediction.js";
import type { SharedPrediction } from "./shared-prediction.js";
import { StrayWrites } from "./stray-writes.js";

/** After a longer gap between frames, or a jump of the clock, the missed ticks are left to a replay. */
const MAX_BURST_SECONDS = 0.25;

export interface PredictionFeatures {
  readonly PredictedCalls?: typeof PredictedCalls;
  readonly PredictedSpawns?: typeof PredictedSpawns;
  readonly SharedPrediction?: typeof SharedPrediction;
}

interface PredictorSettings {
  readonly welcome: Welcome;
  readonly features: PredictionFeatures;
  readonly predicts: boolean;
  readonly skipsReplays: boolean;
}

/** Runs entities ahead of the server, and again from each state that it confirms. */
export class Predictor implements Prediction {
  corrections: number = 0;
  private readonly predicted: PredictedEntities;
  private readonly spawns: PredictedSpawns | undefined;
  private readonly calls: PredictedCalls | undefined;
  private readonly strayWrites: StrayWrites;
  /** The predictions that the last replay was for. Null once something else calls for a replay. */
  private replayed: readonly EntityPrediction[] | null = null;
  /** Whether the game has switched an entity since the last replay. */
  private hasSwitched: boolean = false;
  /** The last predicted tick that has changed anything. */
  private changedAt: number = 0;

  constructor(
    private readonly settings: PredictorSettings,
    private readonly entities: EntityParts,
    private readonly now: PredictedTime,
    private readonly inputs: InputHistory,
    views: Views | undefined,
  ) {
    const { welcome, features, predicts } = settings;
    this.predicted = new PredictedEntities(welcome.playerId, predicts, entities, views, features.SharedPrediction);
    this.strayWrites = new StrayWrites(entities);
    this.spawns = features.PredictedSpawns && new features.PredictedSpawns(entities, this.predicted);
    this.calls = features.PredictedCalls && new features.PredictedCalls(welcome, entities, now);
  }

  get all(): readonly EntityPrediction[] {
    return this.predicted.all;
  }

  isStillAfter(tick: number): boolean {
    return this.changedAt <= tick && this.entities.changes.edited.size === 0;
  }

  start(time: number, newestState: number): void {
    this.now.tick = this.lastTickFor(time, newestState);
  }

  advance(time: number, newestState: number, seconds: number): void {
    const { now, inputs } = this;
    const { position, changes } = this.entities;
    const { applied } = position;
    inputs.taps?.collect();
    const last = Math.max(this.lastTickFor(time, newestState), applied);
    if (last < now.tick) this.goBackTo(last);
    else if (last - now.tick > MAX_BURST_SECONDS * this.settings.welcome.tickRate + 1) {
      this.skipTo(last - 1);
      // No state may be due for a while. A replay from an older one than this would cost too much.
      if (last - applied <= this.settings.welcome.maxLeadTicks) this.predictAgain();
    }
    this.calls?.trim(applied, now.tick);
    while (now.tick < last) {
      inputs.capture(++now.tick);
      this.simulate();
      changes.report();
    }
    now.fraction = time < now.tick ? 1 : Math.min(time - now.tick, 1);
    const { all } = this;
    for (let i = 0; i < all.length; i++) all[i]!.motion?.fade(seconds);
  }

  advanceOnce(time: number, newestState: number): boolean {
    const last = this.lastTickFor(time, newestState);
    if (last <= this.now.tick) return false;
    if (last > this.now.tick + 1) this.skipTo(last - 1);
    this.advance(time, newestState, 0);
    return true;
  }

  finishSwitches(): void {
    if (this.hasSwitched) this.replayAndReport(this.now.tick);
  }

  confirmSpawn(track: Track, spawnKey: number): ClientReplica | undefined {
    return this.spawns?.confirm(track, spawnKey);
  }

  enrol(replica: ClientReplica): void {
    this.predicted.enrol(replica);
  }

  release(replica: ClientReplica): void {
    this.predicted.release(replica);
  }

  takeEcho(call: RpcCall, resolver: Resolver): boolean {
    return this.calls!.takeEcho(call, resolver);
  }

  requireReplay(): void {
    this.replayed = null;
  }

  reconcile(): void {
    const { now, all } = this;
    const { position, reporter } = this.entities;
    const { applied } = position;
    this.strayWrites.sweep();
    if (all.length === 0 && !this.hasSomethingToUndo) {
      now.tick = Math.max(now.tick, applied);
      return;
    }
    const found: Misprediction[] = [];
    for (const each of all) if (each.replica.track && applied <= now.tick) each.judge(applied, found);
    if (found.length === 0 && this.maySkipReplay()) this.followServer();
    else this.replay(Math.max(now.tick, applied));
    if (found.length === 0) return;
    this.corrections++;
    if (!reporter.events.has("correction")) return;
    for (const correction of found.map(withShift)) reporter.events.emit("correction", correction);
  }

  passSilence(): void {
    this.strayWrites.sweep();
    this.entities.changes.report();
  }

  predictAgain(): void {
    this.replayAndReport(Math.max(this.now.tick, this.entities.position.applied));
  }

  spawn(kind: Kind, init: (replica: ClientReplica) => void): ClientReplica {
    if (!this.spawns) throw cannotSpawn(kind);
    this.changedAt = this.now.tick;
    return this.spawns.spawn(kind, this.now.tick, init);
  }

  destroy(replica: ClientReplica): void {
    const { simulation, lifecycle } = this.entities;
    if (!this.now.running) return;
    this.changedAt = this.now.tick;
    this.predicted.destroy(replica, (destroyed) => {
      if (!this.now.replaying) simulation.as(null, () => lifecycle.announcePresence(destroyed));
    });
  }

  teleport(replica: ClientReplica): void {
    this.predicted.of(replica)?.motion?.jump();
  }

  callRpc(replica: ClientReplica, index: number, args: unknown[]): void {
    this.calls!.predict(replica, index, args);
  }

  setPredicted(replica: ClientReplica, on: boolean): void {
    const { changes } = this.entities;
    if (!this.predicted.setSwitchedOff(replica, !on)) return;
    changes.touch(replica);
    this.hasSwitched = true;
    // The fields have just changed, and a hidden tab has no frame in which to say so.
    if (!on) changes.report(true);
  }

  setEnabled(enabled: boolean): void {
    this.spawns?.rollBack();
    this.spawns?.rejectMissing();
    for (const replica of this.predicted.setEnabled(enabled)) this.entities.changes.touch(replica);
    this.hasSwitched = true;
  }

  /** The clock has snapped back, as after a pause of the server. The ticks beyond it will run and be sent again. */
  private goBackTo(tick: number): void {
    this.inputs.dropAfter(tick);
    this.replayAndReport(tick);
  }

  private skipTo(tick: number): void {
    this.now.tick = tick;
    for (const each of this.all) each.restart(Infinity);
  }

  private lastTickFor(time: number, newestState: number): number {
    return Math.min(Math.floor(time), newestState + this.settings.welcome.maxLeadTicks);
  }

  /** Whether a collection has been edited or a reference has gone stale, which no comparison of fields would show. */
  private get hasSomethingToUndo(): boolean {
    const { changes, values } = this.entities;
    return changes.edited.size > 0 || values.needsReplay;
  }

  private maySkipReplay(): boolean {
    const { all, now } = this;
    const { applied } = this.entities.position;
    if (!this.settings.skipsReplays || all !== this.replayed || applied > now.tick) return false;
    return !this.hasSomethingToUndo && all.every((each) => each.holds(applied, now.tick));
  }

  /** In place of a replay. Entities whose update does not run have no predicted value, and take the server's. */
  private followServer(): void {
    const { position, values, changes } = this.entities;
    for (const each of this.all) {
      // A new reference to an absent entity is no misprediction, but must resolve when that entity comes.
      if (each.runs && each.replica.track) values.noteFields(each.replica);
      if (each.runs) continue;
      each.saved.take();
      this.restore(each, position.applied);
      if (each.saved.hasChanged()) changes.touch(each.replica);
    }
  }

  private replayAndReport(to: number): void {
    this.replay(to);
    this.entities.changes.report();
  }

  /** Goes back to the last state that was applied, and runs the ticks up to `to` again. */
  private replay(to: number): void {
    const { now, all: before } = this;
    const { position, values, changes, lifecycle } = this.entities;
    const { applied } = position;
    this.hasSwitched = false;
    this.changedAt = 0;
    for (const { saved, motion } of before) {
      saved.take();
      motion?.startCorrection(now.fraction);
    }
    this.rollBack(applied, before);
    now.replaying = true;
    // With nothing of its own in the world, a client has only its local singletons to replay, and they stay put.
    while (before.length > 0 && now.tick < to) {
      now.tick++;
      this.simulate();
    }
    now.replaying = false;
    this.entities.syncables?.adoptWrites();
    now.tick = to;
    this.spawns?.rejectMissing();
    for (const { replica, saved, motion } of this.all) {
      motion?.finishCorrection(now.fraction);
      if (saved.hasChanged()) changes.touch(replica);
      lifecycle.announcePresence(replica);
    }
    values.finishReplay();
    this.replayed = this.all;
  }

  private rollBack(tick: number, all: readonly EntityPrediction[]): void {
    const { syncables, lifecycle, locals } = this.entities;
    const confirmed = all.filter(({ replica }) => replica.track);
    const running = confirmed.filter((each) => each.runs).map(({ replica }) => replica);
    this.runHook(running, "onBeforeRollback", tick);
    this.now.tick = tick;
    this.spawns?.rollBack();
    syncables?.rollBackEdits();
    for (const replica of running) if (!replica.alive) lifecycle.setAlive(replica, true);
    for (const each of confirmed) this.restore(each, tick);
    this.runHook(running, "onRollback", tick);
    if (all.length > 0) locals.run("onRollback", tick);
  }

  private restore(each: EntityPrediction, tick: number): void {
    const { values, changes } = this.entities;
    const confirmed = values.rowOf(each.replica);
    if (each.startFrom(confirmed)) changes.touch(each.replica);
    values.apply(each.replica);
    each.refine?.(tick, confirmed);
    each.keepUnpredicted();
    each.restart(tick);
    each.record(tick, tick);
  }

  /** One tick of the server's steps 0, 2, 3 and 4, for what this client predicts. */
  private simulate(): void {
    const { now } = this;
    const { simulation, locals, position, changes, syncables } = this.entities;
    const { tick } = now;
    now.running = true;
    if (syncables) syncables.isLending = true;
    simulation.updateLocals();
    this.inputs.apply(tick);
    const isIdle = this.all.length === 0;
    const turns = isIdle ? [] : this.predicted.takeTurns(tick);
    if (!isIdle && (!locals.isEmpty || turns.some(hasLogic))) this.strayWrites.suspect();
    simulation.updateEntities(turns);
    if (!isIdle) this.spawns?.finishTick();
    now.running = false;
    if (syncables) syncables.isLending = false;
    if (!now.replaying) syncables?.adoptWrites();
    if (isIdle) return;
    for (const each of this.all) {
      if (now.replaying) each.keepUnpredicted();
      if (!each.record(tick, position.applied)) continue;
      this.changedAt = tick;
      if (!now.replaying) changes.touch(each.replica);
    }
  }

  private runHook(replicas: readonly ClientReplica[], hook: "onBeforeRollback" | "onRollback", tick: number): void {
    const { reporter } = this.entities;
    for (const replica of replicas) {
      if (replica.entity[hook] === Entity.prototype[hook]) continue;
      this.strayWrites.suspect();
      reporter.attempt(`${hook}()`, replica, () => replica.entity[hook](tick));
    }
  }
}

function hasLogic({ kind }: ClientReplica): boolean {
  return kind.updateable || kind.isController;
}
