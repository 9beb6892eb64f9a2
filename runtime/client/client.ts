import type { Connector, Link } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Player } from "../world/authority.js";
import type { HumanController } from "../world/controllers.js";
import { type Entity, type EntityClass, replicaOf } from "../world/entity.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { ConcreteClass } from "../world/schema/kinds.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { groupIndex } from "../world/settings.js";
import { World, type WorldStats } from "../world/world.js";
import { ClientCore, type ClientEvents } from "./client-core.js";
import type { ClientReplica } from "./client-replica.js";
import type { ClientStatus } from "./session.js";
import type { ClientOptions } from "./settings.js";

/** How a client's link and its prediction are doing. */
export interface ClientStats extends WorldStats {
  readonly roundTripMs: number;
  /** The mean difference in delay from one state to the next. */
  readonly jitterMs: number;
  /** The share of recent states that were lost or overtaken, from 0 to 1. */
  readonly loss: number;
  /** The number of states that have arrived and wait for playback. */
  readonly bufferDepth: number;
  /** How far playback is behind the newest state. */
  readonly bufferMs: number;
  /** The number of states that showed a prediction to be wrong. */
  readonly corrections: number;
  /** Which kind of channel carries states and inputs now. */
  readonly transport: "stream" | "datagram";
}

type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Matching<Pair, E> = Pair extends readonly [infer Class, infer Fields] ? (E extends Class ? Fields : never) : never;

/** The interpolated fields of an entity of class `E`. */
export type View<S extends SchemaTypes, E> = E extends unknown ? Intersection<Matching<S["view"], E>> : never;

/** The names of a class's own methods. */
type MethodName<E> = {
  [Name in Exclude<keyof E, keyof Entity>]: E[Name] extends (...args: never[]) => unknown ? Name : never;
}[Exclude<keyof E, keyof Entity>] &
  string;

/** A player's copy of the world. Make one with the generated `createClient`. */
export abstract class Client<S extends SchemaTypes = SchemaTypes> extends World {
  protected readonly core: ClientCore;

  constructor(protocol: Protocol<S>, options: ClientOptions = {}) {
    super();
    this.core = new ClientCore(this, protocol, options);
    for (const local of options.locals?.(this) ?? []) this.addLocal(local);
  }

  get server(): null {
    return null;
  }

  get isReplaying(): boolean {
    return this.core.prediction.replaying;
  }

  get sender(): null {
    return null;
  }

  /** A new snapshot of the counters. */
  get stats(): ClientStats {
    const { session, lead, playbackClock, playback, prediction, reader, deltaTime } = this.core;
    const tickMs = deltaTime * 1000;
    return {
      bytesSent: session.bytesSent,
      bytesReceived: session.bytesReceived,
      lateInputs: lead.lateInputs,
      roundTripMs: lead.roundTrip * tickMs,
      jitterMs: playbackClock.arrivals.jitter * tickMs,
      loss: playbackClock.loss,
      bufferDepth: playback.queue.length,
      bufferMs: (reader.newest - playbackClock.time) * tickMs,
      corrections: prediction.corrections,
      transport: session.datagramBytes > 0 ? "datagram" : "stream",
    };
  }

  /** Where the connection stands. */
  get status(): ClientStatus {
    return this.core.session.status;
  }

  /** Why the client is reconnecting or closed. Otherwise null. */
  get disconnectReason(): DisconnectReason | null {
    return this.core.session.reason;
  }

  /** This client's player, or 0 before the first connection. */
  get playerId(): number {
    return this.core.playerId;
  }

  /** The server's tick for the last state that was applied, which is what others' entities hold. */
  get serverTick(): number {
    return this.core.playback.applied;
  }

  /** Whether owned entities are predicted. With false, they are played back like the rest. */
  get predicts(): boolean {
    return this.core.predicts;
  }

