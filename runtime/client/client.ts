import { type Connector, type Link, abortable, addressOf } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Player } from "../world/authority.js";
import type { HumanController } from "../world/controllers.js";
import type { ConcreteClass, Entity, EntityClass } from "../world/entity.js";
import { offerTools, unwrap } from "../world/identity.js";
import type { Unsubscribe } from "../world/listeners.js";
import { replicaOf } from "../world/replica.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { groupIndex } from "../world/settings.js";
import { World, type WorldCore } from "../world/world.js";
import { Driver } from "./driver.js";
import type { ClientReplica } from "./entities/client-replica.js";
import { isHidden } from "./entities/hidden-members.js";
import { notAnRpc } from "./entities/rpcs.js";
import type { ClientFeatures } from "./features.js";
import { Inbox } from "./inbox.js";
import { type LastingParts, buildLastingParts } from "./lasting-parts.js";
import type { PlayerParts } from "./player-parts.js";
import { GOODBYE } from "./session/session.js";
import { StoredToken, type TokenStorage } from "./session/stored-token.js";
import type { ClientOptions } from "./settings.js";
import { readStats } from "./stats.js";
import type { ClientEvents, ClientStats, ClientStatus, MethodName, View } from "./types.js";
import { EMPTY_VIEW } from "./views/views.js";

const NOTHING_DROPPED: readonly string[] = [];

/** A player's copy of the world. Make one with the generated `createClient`. */
export abstract class Client<S extends SchemaTypes = SchemaTypes> extends World {
  protected readonly core: WorldCore;
  private readonly lasting: LastingParts;
  private readonly driver: Driver;

  constructor(protocol: Protocol<S>, options: ClientOptions = {}, features: readonly ClientFeatures[]) {
    super();
    const lasting = (this.lasting = buildLastingParts(this, protocol, options, Object.assign({}, ...features)));
    const driver = (this.driver = new Driver(lasting));
    const { session, kinds, reporter, registry, locals, simulation } = lasting;
    session.listen(new Inbox(lasting, driver));
    // The seed is all that a client knows its game by.
    reporter.sharesIdsWith = (world) => (world as Client).core.simulation.seed === simulation.seed;
    const tick = (): number => driver.parts.clocks.predictedTime.tick;
    const deltaTime = (): number => 1 / driver.parts.welcome.tickRate;
    this.core = { kinds, reporter, registry, locals, simulation, tick, deltaTime };
    offerTools(this, driver);
    for (const local of options.locals?.(this) ?? []) this.addLocal(local);
  }

  get server(): null {
    return null;
  }

  get isReplaying(): boolean {
    return this.parts.clocks.predictedTime.replaying;
  }

  get sender(): null {
    return null;
  }

  /** A new snapshot of the counters. */
  get stats(): ClientStats {
    return readStats(this.driver);
  }

  /** Where the connection stands. */
  get status(): ClientStatus {
    return this.lasting.session.status;
  }

  /** Why the client is reconnecting or closed. Otherwise null. */
  get disconnectReason(): DisconnectReason | null {
    return this.lasting.session.reason;
  }

  /** This client's player, or 0 before the first connection. */
  get playerId(): number {
    return this.parts.welcome.playerId;
  }

  /** The server's option `release`. It is null before the first connection, and for a server without one. */
  get serverRelease(): number | null {
    return this.lasting.session.welcome?.release ?? null;
  }

  /**
   * What the `bridge` has found no place for on this server, as sorted paths such as `Hero.mana`. It can grow while
   * the game runs. It is empty if both sides have one schema.
   */
  get dropped(): readonly string[] {
    return this.parts.translation?.dropped ?? NOTHING_DROPPED;
  }

  /** The server's tick for the last state that was applied, which is what others' entities hold. It runs on while nothing changes. */
  get serverTick(): number {
    return this.parts.queue.tick;
  }

  /** The server's time at this frame, in ticks with a fraction. It is an estimate, and about the same on all clients. */
  get serverTime(): number {
    return this.driver.source?.time ?? this.parts.clocks.predictionClock.serverTime;
  }

