import { REPLICA } from "./identity.js";
import type { World } from "./world.js";

/** A class of entities, which may be abstract. */
export type EntityClass<E extends Entity = Entity> = abstract new (...args: never[]) => E;

/** An entity class that can be spawned. */
export type ConcreteClass<E extends Entity = Entity> = new () => E;

/**
 * How an entity came into a world. On a client it was `"revealed"` if it existed before the player could see it, and
 * `"predicted"` if the client spawned it ahead of the server.
 */
export type SpawnReason = "spawned" | "revealed" | "predicted";

/**
 * How an entity left a world. On a client it is `"hidden"` if the player can no longer see it, and `"rejected"` if the
 * server did not confirm a predicted spawn.
 */
export type DespawnReason = "destroyed" | "hidden" | "rejected";

/** The base of everything that is replicated. Mark a subclass with `@entity()`, and make one with `world.spawn`. */
export abstract class Entity {
  /** Private to netgen. */
  [REPLICA]: unknown = null;

  /** The same on the server and on all clients, and never used again. A predicted spawn's changes when it is confirmed. */
  get id(): number {
    return handleOf(this).id;
  }

  /** The id of the player who owns this entity, or 0 for none. */
  get ownerId(): number {
    return handleOf(this).ownerId;
  }

  /** Whether this is the owner's client. It is false on the server. */
  get isMine(): boolean {
    const { ownerId, host } = handleOf(this);
    return ownerId !== 0 && ownerId === host.playerId;
  }

  /** Whether this entity has left its world. */
  get isDestroyed(): boolean {
    const { alive, isAway } = handleOf(this);
    return !alive || isAway;
  }

  /** The server or the client that this object lives in. */
  get world(): World {
    return handleOf(this).host.world;
  }

  /**
   * A child is destroyed with its parent, and takes its owner unless it is a possessed pawn. Assigning has no effect on a
   * client.
   */
  get parent(): Entity | null {
    return handleOf(this).parent?.entity ?? null;
  }

  set parent(parent: Entity | null) {
    const replica = handleOf(this);
    replica.host.setParent(replica, parent && handleOf(parent));
  }

  /** The entities whose parent this is, in creation order. */
  get children(): readonly Entity[] {
    return handleOf(this).presentChildren;
  }

  /** Removes this entity and its children. A client can do so for an entity that it predicts. */
  destroy(): void {
    const replica = handleOf(this);
    if (replica.alive) replica.host.destroy(replica);
  }

  /** Says that this tick's move is a jump, which views and rewinds do not blend across. */
  teleport(): void {
    const replica = handleOf(this);
    if (replica.alive) replica.host.teleport(replica);
  }

  /** Stops updating this entity. What has been written so far is sent at once, and a later write within a second. */
  sleep(): void {
    const replica = handleOf(this);
    replica.host.setAsleep(replica, true);
  }

  /** Undoes `sleep`. */
  wake(): void {
    const replica = handleOf(this);
    replica.host.setAsleep(replica, false);
  }

  /** Runs on both sides once the entity is in its world and has its first values. */
  onConstructed(): void {}

  /** Runs after everything else that was constructed in the same tick has had `onConstructed`. */
  onLateConstructed(): void {}

  /** Runs every tick on the server, and on each client that predicts it. */
  update(): void {}

  /** Runs on the server for each player who gets this entity later than its spawn. RPCs sent here reach them alone. */
  onSyncRequested(): void {}

  /** Runs on a predicting client before the synced fields are put back to the confirmed state of `tick`. */
  onBeforeRollback(_tick: number): void {}

  /** Runs on a predicting client once the synced fields hold the confirmed state of `tick`, before the replay. */
  onRollback(_tick: number): void {}

  /** Runs when lag compensation has moved this entity into the past. Move its collider here. */
  onRewind(): void {}

  /** Runs when lag compensation has put this entity back. */
  onRewindEnd(): void {}

  /** Runs on both sides when the entity leaves its world. */
  onDestroy(_reason: DespawnReason): void {}
}

/** An entity of which a world has at most one, found with `world.singleton(Class)`. */
export abstract class Singleton extends Entity {}

/** The part of a replica that the public classes use. */
export interface EntityHandle {
  readonly entity: Entity;
  readonly host: EntityHost;
  readonly id: number;
  readonly ownerId: number;
  readonly alive: boolean;
  readonly isAway: boolean;
  readonly parent: EntityHandle | null;
  readonly presentChildren: readonly Entity[];
}

/** What an entity asks of the side that it lives on. */
export interface EntityHost<Handle = EntityHandle> {
  readonly world: World;
  /** 0 on the server. */
  readonly playerId: number;
  destroy(replica: Handle): void;
  teleport(replica: Handle): void;
  setAsleep(replica: Handle, asleep: boolean): void;
  setParent(replica: Handle, parent: Handle | null): void;
  possess(controller: Handle, pawn: Handle | null): void;
  callRpc(replica: Handle, index: number, args: unknown[]): void;
  callRequest(replica: Handle, index: number, args: unknown[]): unknown;
  /** The tick that the entity's fields stand at. */
  tickOf(replica: Handle): number;
}

export function handleOf(entity: Entity): EntityHandle {
  return (entity[REPLICA] as (() => EntityHandle) | null)?.() ?? notSpawned(entity);
}

function notSpawned(entity: Entity): never {
  throw new Error(
    `This ${entity.constructor.name} is not in a world. Make entities with world.spawn(), and use onConstructed() ` +
      "for what needs the world.",
  );
}
