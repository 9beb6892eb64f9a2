import { type Connector, type Link, SYSTEM_CLOCK, abortable } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import { BASELINE, messageType } from "../wire/messages/message-type.js";
import type { Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import type { Player } from "../world/authority.js";
import type { HumanController } from "../world/controllers.js";
import type { ConcreteClass, Entity, EntityClass } from "../world/entity.js";
import { messageOf } from "../world/errors.js";
import { unwrap } from "../world/identity.js";
import { Listeners, type Unsubscribe } from "../world/listeners.js";
import { replicaOf } from "../world/replica.js";
import { Reporter } from "../world/reporter.js";
import { Kinds } from "../world/schema/kinds.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { groupIndex, withDefaults } from "../world/settings.js";
import { Locals } from "../world/simulation/locals.js";
import { Registry } from "../world/simulation/registry.js";
import { Simulation } from "../world/simulation/simulation.js";
import { World, type WorldCore } from "../world/world.js";
import { LocalClock } from "./clocks/local-clock.js";
import type { ClientReplica } from "./entities/client-replica.js";
import { Rpcs } from "./entities/rpcs.js";
import { Subscribers } from "./entities/subscribers.js";
import { type LastingParts, NO_WELCOME, type PlayerParts, type StateSource, buildPlayerParts } from "./player-parts.js";
import { ReentryGuard } from "./session/reentry-guard.js";
import { Requests } from "./session/requests.js";
import { GOODBYE, Session } from "./session/session.js";
import { StoredToken, type TokenStorage } from "./session/stored-token.js";
import { type ClientOptions, DEFAULT_LIMITS, LimitError } from "./settings.js";
import { readStats } from "./stats.js";
import type { ClientEvents, ClientStats, ClientStatus, MethodName, View } from "./types.js";

/** A player's copy of the world. Make one with the generated `createClient`. */
export abstract class Client<S extends SchemaTypes = SchemaTypes> extends World {
  protected readonly core: WorldCore;
  private readonly lasting: LastingParts;
  private parts: PlayerParts;
  private readonly guard: ReentryGuard = new ReentryGuard();
  private source: StateSource | null = null;
  /** They run when a live state has been queued, before it is played. */
  private readonly stateListeners: Listeners<() => void> = new Listeners();
  private wantsPrediction: boolean = true;

  constructor(
    private readonly protocol: Protocol<S>,
    options: ClientOptions = {},
  ) {
    super();
    const limits = withDefaults("limits", DEFAULT_LIMITS, options.limits);
    const kinds = new Kinds(protocol, options.classes ?? []);
    const clock = new LocalClock(options.clock ?? SYSTEM_CLOCK);
    const reporter = new Reporter<ClientEvents>(["status", "correction", "resync"], this);
    const registry = new Registry<ClientReplica>(reporter);
    const locals = new Locals(reporter);
    const simulation = new Simulation(this, locals, reporter);
    // The seed is all that a client knows its game by.
    reporter.sharesIdsWith = (world) => (world as Client).core.simulation.seed === simulation.seed;
    const subscribers = new Subscribers(reporter);
    const rpcs = new Rpcs(kinds, reporter);
    const session = new Session(protocol, limits, clock, this.guard, reporter, {
      newestState: () => this.parts.reader.newest,
      joined: (welcome, roundTripMs) =>
        this.run(() => {
          this.begin(welcome, roundTripMs);
          requests.abandon("the server has restarted from a save");
        }),
      restored: () => this.run(() => reporter.events.emit("resync", { eventsLost: true })),
      state: (message) => {
        const { intake, playback, reader, framelessInput } = this.parts;
        if (messageType(message) === BASELINE) requests.hearBaseline();
        const time = intake.take(message);
        for (const listener of this.stateListeners.all) listener();
        if (time !== null) this.run(() => playback.playTo(time));
        if (!framelessInput.isFrameless || session.status !== "connected") return;
        this.run(() => framelessInput.sendIfNeeded(reader.newest, messageType(message) === BASELINE));
      },
      prompted: () => this.parts.sender.send(),
      suspended: () => this.playAll(),
      receipt: (receipt) => {
        requests.hearReceipt(receipt);
        this.run(() => this.parts.taps?.hearReceipt(receipt));
      },
      failed: (error) => this.fail(error),
      disconnected: (forGood) => {
        requests.loseLink();
        this.parts.sender.loseLink();
        if (!forGood) return;
        this.finish();
        requests.abandon("the client was disconnected");
      },
      statusChanged: (status, reason) => {
        if (status === "connected") this.parts.switches?.startAfresh();
        if (status === "connected") requests.resume();
        subscribers.nextVersion();
        reporter.events.emit("status", status, reason);
        // Inside a frame, subscribers would see part of a tick.
        this.guard.whenIdle(() => subscribers.publish());
      },
    });
    const requests: Requests = new Requests(session, clock, limits.requestTimeoutMs, registry, reporter);
    // prettier-ignore
    this.lasting = {
      world: this, kinds, limits, clock, reporter, registry, locals, simulation, subscribers, rpcs, session, requests,
      skipsReplays: options.skipReplays ?? false,
    };
    this.parts = buildPlayerParts(this.lasting, NO_WELCOME, 0, true);
    this.core = {
      kinds,
      reporter,
      registry,
      locals,
      simulation,
      tick: () => this.parts.prediction.tick,
      deltaTime: () => 1 / this.parts.welcome.tickRate,
    };
    for (const local of options.locals?.(this) ?? []) this.addLocal(local);
  }

  get server(): null {
    return null;
  }

  get isReplaying(): boolean {
    return this.parts.prediction.replaying;
  }

  get sender(): null {
    return null;
  }

  /** A new snapshot of the counters. */
  get stats(): ClientStats {
    return readStats(this.lasting, this.parts, this.source);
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

  /** The server's tick for the last state that was applied, which is what others' entities hold. */
  get serverTick(): number {
    return this.parts.queue.applied;
  }

  /** The server's time at this frame, in ticks with a fraction. It is an estimate, and about the same on all clients. */
  get serverTime(): number {
    return this.source?.time ?? this.parts.predictionClock.serverTime;
  }

  /** From 0 to 1: how far this frame is from the tick before `tick` to `tick`, which is where predicted views are. */
  get tickFraction(): number {
    return this.parts.prediction.fraction;
  }

  /** Whether this client predicts. With false, all entities are played back. */
  get predicts(): boolean {
    return this.wantsPrediction && !this.source;
  }

  set predicts(predicts: boolean) {
    const client = unwrap(this);
    if (predicts === client.wantsPrediction) return;
    client.wantsPrediction = predicts;
    client.guard.whenIdle(() => client.run(() => client.parts.prediction.setEnabled(client.predicts)));
  }

  /**
   * Connects to a WebSocket URL, or through a connector. `data` must survive JSON, and is given to the server's
   * `admit`. The promise resolves once the world has arrived. The `cause` of a rejection is a `DisconnectReason`.
   * With a `storage`, such as `sessionStorage`, a page that is reloaded within the grace period has the same player.
   */
  connect(
    target: string | Connector,
    options: { readonly data?: unknown; readonly storage?: TokenStorage | undefined } = {},
  ): Promise<void> {
    const { session, reporter } = this.lasting;
    const { data, storage } = options;
    return session.connect(
      typeof target === "string" ? abortable((signal) => this.dial(target, signal)) : target,
      data,
      storage ? new StoredToken(storage, typeof target === "string" ? target : "", reporter) : null,
    );
  }

  /** Leaves the game. The entities stay as they are until the next `connect`. */
  close(): void {
    this.lasting.session.close(GOODBYE);
  }

  /** Call this once a frame, before drawing. docs/client-frame.md describes what it does. */
  update(): void {
    const { clock, session, requests } = this.lasting;
    this.guard.refuse("update");
    const elapsedMs = clock.startFrame();
    session.pollInFrame(elapsedMs);
    requests.expire();
    if (session.status !== "connected" && session.status !== "reconnecting") return;
    this.run(() => {
      const { welcome, reader, predictionClock, prediction, sender, playbackClock, playback, views } = this.parts;
      if (this.source) return this.source.runFrame(elapsedMs / 1000);
      const elapsed = (elapsedMs * welcome.tickRate) / 1000;
      this.parts.switches?.sendIfDue(this.predicts);
      prediction.finishSwitches();
      views.advanceHandovers(0);
      // Prediction comes first, so that an input carries the view that the player was looking at.
      prediction.advance(predictionClock.advance(elapsed), reader.newest, elapsedMs / 1000);
      sender.sendIfDue();
      playback.playTo(playbackClock.advance(elapsed, reader.newest));
      views.advanceHandovers(elapsedMs / 1000);
    });
  }

  /** This player's first controller of a class, or null. */
  controller<C extends HumanController<unknown>>(type: EntityClass<C>): C | null {
    for (const controller of this.entities(type)) if (controller.isMine) return controller;
    return null;
  }

  /** The entity's interpolated fields for this frame. Each call for one entity updates and returns the same object. */
  view<E extends Entity>(entity: E): View<S, E> {
    return this.parts.views.of(this.replicaOf(entity)) as View<S, E>;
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
    this.guard.whenIdle(() => {
      this.parts.switches?.note(replica);
      this.run(() => this.parts.prediction.setPredicted(replica, on));
    });
  }

  actFor<T>(entity: Entity, action: () => T): T | undefined {
    if (!this.parts.prediction.running) {
      throw new Error("A client can call actFor only in a tick, such as in a local singleton's update or lateUpdate.");
    }
    return this.isPredicted(entity) ? this.lasting.simulation.actFor(this.replicaOf(entity), action) : undefined;
  }

  /** Whether the server sends this player a sync group of an entity. */
  isSyncGroupOn(entity: Entity, group: S["group"]): boolean {
    const index = groupIndex(this.protocol, group);
    return this.replicaOf(entity).access?.groups[index] ?? true;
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
    return this.parts.changes.listen(this.replicaOf(entity), field, listener as (value: unknown, old: unknown) => void);
  }

  /** Calls `listener` after an RPC has run on any entity of a class. */
  onRpc<E extends Entity, Name extends MethodName<E>>(
    type: EntityClass<E>,
    name: Name,
    listener: (entity: E, ...args: E[Name] extends (...args: infer Args) => unknown ? Args : never) => void,
  ): Unsubscribe {
    return this.lasting.rpcs.listen(type, name, listener as unknown as (entity: Entity, ...args: unknown[]) => void);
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
    return typeof field === "string" ? this.parts.changes.versionOf(replica, field) : replica.version;
  };

  spawn<E extends Entity>(type: ConcreteClass<E>, init?: (entity: E) => void): E {
    const kind = this.lasting.kinds.of(type);
    return this.parts.spawns.spawn(kind, this.tick, (replica) => init?.(replica.entity as E)).entity as E;
  }

  withLagCompensation<T>(_shooter: Entity | Player<unknown>, action: () => T): T {
    return this.parts.lagCompensation.run(this.parts.reader.newest, action);
  }

  /** Opens a link to a URL. */
  protected abstract dial(url: string, signal?: AbortSignal): Promise<Link>;

  /** Runs a piece of work that calls game code. Nothing that it throws leaves the client. */
  private run(action: () => void): void {
    this.guard.run(() => {
      try {
        action();
      } catch (error) {
        this.fail(error);
      }
    });
    this.lasting.subscribers.publish();
  }

  /** Game code's errors are caught where it is called, so what comes here is a state that cannot be played. */
  private fail(error: unknown): void {
    const { reporter, session } = this.lasting;
    if (!(error instanceof WireError)) reporter.report("Applying a state", null, error);
    this.parts.queue.clear();
    const code = error instanceof LimitError ? "limit" : "protocol";
    session.close({ code, message: `Could not read the server's state: ${messageOf(error)}.` });
  }

  /** Empties the world for a new player. */
  private begin(welcome: Welcome, roundTripMs: number): PlayerParts {
    this.parts.host.formerSeed = this.parts.welcome.seed;
    this.parts.entities.dismissAll();
    this.lasting.simulation.seed = welcome.seed;
    return (this.parts = buildPlayerParts(this.lasting, welcome, roundTripMs, this.predicts));
  }

  /** Plays what has arrived, since nothing more will. What a recording has read ahead is its future, and is dropped. */
  private finish(): void {
    if (this.source) this.parts.queue.clear();
    this.source = null;
    if (!this.guard.busy) this.playAll();
  }

  /** Applies every state that has arrived, without waiting for its time. */
  private playAll(): void {
    const { playback, playbackClock, reader } = this.parts;
    this.run(() => playback.playTo(playbackClock.jumpTo(reader.newest)));
  }

  private replicaOf(entity: Entity): ClientReplica {
    const replica = replicaOf(entity);
    if (replica.host.world !== this) throw new Error(`${replica.name} belongs to another world than this client.`);
    return replica as ClientReplica;
  }
}
