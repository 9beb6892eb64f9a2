import type { HumanController, AiController, Pawn } from "./controllers.js";
import type { ConcreteClass, Entity, EntityClass } from "./entity.js";
import type { RegisteredData, RegisteredGroup } from "./schema/register.js";
import type { World } from "./world.js";

/** A place in the world. In 2D, leave `z` out. */
export interface Point {
  readonly x: number;
  readonly y: number;
  readonly z?: number;
}

/** The part of the world that a player sees. */
export interface Interest {
  /** An entity with a `position`, or a point. Either is read again for each state. */
  readonly around: Entity | Point;
  /** Entities within this distance come into view. */
  readonly radius: number;
  /** An entity stays in view until it is this much beyond the radius. The default is 0. */
  readonly margin?: number;
}

/** The name of a team. */
export type Team = string | number;

/** Options of `setSight`. */
export interface SightOptions {
  /** An entity stays in view for this long after the test has last shown it. The default is 0. */
  readonly lingerMs?: number;
  /** Whether one answer holds for a whole team. The test then gets one of its players. The default is false. */
  readonly perTeam?: boolean;
}

/** A bound on the size of one player's states. */
export interface BudgetOptions {
  /** For each state. Events, predicted entities and one other entity are sent even if they go over it. */
  readonly bytes: number;
  /**
   * What an entity gains for each state that it waits, from 0.01 to 100. The highest totals are sent first. The
   * default is its class's `priority`, falling to a quarter of that at the edge of the player's interest.
   */
  readonly priority?: (entity: Entity, distance: number) => number;
}

/** How one player's link is doing, as the server sees it. */
export interface PlayerStats {
  /** The time from sending a state to its ack. It includes the ack's wait for the client's next tick. */
  readonly roundTripMs: number;
  /** The share of recent states that were sent, and then lost or overtaken, from 0 to 1. */
  readonly loss: number;
  /** Payload bytes to the player, over all their links. */
  readonly bytesSent: number;
  /** Payload bytes from the player, over all their links. */
  readonly bytesReceived: number;
  /** Which kind of channel carries states and inputs now. */
  readonly transport: "stream" | "datagram";
  /** How many states the player was sent in about the last second. Those that a silence stands for count too. */
  readonly statesPerSecond: number;
  /** Whether nothing is changing for the player, so that they are sent only a heartbeat. */
  readonly isQuiet: boolean;
}

/** A connected player, as the server knows them. */
export interface Player<Data = RegisteredData> {
  /** Above 0, and never used again by this server. */
  readonly id: number;
  /** What `admit` returned. */
  readonly data: Data;
  /** Players with the same team, other than null, see each other's `to: "team"` members. */
  team: Team | null;
  /** Whether `viewAs` or the server's `isSpectator` has made them a spectator. */
  readonly isSpectator: boolean;
  /** What a spectator watches. Null for a player, and for a spectator who has nobody to watch. */
  readonly viewing: Player<Data> | "everything" | null;
  /** False while the player's link is down and they may still reconnect, and after they have left. */
  readonly isConnected: boolean;
  /**
   * The option `release` of the player's client. It changes if another page takes the player over. It is null for a
   * client without one, and for a player from a save who has not come back yet.
   */
  readonly release: number | null;
  /** A new snapshot of how the player's link is doing. */
  readonly stats: PlayerStats;
  /** Ends the connection for good. The client gets what has been written so far, and then the reason. */
  kick(reason?: string): void;
  /** Limits what the player sees of entities that have a `position`. Null lifts the limit. */
  setInterest(interest: Interest | null): void;
  /** Limits the size of the player's states, by letting entities wait their turn. Null lifts the limit. */
  setBudget(budget: BudgetOptions | null): void;
  /**
   * Makes them a spectator, who sees what another player sees, or everything. A spectator cannot act and takes no seat.
   * It throws if they own an entity. Null makes them a player again, and throws if no seat is free.
   */
  viewAs(target: Player<unknown> | "everything" | null): void;
}

/** Private to netgen: no value has this type if `Result` can be a promise. */
export type NoPromise<Result> = unknown extends Result
  ? Result
  : [Extract<Result, PromiseLike<unknown>>] extends [never]
    ? Result
    : never;

/** What only the server may do, as entity code sees it through `world.server`. */
export interface Authority<Group extends string = RegisteredGroup, Data = RegisteredData> extends World {
  /** The players who have joined and not left, in order of joining. A later change makes a new array. */
  readonly players: readonly Player<Data>[];

  /**
   * Ends the match for good. The present tick is the last with updates. Once running request handlers are over, the
   * characters are stored and the world's save is retired. Each player then gets the last state, and leaves with the
   * reason `finished` and this message. A later call joins the first.
   *
   * It rejects if the store stays down. A request's handler may await it: it then resolves once the other handlers
   * are over and the result is stored, and the players leave when the handler has replied.
   */
  finish(message?: string): Promise<void>;

  /** Spawns a controller for a player, or for null in the case of a bot, and has it possess `pawn`. */
  spawnController<C extends HumanController<unknown> | AiController>(
    type: ConcreteClass<C>,
    player: Player<unknown> | null,
    pawn?: (Pawn & C["pawn"]) | null,
  ): C;

  /** Gives an entity and its children to a player, or to nobody. A possessed child stays with its controller. */
  setOwner(entity: Entity, player: Player<unknown> | null): void;

  /**
   * Gives an entity a team of its own, in place of its owner's. Its children and its pawn follow it, unless they have
   * another owner. Null takes that back.
   */
  setTeam(entity: Entity, team: Team | null): void;

  /** The team that `setTeam` has given to an entity, or else its owner's. */
  teamOf(entity: Entity): Team | null;

  /**
   * Hides the entities of a class, and their children, from each player for whom `test` returns false or throws. It runs
   * at the end of each tick, for those that the other rules let the player see, and never for the owner. Null removes it.
   */
  setSight<E extends Entity>(
    type: EntityClass<E>,
    test: ((viewer: Player<Data>, entity: E) => boolean) | null,
    options?: SightOptions,
  ): void;

  /** Switches a sync group of one entity for one player. The owner has every group, whatever is set. */
  setSyncGroup(player: Player<unknown>, entity: Entity, group: Group, on: boolean): void;

  /**
   * Hides an entity and its children from one player, or lets them be seen again. The owner always sees them. With
   * `true`, it also shows an entity whose class has `to: "chosen"`. Null takes back what was set for this player.
   */
  setVisible(player: Player<unknown>, entity: Entity, visible: boolean | null): void;

  /**
   * Replaces the names of the audiences that a player, or an entity with `to: "chosen"`, is in. A player sees such an
   * entity if they share a name.
   */
  setAudiences(member: Entity | Player<unknown>, names: Iterable<string>): void;

  /**
   * Limits the RPCs that `action` calls to these players. Each RPC's own `to` and `group` still apply. It throws if
   * `action` is async or returns a promise.
   */
  sendTo<Result>(players: Player<unknown> | Iterable<Player<unknown>>, action: () => NoPromise<Result>): void;
}
