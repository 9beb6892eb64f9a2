import { SortedSet } from "../../store/sorted-set.js";
import { DESTROY, SPAWN, TELEPORT } from "../../wire/messages/events.js";
import { type Entity, Singleton } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { Registry, SetUpRunner } from "../../world/simulation/registry.js";
import type { Simulation } from "../../world/simulation/simulation.js";
import type { TickClock } from "../tick-clock.js";
import type { Announcer, Journal } from "./journal.js";
import type { Relations } from "./relations.js";
import type { ServerReplica } from "./server-replica.js";

/** Gaps between ids are signed 31-bit numbers on the wire, and ids are never used again. */
export const MAX_ID = 2 ** 31 - 2;

const failedSpawns: WeakSet<ServerReplica> = new WeakSet();

/** Whether its set-up has thrown, so that it was withdrawn in the tick of its birth. */
export function hasFailed(replica: ServerReplica): boolean {
  return !replica.alive && failedSpawns.has(replica);
}

/** A load that is under way. */
export interface Loader {
  /** What a hook of `maker` gets in place of an entity that it has spawned before the save, or null. */
  respawn(maker: ServerReplica, kind: Kind, init: (replica: ServerReplica) => void): ServerReplica | null;
  /** Hears of each entity that is really spawned. */
  noteSpawn(replica: ServerReplica): void;
}

/** Births, deaths, sleep and teleports. */
export class Lifecycle {
  /** Those that take a turn in step 3. */
  readonly updating: SortedSet<ServerReplica> = new SortedSet((replica) => replica.alive && !replica.asleep);
  /** Those that await `onLateConstructed`, and then those that await the end of their birth. */
  constructed: ServerReplica[] = [];
  private lateConstructed: ServerReplica[] = [];
  /** A load writes these two as well. */
  lastId: number = 0;
  loader: Loader | null = null;
  /** Written by `netgen/saves`. It sees each family that is about to be destroyed, while that is still whole. */
  beforeDestroy: ((family: readonly ServerReplica[]) => void) | null = null;
  /** Written by `netgen/saves` too: those that are alive and have had their `onDestroy`, as they went ahead of a player. */
  readonly despawned: Set<ServerReplica> = new Set();
  /** The entity whose construction is running the game's code. */
  private maker: ServerReplica | null = null;
  /** Newborns whose set-up has thrown, until they are destroyed. */
  private readonly halfMade: Set<ServerReplica> = new Set();

  constructor(
    readonly create: (kind: Kind, id: number) => ServerReplica,
    private readonly maxEntities: number,
    private readonly clock: TickClock,
    private readonly registry: Registry<ServerReplica>,
    private readonly simulation: Simulation,
    private readonly relations: Relations,
    private readonly journal: Journal,
    private readonly log: Announcer,
  ) {}

  spawn(kind: Kind, init: (replica: ServerReplica) => unknown): ServerReplica {
    const { simulation, registry, maker, loader } = this;
    const loaded = maker && loader?.respawn(maker, kind, init);
    if (loaded) return loaded;
    this.checkRoom(kind);
    const replica = this.create(kind, ++this.lastId);
    const spawner = simulation.current;
    simulation.start(replica, simulation.takeSpawnKey(kind));
    this.enter(replica, this.constructed);
    if (maker) (maker.offspring ??= []).push({ kind, id: replica.id });
    loader?.noteSpawn(replica);
    if (replica.spawnKey) this.relations.setOwner(replica, spawner!.ownerId);
    simulation.as(replica, () => {
      try {
        const result = this.setUp(replica, () => init(replica));
        if (result instanceof Promise) registry.runner.attempt("An init callback", replica, () => result);
      } catch (error) {
        this.withdrawIfHalfMade(replica, false);
        throw error;
      }
      this.construct(replica, () => {
        if (replica.alive) registry.runHook(replica, "onConstructed", this.setUp);
        if (replica.alive && !this.halfMade.has(replica))
          simulation.secretly(() => registry.announceSpawn(replica, "spawned", this.setUp));
      });
      this.withdrawIfHalfMade(replica);
    });
    return replica;
  }

  /** Puts a loaded entity in the world, and runs none of its hooks. */
  admit(replica: ServerReplica, awaitsLateHook: boolean): void {
    this.checkRoom(replica.kind);
    this.simulation.start(replica, replica.spawnKey, replica.spawnCount);
    this.enter(replica, awaitsLateHook ? this.constructed : this.lateConstructed);
  }

  /** What `hooks` spawn becomes the offspring of `replica`. */
  construct(replica: ServerReplica | null, hooks: () => void): void {
    const { maker } = this;
    this.maker = replica;
    try {
      hooks();
    } finally {
      this.maker = maker;
    }
  }

  /** Takes back entities that were made since the last tick was closed. No hook runs, and no client hears of them. */
  abandon(replicas: ReadonlySet<ServerReplica>): void {
    for (const replica of replicas) {
      replica.alive = false;
      this.registry.remove(replica);
    }
    for (const replica of replicas) {
      this.relations.release(replica);
      replica.unlist();
      replica.diedAt = this.clock.openTick;
      replica.history.free();
    }
    this.updating.invalidate();
    this.journal.forget(replicas);
    this.log.retractAll(replicas);
  }