  /** From 0 to 1: how far this frame is from the tick before `tick` to `tick`, which is where predicted views are. */
  get tickFraction(): number {
    return this.parts.clocks.predictedTime.fraction;
  }

  /** Whether this client predicts. With false, all entities are played back. */
  get predicts(): boolean {
    return this.driver.predicts;
  }

  set predicts(predicts: boolean) {
    unwrap(this).driver.predicts = predicts;
  }

  /**
   * Connects to a WebSocket URL, or through a connector. `data` must survive JSON, and is given to the server's
   * `admit`. The promise resolves once the world has arrived. The `cause` of a rejection is a `DisconnectReason`.
   * With a `storage`, such as `sessionStorage`, a page that is reloaded within the grace period has the same player.
   * `key` names the game, where one address has several. A connector of your own needs it.
   */
  connect(
    target: string | Connector,
    options: {
      readonly data?: unknown;
      readonly storage?: TokenStorage | undefined;
      readonly key?: string | undefined;
    } = {},
  ): Promise<void> {
    const { session, reporter } = this.lasting;
    const { data, storage, key } = options;
    // A query is no part of the address, since it often holds a ticket that is new for each page.
    const connector =
      typeof target === "string" ? abortable((signal) => this.dial(target, signal), target.split("?")[0]) : target;
    return session.connect(
      connector,
      data,
      storage ? StoredToken.open(storage, addressOf(connector), key, reporter) : null,
    );
  }

  /** Leaves the game. The entities stay as they are until the next `connect`. */
  close(): void {
    this.lasting.session.close(GOODBYE);
  }

  /** Call this once a frame, before drawing. docs/client-frame.md describes what it does. */
  update(): void {
    const { driver } = this;
    const { guard, clock, session, requests } = this.lasting;
    guard.refuse("update");
    const elapsedMs = clock.startFrame();
    session.pollInFrame(elapsedMs);
    requests?.expire();
    if (!session.isPlaying) return;
    driver.run(() => (driver.source ? driver.source.runFrame(elapsedMs / 1000) : this.runLiveFrame(elapsedMs)));
  }

  private runLiveFrame(elapsedMs: number): void {
    const { welcome, clocks, reader, switches, prediction, quiet, queue, playback, views } = this.parts;
    const seconds = elapsedMs / 1000;
    const ticks = (elapsedMs * welcome.tickRate) / 1000;
    switches?.sendIfDue(this.predicts);
    prediction.finishSwitches();
    views?.advanceHandovers(0);
    // Prediction comes first, so that an input carries the view that the player was looking at.
    prediction.advance(clocks.predictionClock.advance(ticks), Math.max(reader.newest, queue.tick), seconds);
    quiet.sendIfDue();
    playback.playTo(clocks.playbackClock.advance(ticks, reader.newest, quiet.reach));
    views?.advanceHandovers(seconds);
  }

  /** This player's first controller of a class, or null. */
  controller<C extends HumanController<unknown>>(type: EntityClass<C>): C | null {
    for (const controller of this.entities(type)) if (controller.isMine) return controller;
    return null;
  }

  /** The entity's interpolated fields for this frame. Each call for one entity updates and returns the same object. */
  view<E extends Entity>(entity: E): View<S, E> {
    const replica = this.replicaOf(entity);
    return (this.parts.views?.of(replica) ?? EMPTY_VIEW) as View<S, E>;
  }

  isPredicted(entity: Entity): boolean {
    return this.replicaOf(entity).predicted === "updates";
  }

  /** Stops or resumes predicting an entity that this player owns or that has `predict: "all"`. Its view eases over. */
  setPredicted(entity: Entity, on: boolean): void {
    const replica = this.replicaOf(entity);
    const { name, shared } = replica.kind.type;
    if (on && !shared && !entity.isMine && !replica.switchedOff) {
      const message = `setPredicted: only its owner can predict a ${name}. Mark the class with predict: "all".`;
      this.lasting.reporter.warn(message, message);
    }
    this.lasting.guard.whenIdle(() => {
      this.parts.switches?.note(replica);
      this.driver.run(() => this.parts.prediction.setPredicted(replica, on));
    });
  }