  set predicts(predicts: boolean) {
    const { prediction, registry, mirror, playback } = this.core;
    if (predicts === this.core.predicts) return;
    this.core.predicts = predicts;
    prediction.spawns.rollBack();
    prediction.spawns.rejectMissing();
    for (const replica of [...prediction.predicted.settle(), ...registry.byId.values()]) {
      prediction.enrol(replica);
      mirror.applyRow(replica, Math.max(playback.applied, replica.track!.appearedAt));
    }
  }

  /**
   * Connects to a WebSocket URL, or through a connector. `data` must survive JSON, and is given to the server's
   * `admit`. The promise resolves once the world has arrived. The `cause` of a rejection is a `DisconnectReason`.
   */
  connect(target: string | Connector, options: { readonly data?: unknown } = {}): Promise<void> {
    return this.core.session.connect(typeof target === "string" ? () => this.dial(target) : target, options.data);
  }

  /** Leaves the game. The entities stay as they are until the next `connect`. */
  close(): void {
    this.core.session.close({ code: "closed", message: "The client left." });
  }

  /** Call this once a frame, before drawing. docs/client-frame.md describes what it does. */
  update(): void {
    this.core.update();
  }

  /** This player's first controller of a class, or null. */
  controller<C extends HumanController<unknown>>(type: EntityClass<C>): C | null {
    for (const controller of this.entities(type)) if (controller.isMine) return controller;
    return null;
  }

  /** The entity's interpolated fields for this frame. Each call for one entity updates and returns the same object. */
  view<E extends Entity>(entity: E): View<S, E> {
    return this.core.views.of(this.replicaOf(entity)) as View<S, E>;
  }

  /** Whether the server sends this player a sync group of an entity. */
  isSyncGroupOn(entity: Entity, group: S["group"]): boolean {
    const index = groupIndex(this.core.protocol, group);
    return this.replicaOf(entity).access?.groups[index] ?? true;
  }

  /** Listens for an event. */
  on<Name extends keyof ClientEvents>(name: Name, listener: (...args: ClientEvents[Name]) => void): Unsubscribe {
    return this.core.reporter.events.on(name, listener);
  }

  /** Calls `listener` after a synced field of this entity has changed. For a syncable, both values are the syncable. */
  onChange<E extends Entity, Field extends keyof E & string>(
    entity: E,
    field: Field,
    listener: (value: E[Field], old: E[Field]) => void,
  ): Unsubscribe {
    return this.core.changes.listen(this.replicaOf(entity), field, listener as (value: unknown, old: unknown) => void);
  }

  /** Calls `listener` after an RPC has run on any entity of a class. */
  onRpc<E extends Entity, Name extends MethodName<E>>(
    type: EntityClass<E>,
    name: Name,
    listener: (entity: E, ...args: E[Name] extends (...args: infer Args) => unknown ? Args : never) => void,
  ): Unsubscribe {
    return this.core.rpcs.listen(type, name, listener as unknown as (entity: Entity, ...args: unknown[]) => void);
  }

  /** Calls `listener` at most once a frame, when `version()` has changed. It fits React's `useSyncExternalStore`. */
  readonly subscribe = (listener: () => void): Unsubscribe => this.core.changes.subscribers.add(listener);

  /** A number that changes when the entity does or, without one, when any entity or the status does. */
  readonly version = (entity?: Entity): number => (entity ? this.replicaOf(entity) : this.core.changes).version;

  spawn<E extends Entity>(type: ConcreteClass<E>, init?: (entity: E) => void): E {
    const { prediction, kinds } = this.core;
    return prediction.spawns.spawn(kinds.of(type), (replica) => init?.(replica.entity as E)).entity as E;
  }

  withLagCompensation<T>(_shooter: Entity | Player<unknown>, action: () => T): T {
    return this.core.views.compensate(action);
  }

  /** Opens a link to a URL. */
  protected abstract dial(url: string): Promise<Link>;

  private replicaOf(entity: Entity): ClientReplica {
    const replica = replicaOf(entity);
    if (replica.host !== this.core) throw new Error(`${replica.name} belongs to another world than this client.`);
    return replica as ClientReplica;
  }
}

/** For netgen's own tools. */
export function clientCoreOf(client: World): ClientCore {
  return (client as unknown as { core: ClientCore }).core;
}