  /** The hooks run parents first, with the whole family already out of the world. Their RPCs are still sent. */
  destroy(root: ServerReplica, runsOwnHook: boolean = true): void {
    const family: ServerReplica[] = [];
    root.walk((replica) => void (replica.alive && family.push(replica)));
    this.beforeDestroy?.(family);
    for (const replica of family) {
      replica.alive = false;
      this.registry.remove(replica);
    }
    this.updating.invalidate();
    for (const replica of family) {
      const hasRun = this.despawned.size > 0 && this.despawned.delete(replica);
      if (!hasRun && (runsOwnHook || replica !== root)) this.registry.announceDespawn(replica, "destroyed");
      this.relations.release(replica);
      this.log.announce(DESTROY, replica);
      replica.diedAt = this.clock.openTick;
      this.journal.noteDeath(replica);
    }
    for (const replica of family) replica.unlist();
    if (!this.halfMade.delete(root)) return;
    for (const replica of family) if (replica.bornAt === this.clock.openTick) this.retract(replica);
  }

  teleport(replica: ServerReplica): void {
    if (replica.jumpedAt === this.clock.openTick) return;
    replica.jumpedAt = this.clock.openTick;
    this.log.announce(TELEPORT, replica);
    if (replica.asleep) this.journal.stir(replica);
  }

  /** An RPC runs after the fields of its tick, so the entity cannot wait for its turn in a sweep. */
  noteCall(replica: ServerReplica): void {
    replica.calledAt = this.clock.openTick;
    if (replica.asleep || replica.syncables.length > 0) this.journal.stir(replica);
  }

  setAsleep(replica: ServerReplica, asleep: boolean): void {
    if (!replica.alive || !this.simulation.setAsleep(replica, asleep)) return;
    this.journal.stir(replica);
    if (!replica.kind.updateable && !replica.kind.isController) return;
    if (asleep) this.updating.invalidate();
    else this.updating.add(replica);
  }

  /** Runs `onLateConstructed`, also for entities that it spawns. */
  finishConstruction(): void {
    if (this.constructed.length === 0) return;
    for (const replica of this.constructed) {
      if (replica.alive) this.construct(replica, () => this.registry.runHook(replica, "onLateConstructed", this.setUp));
      this.withdrawIfHalfMade(replica);
      this.lateConstructed.push(replica);
    }
    this.constructed = [];
  }

  /** Calls `logContents` for each newborn. That is the tick's last game code, and may spawn or destroy in its turn. */
  finishBirths(logContents: (replica: ServerReplica) => void): void {
    this.finishConstruction();
    if (this.lateConstructed.length === 0) return;
    for (const replica of this.lateConstructed) {
      replica.logsEdits = true;
      logContents(replica);
      if (this.constructed.length > 0) this.finishConstruction();
    }
    this.lateConstructed = [];
  }

  /** Code that sets an entity up may be what hides it. So if that code throws, no client may hear of the entity. */
  private readonly setUp: SetUpRunner<ServerReplica> = (replica, action) => {
    try {
      const result = action();
      if (!(result instanceof Promise)) return result;
      return result.catch((error: unknown) => {
        // Once its tick is closed the clients have it, and destroying it would hide nothing.
        if (replica.bornAt === this.clock.openTick) this.halfMade.add(replica);
        this.withdrawIfHalfMade(replica);
        throw error;
      });
    } catch (error) {
      this.halfMade.add(replica);
      throw error;
    }
  };

  private withdrawIfHalfMade(replica: ServerReplica, runsOwnHook: boolean = true): void {
    if (this.halfMade.size === 0 || !this.halfMade.has(replica)) return;
    if (replica.alive) this.destroy(replica, runsOwnHook);
    else if (this.halfMade.delete(replica)) this.retract(replica);
  }

  private retract(replica: ServerReplica): void {
    this.log.retract(replica);
    failedSpawns.add(replica);
  }

  private enter(replica: ServerReplica, newborns: ServerReplica[]): void {
    this.registry.add(replica);
    this.log.announce(SPAWN, replica);
    this.journal.noteBirth(replica);
    newborns.push(replica);
    if (replica.kind.updateable || replica.kind.isController) this.updating.add(replica);
  }

  private checkRoom(kind: Kind): void {
    const { registry, maxEntities } = this;
    const { name, class: type } = kind.type;
    if (registry.byId.size >= maxEntities) {
      throw new RangeError(`Cannot spawn ${name}: limits.maxEntities is ${maxEntities}.`);
    }
    if (this.lastId >= MAX_ID) throw new RangeError(`Cannot spawn ${name}: this server has used all of its ids.`);
    const existing = type.prototype instanceof Singleton ? registry.entities(type as new () => Entity) : [];
    if (existing.some((entity) => replicaOf(entity).kind === kind)) {
      throw new Error(`${name} is a singleton, and this world has one already.`);
    }
  }
}

/** The generator checks the schema's classes, but never sees a replacement. */
export function refuseAsyncUpdates({ construct }: Kind): void {
  for (const hook of ["update", "beforeControlledUpdate"]) {
    if (Object.prototype.toString.call(Reflect.get(construct.prototype as object, hook)) !== "[object AsyncFunction]")
      continue;
    throw new Error(
      `${construct.name}.${hook}() is async, but a tick does not wait. Move what awaits to another method.`,
    );
  }
}
