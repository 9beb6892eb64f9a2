import { SortedSet } from "../../store/sorted-set.js";
import { DESTROY, SPAWN, TELEPORT } from "../../wire/messages/events.js";
import { type Entity, Singleton } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { Simulation } from "../../world/simulation/simulation.js";
import type { TickClock } from "../tick-clock.js";
import type { Announcer, Journal } from "./journal.js";
import type { Relations } from "./relations.js";
import type { ServerReplica } from "./server-replica.js";

/** Gaps between ids are signed 31-bit numbers on the wire, and ids are never used again. */
const MAX_ID = 2 ** 31 - 2;

/** Births, deaths, sleep and teleports. */
export class Lifecycle {
  /** Those that take a turn in step 3. */
  readonly updating: SortedSet<ServerReplica> = new SortedSet((replica) => replica.alive && !replica.asleep);
  /** Those that await `onLateConstructed`, and then those that await the end of their birth. */
  private constructed: ServerReplica[] = [];
  private lateConstructed: ServerReplica[] = [];
  private lastId: number = 0;

  constructor(
    private readonly create: (kind: Kind, id: number) => ServerReplica,
    private readonly maxEntities: number,
    private readonly clock: TickClock,
    private readonly registry: Registry<ServerReplica>,
    private readonly simulation: Simulation,
    private readonly relations: Relations,
    private readonly journal: Journal,
    private readonly log: Announcer,
  ) {}

  spawn(kind: Kind, init: (replica: ServerReplica) => void): ServerReplica {
    const { simulation, registry } = this;
    this.checkRoom(kind);
    const replica = this.create(kind, ++this.lastId);
    const spawner = simulation.current;
    replica.spawnKey = simulation.takeSpawnKey(kind);
    replica.firstPass = simulation.pass + 1;
    registry.add(replica);
    this.log.announce(SPAWN, replica);
    this.journal.noteBirth(replica);
    this.constructed.push(replica);
    if (kind.updateable || kind.isController) this.updating.add(replica);
    if (replica.spawnKey) this.relations.setOwner(replica, spawner!.ownerId);
    simulation.as(replica, () => {
      try {
        init(replica);
      } catch (error) {
        // A half-made entity must not reach the game's listeners or any client.
        this.destroy(replica, true);
        this.log.retract(replica);
        throw error;
      }
      if (replica.alive) registry.runHook(replica, "onConstructed");
      if (replica.alive) registry.announceSpawn(replica, "spawned");
    });
    return replica;
  }

  /** The hooks run parents first, with the whole family already out of the world. Their RPCs are still sent. */
  destroy(root: ServerReplica, isHalfMade: boolean = false): void {
    const family: ServerReplica[] = [];
    root.walk((replica) => void (replica.alive && family.push(replica)));
    for (const replica of family) {
      replica.alive = false;
      this.registry.remove(replica);
    }
    this.updating.invalidate();
    for (const replica of family) {
      if (!isHalfMade || replica !== root) this.registry.announceDespawn(replica, "destroyed");
      this.relations.release(replica);
      this.log.announce(DESTROY, replica);
      replica.diedAt = this.clock.openTick;
      this.journal.noteDeath(replica);
    }
    for (const replica of family) replica.unlist();
  }

  teleport(replica: ServerReplica): void {
    if (replica.jumpedAt === this.clock.openTick) return;
    replica.jumpedAt = this.clock.openTick;
    this.log.announce(TELEPORT, replica);
  }

  setAsleep(replica: ServerReplica, asleep: boolean): void {
    if (!replica.alive || replica.asleep === asleep) return;
    replica.asleep = asleep;
    this.journal.stir(replica);
    if (!replica.kind.updateable && !replica.kind.isController) return;
    if (asleep) return this.updating.invalidate();
    replica.firstPass = this.simulation.pass + 1;
    this.updating.add(replica);
  }

  /** Runs `onLateConstructed`, also for entities that it spawns. */
  finishConstruction(): void {
    for (const replica of this.constructed) {
      if (replica.alive) this.registry.runHook(replica, "onLateConstructed");
      this.lateConstructed.push(replica);
    }
    this.constructed = [];
  }

  /** Calls `logContents` for each newborn. That is the tick's last game code, and may spawn or destroy in its turn. */
  finishBirths(logContents: (replica: ServerReplica) => void): void {
    this.finishConstruction();
    for (const replica of this.lateConstructed) {
      replica.logsEdits = true;
      logContents(replica);
      if (this.constructed.length > 0) this.finishConstruction();
    }
    this.lateConstructed = [];
  }

  private checkRoom(kind: Kind): void {
    const { registry, maxEntities } = this;
    const { name, class: type } = kind.type;
    if (registry.byId.size >= maxEntities) {
      throw new RangeError(`Cannot spawn ${name}: limits.maxEntities is ${maxEntities}.`);
    }
    if (this.lastId === MAX_ID) throw new RangeError(`Cannot spawn ${name}: this server has used all of its ids.`);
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
