import { SortedSet } from "../store/sorted-set.js";
import { DESTROY, RELATE, SPAWN, TELEPORT } from "../wire/messages/events.js";
import type { Controller } from "../world/controllers.js";
import { type Entity, Singleton, replicaOf } from "../world/entity.js";
import type { Kind } from "../world/schema/kinds.js";
import type { ServerCore } from "./server-core.js";
import { ServerReplica } from "./server-replica.js";

/** Gaps between ids are signed 31-bit numbers on the wire, and ids are never used again. */
const MAX_ID = 2 ** 31 - 2;

/** The server's entities: their births and deaths, owners, parents and pawns. */
export class Population {
  /** Those that take a turn in step 3. */
  readonly updating: SortedSet<ServerReplica> = new SortedSet((replica) => replica.alive && !replica.asleep);
  /** Since the last state: the newborn, the dead, and those for whom the visibility rule may give a new answer. */
  born: ServerReplica[] = [];
  dead: ServerReplica[] = [];
  touched: Set<ServerReplica> = new Set();
  /** Since the last state: those for whom the rule may give a new answer, to one player or to all. */
  readonly resighted: Set<ServerReplica> = new Set();
  private readonly related: Set<ServerReplica> = new Set();
  /** Those that await `onLateConstructed`. */
  private constructed: ServerReplica[] = [];
  /** Those whose spawn record is still to be taken. */
  private readonly unrecorded: Set<ServerReplica> = new Set();
  private lastId: number = 0;

  constructor(private readonly core: ServerCore) {}

  spawn(kind: Kind, init: (replica: ServerReplica) => void): ServerReplica {
    const { core } = this;
    this.checkRoom(kind);
    const replica = new ServerReplica(core, kind, ++this.lastId, core.log.tick, core.rows);
    const spawner = core.simulation.current;
    replica.spawnKey = core.simulation.takeSpawnKey(kind);
    replica.firstPass = core.simulation.pass + 1;
    core.registry.add(replica);
    core.log.announce(SPAWN, replica);
    this.born.push(replica);
    this.constructed.push(replica);
    this.unrecorded.add(replica);
    if (kind.updateable || kind.isController) this.updating.add(replica);
    if (replica.spawnKey) this.setOwner(replica, spawner!.ownerId);
    core.simulation.as(replica, () => {
      try {
        init(replica);
      } catch (error) {
        // A half-made entity must not reach the game's listeners or any client.
        core.log.events = core.log.events.filter((event) => event.replica !== replica);
        this.remove(replica, false);
        throw error;
      }
      if (replica.alive) core.registry.runHook(replica, "onConstructed");
      if (replica.alive) core.registry.announceSpawn(replica, "spawned");
    });
    return replica;
  }

  destroy(replica: ServerReplica): void {
    this.remove(replica, true);
  }

  teleport(replica: ServerReplica): void {
    if (replica.jumpedAt === this.core.log.tick) return;
    replica.jumpedAt = this.core.log.tick;
    this.core.log.announce(TELEPORT, replica);
  }

  setAsleep(replica: ServerReplica, asleep: boolean): void {
    if (!replica.alive || replica.asleep === asleep) return;
    replica.asleep = asleep;
    this.core.recorder.expectChange(replica);
    if (!replica.kind.updateable && !replica.kind.isController) return;
    if (asleep) return this.updating.invalidate();
    replica.firstPass = this.core.simulation.pass + 1;
    this.updating.add(replica);
  }

  /** Ownership flows to children, and from a controller to its pawn. */
  setOwner(root: ServerReplica, rootOwnerId: number): void {
    const { byId } = this.core.players;
    let anyChanged = false;
    root.walk((replica) => {
      if (!replica.alive) return;
      const ownerId = replica === root ? rootOwnerId : inheritedOwner(replica);
      // Who sees a child depends on who owns its ancestors, even if its own owner stays.
      if (replica.ownerId === ownerId) return void (anyChanged && this.touch(replica));
      anyChanged = true;
      byId.get(replica.ownerId)?.owned.delete(replica);
      byId.get(ownerId)?.owned.add(replica);
      replica.ownerId = ownerId;
      this.related.add(replica);
      this.touch(replica);
      this.core.recorder.expectChange(replica);
      const pawn = pawnOf(replica);
      if (pawn) this.setOwner(pawn, ownerId);
    });
  }

  setParent(replica: ServerReplica, parent: ServerReplica | null): void {
    if (!replica.alive || replica.parent === parent) return;
    if (parent && !parent.alive) throw new Error(`${parent.name} is destroyed, so it cannot be a parent.`);
    for (let above = parent; above; above = above.parent) {
      if (above === replica) throw new Error(`${parent!.name} cannot be the parent of ${replica.name}: a cycle.`);
    }
    replica.linkTo(parent);
    this.related.add(replica);
    replica.walk((each) => this.touch(each));
    this.setOwner(replica, inheritedOwner(replica));
  }

