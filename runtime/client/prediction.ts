import { replicationOf } from "../world/collection-port.js";
import { AiController, type Controller } from "../world/controllers.js";
import { replicaOf } from "../world/entity.js";
import { SortedSet } from "../store/sorted-set.js";
import type { ClientCore } from "./client-core.js";
import type { ClientReplica } from "./client-replica.js";
import { type Correction, Forecast } from "./forecast.js";
import { PredictedSpawns } from "./predicted-spawns.js";
import { Snapshot } from "./snapshot.js";

/** After a longer gap between frames, the missed ticks are left to the next replay. */
const MAX_BURST_SECONDS = 0.25;

/** Runs owned entities ahead of the server, and again from each state that it confirms. */
export class Prediction {
  /** Owned entities, and others' entities with `rollback: "always"` fields. */
  readonly predicted: SortedSet<ClientReplica> = new SortedSet((replica) => replica.forecast !== null);
  readonly spawns: PredictedSpawns;
  /** Whether game logic is running, for the first time or in a replay. */
  running: boolean = false;
  replaying: boolean = false;
  /** How far the screen is from the tick before the newest predicted one to that one. */
  fraction: number = 0;
  corrections: number = 0;

  constructor(private readonly core: ClientCore) {
    this.spawns = new PredictedSpawns(core);
  }

  /** Starts or stops predicting an entity, as its owner and class require. */
  enrol(replica: ClientReplica): void {
    const { playerId, predicts } = this.core;
    const owned = replica.ownerId === playerId;
    const wanted = predicts && (owned || replica.kind.type.fields.some((field) => field.rollback === "always"));
    if (replica.forecast && (!wanted || replica.forecast.owned !== owned)) {
      this.release(replica);
      this.revive(replica);
    }
    if (!wanted || replica.forecast) return;
    replica.forecast = new Forecast(this.core, replica, owned);
    this.predicted.add(replica);
  }

  release(replica: ClientReplica): void {
    if (!replica.forecast) return;
    replica.forecast.free();
    replica.forecast = replica.controller = null;
    this.predicted.invalidate();
  }

  /** Predicts the ticks up to `time`. */
  advance(time: number, seconds: number): void {
    const { core } = this;
    const { tickRate, maxLeadTicks } = core.welcome;
    const last = Math.min(Math.floor(time), core.reader.newest + maxLeadTicks);
    if (last - core.tick > MAX_BURST_SECONDS * tickRate + 1) {
      core.tick = last - 1;
      for (const { forecast } of this.predicted.settle()) forecast!.validFrom = Infinity;
    }
    while (core.tick < last) {
      core.tick++;
      core.inputs.capture();
      this.simulate();
      core.changes.report();
    }
    // A clock that has snapped back waits at the newest tick, since inputs that have left cannot be taken back.
    this.fraction = time < core.tick ? 1 : Math.min(time - core.tick, 1);
    const predicted = this.predicted.settle();
    for (let i = 0; i < predicted.length; i++) predicted[i]!.forecast!.motion?.fade(seconds);
  }

  /** Goes back to the state of `tick`, which has just been applied, and replays the inputs since. */
  reconcile(tick: number): void {
    const { core } = this;
    const predicted = this.predicted.settle();
    const present = Math.max(core.tick, tick);
    const corrections: Correction[] = [];
    for (const replica of predicted) {
      if (replica.track) replica.forecast!.judge(tick, corrections);
      replica.forecast!.saved.take();
      replica.forecast!.motion?.startCorrection(this.fraction);
    }
    this.rollBack(tick, predicted);
    this.replaying = true;
    // With nothing of its own in the world, a client has only its local singletons to replay, and they stay put.
    while (predicted.length > 0 && core.tick < present) {
      core.tick++;
      this.simulate();
    }
    this.replaying = false;
    core.tick = present;
    this.spawns.rejectMissing();
    for (const replica of this.predicted.settle()) this.finishReplay(replica);
    core.mirror.relink();
    if (corrections.length > 0) this.corrections++;
    for (const correction of corrections) core.reporter.events.emit("correction", correction);
  }

