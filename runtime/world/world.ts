import type { Clock } from "../wire/link.js";
import type { ConcreteClass, DespawnReason, Entity, EntityClass, Singleton, SpawnReason } from "./entity.js";
import { bindMethods } from "./identity.js";
import type { Unsubscribe } from "./listeners.js";
import type { RegisteredGroup, WorldPlayerData } from "./schema/register.js";
import type { Authority, Player } from "./authority.js";

/** The options that servers and clients both take. */
export interface WorldOptions {
  /** Builds this world's local singletons, such as a map or a physics engine. See {@link LocalHooks}. */
  readonly locals?: (world: World) => Iterable<object>;
  /** Subclasses that replace schema classes on this side. They add no markers. */
  readonly classes?: readonly ConcreteClass[];
  /** The source of time. The default is `performance.now`. */
  readonly clock?: Clock;
}

/** The counters that servers and clients both keep. */
export interface WorldStats {
  /** Payload bytes, over all links. */
  readonly bytesSent: number;
  /** Payload bytes, over all links. */
  readonly bytesReceived: number;
  /** Inputs that reached the server after their tick, and were dropped. */
  readonly lateInputs: number;
}

/** The parts of a side that a world's methods reach. */
export interface WorldCore {
  /** Not getters, which would make an object literal a dictionary. Game code may ask for each entity. */
  tick(): number;
  deltaTime(): number;
  readonly registry: {
    readonly byId: ReadonlyMap<number, { readonly entity: Entity; readonly isAway: boolean }>;
    entities<E extends Entity>(type: EntityClass<E>): readonly E[];
    onSpawn(type: EntityClass, listener: (entity: Entity, reason: SpawnReason) => void): Unsubscribe;
    onDespawn(type: EntityClass, listener: (entity: Entity, reason: DespawnReason) => void): Unsubscribe;
  };
  readonly locals: { get<T>(type: abstract new (...args: never[]) => T): T; add(local: object): void };
  readonly simulation: { readonly seed: number; random(): number };
  readonly kinds: { whyNone(type: EntityClass): string | null };
  readonly reporter: { warn(key: string, message: string): void };
}

/** What entity code can count on, on the server and on a client alike. */
export abstract class World {
  /** Private to netgen. */
  protected abstract readonly core: WorldCore;

  constructor() {
    bindMethods(this);
  }

  /** The tick that is running, or the last that ran. On a client it is the predicted tick. */
  get tick(): number {
    return this.core.tick();
  }

  /** The length of a tick in seconds. It never changes. */
  get deltaTime(): number {
    return this.core.deltaTime();
  }

  /** The server, or null on a client. */
  abstract get server(): Authority<RegisteredGroup, WorldPlayerData> | null;

  /** Whether a client is running a tick again after a rollback. Skip sounds and effects while it is. */
  abstract get isReplaying(): boolean;

  /** Whether the server is loading a save, so that the hook which asks runs for a loaded entity. */
  get isLoading(): boolean {
    return false;
  }

  /** The player whose request is being handled, until the handler's first `await`. Otherwise null. */
  abstract get sender(): Player<WorldPlayerData> | null;

  /** Counters for diagnosis. */
  abstract get stats(): WorldStats;

  /**
   * Makes an entity, and calls `init` on it before `onConstructed`. One that is spawned by an owned entity's update
   * gets the same owner, whose client predicts the spawn. A client can spawn in no other place.
   */
  abstract spawn<E extends Entity>(type: ConcreteClass<E>, init?: (entity: E) => void): E;

  /**
   * Calls `action` while the `lagCompensated` fields of other players' and unowned entities hold what the owner of
   * `shooter` had on screen, unless that player predicts them. Those that it does not change are put back.
   */
  abstract withLagCompensation<T>(shooter: Entity | Player, action: () => T): T;

  /** Whether this client runs the entity ahead of the server. It is false on the server. */
  abstract isPredicted(entity: Entity): boolean;

  /**
   * Runs `action` as part of an entity's update, so that its spawns, predicted RPCs and random numbers are that
   * entity's. A client that does not predict the entity skips it, and returns undefined.
   */
  abstract actFor<T>(entity: Entity, action: () => T): T | undefined;

  /** The entity with this id, or null if it is gone or out of view. */
  entity(id: number): Entity | null {
    const found = this.core.registry.byId.get(id);
    return found && !found.isAway ? found.entity : null;
  }

  /** The entities of a class and its subclasses, in creation order. A later change makes a new array. */
  entities<E extends Entity>(type: EntityClass<E>): readonly E[] {
    return this.core.registry.entities(checked(this.core, type));
  }

  /** The one entity of a singleton class, or null while there is none. */
  singleton<E extends Singleton>(type: EntityClass<E>): E | null {
    return this.entities(type)[0] ?? null;
  }

  /** The local singleton of this class. Throws if there is none. */
  local<T extends object>(type: abstract new (...args: never[]) => T): T {
    return this.core.locals.get(type);
  }

  /** Adds a local singleton, and returns it. See {@link LocalHooks}. */
  addLocal<T extends object>(local: T): T {
    this.core.locals.add(local);
    return local;
  }

  /**
   * A number from 0 up to 1. In the update of an entity that a client predicts, it is the same on the server, in
   * prediction and in a replay. Under `if (world.server)` and anywhere else on the server, no client can foresee it.
   */
  random(): number {
    return this.core.simulation.random();
  }

  /** Calls `listener` for each entity of a class that is here now or comes later. */
  onSpawn<E extends Entity>(type: EntityClass<E>, listener: (entity: E, reason: SpawnReason) => void): Unsubscribe {
    return this.core.registry.onSpawn(
      checked(this.core, type),
      listener as (entity: Entity, reason: SpawnReason) => void,
    );
  }

  /** Calls `listener` for each entity of a class that leaves this world. */
  onDespawn<E extends Entity>(type: EntityClass<E>, listener: (entity: E, reason: DespawnReason) => void): Unsubscribe {
    return this.core.registry.onDespawn(
      checked(this.core, type),
      listener as (entity: Entity, reason: DespawnReason) => void,
    );
  }
}

/** Warns of a class that no entity here can have, since its empty result would look like any other. */
function checked<E extends Entity>({ kinds, reporter }: WorldCore, type: EntityClass<E>): EntityClass<E> {
  const cause = kinds.whyNone(type);
  if (cause) reporter.warn(cause, `No entity will be found. ${cause}`);
  return type;
}
