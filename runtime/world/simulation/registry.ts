import { SortedSet } from "../../store/sorted-set.js";
import type { AnyClass, Resolver } from "../../wire/values/codecs.js";
import type { DespawnReason, Entity, EntityClass, SpawnReason } from "../entity.js";
import { Listeners, type Unsubscribe } from "../listeners.js";
import { type Replica, replicaOf } from "../replica.js";
import type { GameRunner } from "../reporter.js";

interface Watcher<Reason> {
  readonly type: EntityClass;
  readonly listener: (entity: Entity, reason: Reason) => void;
}

/** Runs game code that sets a new entity up, and returns its result. */
export type SetUpRunner<R> = (replica: R, action: () => unknown) => unknown;

const runPlainly: SetUpRunner<unknown> = (_replica, action) => action();

/** The entities that are in a world, by id and by class, and who listens for their coming and going. */
export class Registry<R extends Replica = Replica> implements Resolver {
  readonly byId: Map<number, R> = new Map();
  private readonly byClass: Map<EntityClass, SortedSet<Entity>> = new Map();
  private readonly spawnWatchers: Listeners<Watcher<SpawnReason>> = new Listeners();
  private readonly despawnWatchers: Listeners<Watcher<DespawnReason>> = new Listeners();

  constructor(readonly runner: GameRunner) {}

  add(replica: R): void {
    for (const warning of replica.kind.warnings) this.runner.warn(warning, warning);
    replica.reporter = this.runner;
    this.byId.set(replica.id, replica);
    replica.awaitsAnnouncement = true;
    for (const [type, set] of this.byClass) if (replica.entity instanceof type) set.add(replica.entity);
  }

  /** Puts back an entity whose removal was never announced. */
  restore(replica: R): void {
    this.add(replica);
    replica.awaitsAnnouncement = false;
  }

  remove(replica: R): void {
    if (this.has(replica)) this.byId.delete(replica.id);
    for (const [type, set] of this.byClass) if (replica.entity instanceof type) set.invalidate();
  }

  has(replica: Replica): boolean {
    return this.byId.get(replica.id) === replica;
  }

  changeId(replica: R, id: number): void {
    const present = this.has(replica);
    if (present) this.byId.delete(replica.id);
    replica.id = id;
    if (!present) return;
    this.byId.set(id, replica);
    for (const [type, set] of this.byClass) if (replica.entity instanceof type) set.reorder();
    this.relist(replica);
  }

  /** For an entity whose id or `isAway` has changed. */
  relist(replica: R): void {
    for (const [type, set] of this.byClass) {
      if (!(replica.entity instanceof type)) continue;
      set.invalidate();
      set.add(replica.entity);
    }
  }

  entities<E extends Entity>(type: EntityClass<E>): readonly E[] {
    let set = this.byClass.get(type);
    if (!set) {
      set = new SortedSet<Entity>((entity) => this.has(replicaOf(entity)) && !replicaOf(entity).isAway);
      for (const { entity } of this.byId.values()) if (entity instanceof type) set.add(entity);
      this.byClass.set(type, set);
    }
    return set.settle() as readonly E[];
  }

  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    return id === 0 ? null : instanceAmong(this.byId.get(id >>> 0), classes);
  }

  require(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.resolve(id, classes);
  }

  onSpawn(type: EntityClass, listener: Watcher<SpawnReason>["listener"]): Unsubscribe {
    const existing = this.entities(type).filter((entity) => !replicaOf(entity).awaitsAnnouncement);
    const unsubscribe = this.spawnWatchers.add({ type, listener });
    for (const entity of existing) {
      const replica = replicaOf(entity);
      if (replica.alive) this.runner.attempt("An onSpawn listener", replica, () => listener(entity, "revealed"));
    }
    return unsubscribe;
  }

  onDespawn(type: EntityClass, listener: Watcher<DespawnReason>["listener"]): Unsubscribe {
    return this.despawnWatchers.add({ type, listener });
  }

  runHook(replica: R, hook: "onConstructed" | "onLateConstructed", run: SetUpRunner<R> = runPlainly): void {
    this.runner.attempt(`${hook}()`, replica, () => run(replica, () => replica.entity[hook]()));
  }

  announceSpawn(replica: R, reason: SpawnReason, run?: SetUpRunner<R>): void {
    replica.awaitsAnnouncement = false;
    this.tell(this.spawnWatchers, "An onSpawn listener", replica, reason, run);
  }

  /** Runs `onDestroy` and the listeners. */
  announceDespawn(replica: R, reason: DespawnReason): void {
    this.runner.attempt("onDestroy()", replica, () => replica.entity.onDestroy(reason));
    if (!replica.awaitsAnnouncement) this.tell(this.despawnWatchers, "An onDespawn listener", replica, reason);
  }

  private tell<Reason>(
    watchers: Listeners<Watcher<Reason>>,
    place: string,
    replica: R,
    reason: Reason,
    run: SetUpRunner<R> = runPlainly,
  ): void {
    if (watchers.all.length === 0) return;
    const { alive } = replica;
    for (const { type, listener } of watchers.all) {
      // One listener has destroyed it. The rest would hear of its spawn after its despawn.
      if (replica.alive !== alive) return;
      if (replica.entity instanceof type)
        this.runner.attempt(place, replica, () => run(replica, () => listener(replica.entity, reason)));
    }
  }
}

export function instanceAmong(replica: Replica | undefined, classes: readonly AnyClass[]): Entity | null {
  if (replica) for (const type of classes) if (replica.entity instanceof type) return replica.entity;
  return null;
}