  /** Takes an entity from an owner who has left. */
  disown(replica: ServerReplica): void {
    const heir = inheritedOwner(replica);
    this.setOwner(replica, heir === replica.ownerId ? 0 : heir);
  }

  possess(controller: ServerReplica, pawn: ServerReplica | null): void {
    const previous = pawnOf(controller);
    if (previous === pawn || controller.diedAt !== 0) return;
    if (pawn && !pawn.alive) throw new Error(`${pawn.name} is destroyed, so it cannot be possessed.`);
    if (pawn?.controller) this.assignPawn(pawn.controller as ServerReplica, null);
    this.assignPawn(controller, pawn);
    if (previous) this.setOwner(previous, previous.parent?.ownerId ?? 0);
    if (pawn) this.setOwner(pawn, controller.ownerId);
  }

  /** Says that the visibility rule may give a new answer for this entity. */
  touch(replica: ServerReplica): void {
    this.touched.add(replica);
    this.noteNewAccess(replica);
  }

  /** A record that has not been sent must not show a player what was hidden from them when it was taken. */
  noteNewAccess(replica: ServerReplica): void {
    if (replica.bornAt > this.core.replicator.lastTick) this.unrecorded.add(replica);
    else this.resighted.add(replica);
  }

  /** Runs `onLateConstructed`, also for entities that it spawns. */
  finishConstruction(): void {
    for (const replica of this.constructed) if (replica.alive) this.core.registry.runHook(replica, "onLateConstructed");
    this.constructed = [];
  }

  takeSpawnRecords(): void {
    const { log, rpcs, recorder, players, visibility } = this.core;
    visibility.forgetSentTakes();
    for (const replica of this.unrecorded) {
      replica.editsFrom = replica.editsFrom < 0 ? 0 : log.events.length;
      visibility.noteTake(replica);
      const wanted = players.hasAudience && replica.diedAt === 0;
      if (wanted) for (const index of replica.syncables.keys()) rpcs.sendContents(replica, index);
      recorder.recordBirth(replica);
    }
    this.unrecorded.clear();
  }

  /** Logs new owners and parents, once for each state. A record that is still to be sent has them already. */
  logRelations(): void {
    const { log, replicator } = this.core;
    for (const replica of this.related) {
      if (replica.diedAt !== 0 || replica.bornAt > replicator.lastTick) continue;
      log.announce(RELATE, replica, log.encodeCounts(replica.ownerId, replica.parent?.id ?? 0));
    }
    this.related.clear();
    this.resighted.clear();
  }

  private checkRoom(kind: Kind): void {
    const { registry, settings } = this.core;
    const { name, class: type } = kind.type;
    if (registry.byId.size >= settings.limits.maxEntities) {
      throw new RangeError(`Cannot spawn ${name}: limits.maxEntities is ${settings.limits.maxEntities}.`);
    }
    if (this.lastId === MAX_ID) throw new RangeError(`Cannot spawn ${name}: this server has used all of its ids.`);
    const existing = type.prototype instanceof Singleton ? registry.entities(type as new () => Entity) : [];
    if (existing.some((entity) => replicaOf(entity).kind === kind)) {
      throw new Error(`${name} is a singleton, and this world has one already.`);
    }
  }

  /** The hooks run parents first, with the whole family already out of the world. Their RPCs are still sent. */
  private remove(root: ServerReplica, announce: boolean): void {
    const { registry, log, players } = this.core;
    const family: ServerReplica[] = [];
    root.walk((replica) => void (replica.alive && family.push(replica)));
    for (const replica of family) {
      replica.alive = false;
      registry.remove(replica);
      players.byId.get(replica.ownerId)?.owned.delete(replica);
    }
    this.updating.invalidate();
    for (const replica of family) {
      if (announce || replica !== root) registry.announceDespawn(replica, "destroyed");
      if (replica.controller) this.assignPawn(replica.controller as ServerReplica, null);
      if (replica.kind.isController) this.possess(replica, null);
      if (announce || replica !== root) log.announce(DESTROY, replica);
      replica.diedAt = log.tick;
      this.dead.push(replica);
    }
    // `parent` stays, because the visibility rule reads it for the entity's last events.
    for (const replica of family) replica.unlist();
  }

  private assignPawn(controller: ServerReplica, pawn: ServerReplica | null): void {
    const previous = pawnOf(controller);
    if (previous) previous.controller = null;
    if (pawn) pawn.controller = controller;
    Object.assign(controller.entity, { pawn: pawn?.entity ?? null });
    this.core.recorder.expectChange(controller);
  }
}

/** A possessed pawn stays with its player while it is on something that nobody owns. */
function inheritedOwner({ parent, controller }: ServerReplica): number {
  return parent?.ownerId || (controller?.ownerId ?? 0);
}

export function pawnOf(replica: ServerReplica): ServerReplica | null {
  const pawn = replica.kind.isController ? (replica.entity as Controller).pawn : null;
  return pawn && (replicaOf(pawn) as ServerReplica);
}