  /** A predicted destruction. If the server disagrees, the entity comes back. */
  destroy(replica: ClientReplica): void {
    if (!this.running || !replica.forecast?.owned || !replica.alive) return;
    replica.alive = false;
    this.core.registry.remove(replica);
    if (!this.replaying) this.core.simulation.as(null, () => this.announcePresence(replica));
    for (const child of replica.children) this.destroy(replicaOf(child) as ClientReplica);
  }

  private rollBack(tick: number, predicted: readonly ClientReplica[]): void {
    const { core } = this;
    const owned = predicted.filter((replica) => replica.forecast!.owned && replica.track);
    this.runHook(owned, "onBeforeRollback", tick);
    core.tick = tick;
    this.spawns.rollBack();
    for (const replica of core.changes.edited) {
      for (const [index, syncable] of replica.syncables.entries()) {
        replicationOf(syncable)?.rollBack();
        if (replicationOf(syncable)) core.changes.touchSyncable(replica, index);
      }
    }
    core.changes.edited.clear();
    for (const replica of owned) this.revive(replica);
    for (const replica of predicted) {
      if (!replica.track) continue;
      replica.forecast!.restore(tick);
      replica.forecast!.record(tick);
    }
    this.runHook(owned, "onRollback", tick);
    if (predicted.length > 0) core.locals.run("onRollback", tick);
  }

  private revive(replica: ClientReplica): void {
    if (replica.alive || !replica.track) return;
    replica.alive = true;
    this.core.registry.restore(replica);
    if (!replica.forecast) this.announcePresence(replica);
  }

  private finishReplay(replica: ClientReplica): void {
    const { forecast } = replica;
    if (!forecast) return;
    forecast.motion?.finishCorrection(this.fraction);
    if (forecast.saved.changedFields().length > 0) this.core.changes.touch(replica);
    this.announcePresence(replica);
  }

  /** Tells the game if a predicted destruction has happened or been undone. */
  private announcePresence(replica: ClientReplica): void {
    const { registry, changes, mirror } = this.core;
    if (replica.alive === replica.announced || mirror.isNewcomer(replica)) return;
    replica.announced = replica.alive;
    changes.touch(replica);
    if (!replica.alive) return registry.announceDespawn(replica, "destroyed");
    // A reference to it that arrived while it was away reads null.
    mirror.moved.add(replica.id);
    // The fields hold what this hook wrote at the birth, and all that has happened since.
    const present = new Snapshot(this.core, replica);
    registry.runHook(replica, "onConstructed");
    present.restore();
    present.free();
    changes.start(replica);
    registry.announceSpawn(replica, "revealed");
  }

  /** One tick of the server's steps 0, 2, 3 and 4, for what this client owns. */
  private simulate(): void {
    const { simulation, inputs, changes, tick } = this.core;
    this.running = true;
    simulation.updateLocals();
    inputs.apply();
    simulation.updateEntities(this.takeTurns());
    this.spawns.finishTick();
    this.running = false;
    for (const replica of this.predicted.settle()) {
      if (this.replaying) replica.forecast!.keepUnpredicted();
      if (replica.forecast!.record(tick) && !this.replaying) changes.touch(replica);
    }
  }

  /** The owned entities, with each pawn joined to its controller. Bots decide on the server alone. */
  private takeTurns(): ClientReplica[] {
    const all = this.predicted.settle();
    const owned = all.filter(({ forecast, entity }) => forecast!.owned && !(entity instanceof AiController));
    for (const replica of owned) replica.controller = null;
    for (const replica of owned) {
      const pawn = replica.kind.isController ? (replica.entity as Controller).pawn : null;
      if (pawn?.isMine) replicaOf(pawn).controller = replica;
    }
    return owned;
  }

  private runHook(replicas: readonly ClientReplica[], hook: "onBeforeRollback" | "onRollback", tick: number): void {
    for (const replica of replicas) this.core.reporter.attempt(`${hook}()`, replica, () => replica.entity[hook](tick));
  }
}