  actFor<T>(entity: Entity, action: () => T): T | undefined {
    if (!this.parts.clocks.predictedTime.running) {
      throw new Error("A client can call actFor only in a tick, such as in a local singleton's update or lateUpdate.");
    }
    return this.isPredicted(entity) ? this.lasting.simulation.actFor(this.replicaOf(entity), action) : undefined;
  }

  /** Whether the server sends this player a sync group of an entity. */
  isSyncGroupOn(entity: Entity, group: S["group"]): boolean {
    const index = groupIndex(this.lasting.protocol, group);
    return this.replicaOf(entity).access?.groups[index] ?? true;
  }

  /**
   * Whether the server keeps a field from this player, by its `to`, by its group or by hiding the whole entity. A field
   * inside a syncable has a path, such as `"journal.title"`. `version` changes whenever the answer does.
   */
  isHidden<E extends Entity>(entity: E, field: (keyof E & string) | `${keyof E & string}.${string}`): boolean {
    return isHidden(this.replicaOf(entity), field);
  }

  /** Listens for an event. */
  on<Name extends keyof ClientEvents>(name: Name, listener: (...args: ClientEvents[Name]) => void): Unsubscribe {
    return this.lasting.reporter.events.on(name, listener);
  }

  /** Calls `listener` after a synced field of this entity has changed. For a syncable, both values are the syncable. */
  onChange<E extends Entity, Field extends keyof E & string>(
    entity: E,
    field: Field,
    listener: (value: E[Field], old: E[Field]) => void,
  ): Unsubscribe {
    return this.parts.entities.changes.listen(
      this.replicaOf(entity),
      field,
      listener as (value: unknown, old: unknown) => void,
    );
  }

  /** Calls `listener` after an RPC has run on any entity of a class. */
  onRpc<E extends Entity, Name extends MethodName<E>>(
    type: EntityClass<E>,
    name: Name,
    listener: (entity: E, ...args: E[Name] extends (...args: infer Args) => unknown ? Args : never) => void,
  ): Unsubscribe {
    const { rpcs, kinds } = this.lasting;
    if (!rpcs) throw notAnRpc(kinds, type, name);
    return rpcs.listen(type, name, listener as unknown as (entity: Entity, ...args: unknown[]) => void);
  }

  /** Calls `listener` at most once a frame, when `version()` has changed. It fits React's `useSyncExternalStore`. */
  readonly subscribe = (listener: () => void): Unsubscribe => this.lasting.subscribers.listeners.add(listener);

  /** A number that changes when the field does, or with no field the entity, or with neither any entity or the status. */
  readonly version: {
    (entity?: Entity): number;
    <E extends Entity>(entity: E, field: keyof E & string): number;
  } = (entity?: Entity, field?: unknown): number => {
    if (!entity) return this.lasting.subscribers.version;
    const replica = this.replicaOf(entity);
    // `entities.map(client.version)` passes an index.
    return typeof field === "string" ? this.parts.entities.changes.versionOf(replica, field) : replica.version;
  };

  spawn<E extends Entity>(type: ConcreteClass<E>, init?: (entity: E) => void): E {
    const kind = this.lasting.kinds.of(type);
    return this.parts.prediction.spawn(kind, (replica) => init?.(replica.entity as E)).entity as E;
  }

  withLagCompensation<T>(_shooter: Entity | Player<unknown>, action: () => T): T {
    const { lagCompensation, reader } = this.parts;
    return lagCompensation ? lagCompensation.run(reader.newest, action) : action();
  }

  /** Opens a link to a URL. */
  protected abstract dial(url: string, signal?: AbortSignal): Promise<Link>;

  private get parts(): PlayerParts {
    return this.driver.parts;
  }

  private replicaOf(entity: Entity): ClientReplica {
    const replica = replicaOf(entity);
    if (replica.host.world !== this) throw new Error(`${replica.name} belongs to another world than this client.`);
    return replica as ClientReplica;
  }
}
