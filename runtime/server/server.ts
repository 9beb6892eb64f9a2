import { Rows } from "../store/rows.js";
import type { Link } from "../wire/link.js";
import { recordContext } from "../wire/messages/record.js";
import type { Authority, NoPromise, Player, SightOptions, Team } from "../world/authority.js";
import type { AiController, HumanController, Pawn } from "../world/controllers.js";
import { type ConcreteClass, Entity, type EntityClass } from "../world/entity.js";
import { offerTools } from "../world/identity.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { Host } from "../world/replica.js";
import { type Kind, Kinds } from "../world/schema/kinds.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import type { RegisteredGroup, WorldPlayerData } from "../world/schema/register.js";
import { groupIndex } from "../world/settings.js";
import { Locals } from "../world/simulation/locals.js";
import { Registry } from "../world/simulation/registry.js";
import { Rewinder, allowedView } from "../world/simulation/rewind.js";
import { Simulation } from "../world/simulation/simulation.js";
import { World, type WorldCore } from "../world/world.js";
import { Capture } from "./capture/capture.js";
import { Closing } from "./closing.js";
import { Counters, type ServerStats } from "./counters.js";
import { Broadcast, type PreparedState, type Receiver } from "./encode/broadcast.js";
import { Doze } from "./encode/doze.js";
import { Farewell } from "./encode/farewell.js";
import { Ending } from "./ending.js";
import { Journal, hasAny } from "./entities/journal.js";
import { Lifecycle, refuseAsyncUpdates } from "./entities/lifecycle.js";
import { Relations } from "./entities/relations.js";
import { ServerKind } from "./entities/server-kind.js";
import { ServerReplica, replicaIn } from "./entities/server-replica.js";
import { EntityHost } from "./entity-host.js";
import { EventLog } from "./events/event-log.js";
import { Rpcs } from "./events/rpcs.js";
import { pastAsSeenBy } from "./intake/lag-compensation.js";
import { Requests } from "./intake/requests.js";
import { RunningTaps } from "./intake/taps.js";
import { type ServerEvents, ServerReporter } from "./server-reporter.js";
import { createSession } from "./sessions/create-session.js";
import { Handshakes } from "./sessions/handshake.js";
import type { JoinScope, Session } from "./sessions/session.js";
import { Sessions } from "./sessions/sessions.js";
import { type ConnectionContext, type ServerLimits, type ServerOptions, Settings } from "./settings.js";
import { LAST_TICK, TickClock } from "./tick-clock.js";
import { TickTimer } from "./timing/tick-timer.js";
import type { ServerTools } from "./tools.js";
import { audienceNames } from "./visibility/audiences.js";
import { Interests } from "./visibility/interests.js";
import { VisibilityRule } from "./visibility/rule.js";
import type { SightSettings } from "./visibility/sight.js";
import { Sights } from "./visibility/sights.js";

/** The authoritative world. Make one with the generated `createServer`. */
export class Server<S extends SchemaTypes = SchemaTypes, Data = S["data"]>
  extends World
  implements Authority<S["group"], Data>
{
  protected readonly core: WorldCore & { readonly simulation: Simulation };
  private readonly runningTaps: RunningTaps = new RunningTaps();
  private readonly settings: Settings;
  private readonly clock: TickClock;
  private readonly kinds: Kinds<ServerKind>;
  private readonly counters: Counters = new Counters();
  private readonly rows: Rows = new Rows();
  private readonly reporter: ServerReporter;
  private readonly registry: Registry<ServerReplica>;
  private readonly rewinder: Rewinder;
  private readonly journal: Journal = new Journal();
  private readonly log: EventLog;
  private readonly relations: Relations;
  private readonly lifecycle: Lifecycle;
  private readonly capture: Capture;
  private readonly rule: VisibilityRule;
  private readonly interests: Interests;
  private readonly sights: Sights;
  private readonly rpcs: Rpcs;
  private readonly broadcast: Broadcast;
  private readonly doze: Doze;
  private readonly farewell: Farewell;
  private readonly requests: Requests;
  private readonly sessions: Sessions;
  private readonly handshakes: Handshakes;
  private readonly closing: Closing;
  private readonly ending: Ending;
  private readonly host: Host;
  private isStepping: boolean = false;
  /** Whether nothing has happened in the tick that was closed last. */
  private isStill: boolean = false;
  /** Until somebody has listened for the times of ticks, a tick does not look for listeners. */
  private mayBeTimed: boolean = false;

  constructor(
    private readonly protocol: Protocol<S>,
    options: ServerOptions<S, Data> = {},
  ) {
    super();
    const { counters, rows, journal, runningTaps } = this;
    const settings = (this.settings = new Settings(protocol, options as ServerOptions));
    const clock = (this.clock = new TickClock(settings));
    const doze = (this.doze = new Doze(clock));
    const reporter = (this.reporter = new ServerReporter(clock));
    const registry = (this.registry = new Registry<ServerReplica>(reporter));
    const locals = new Locals(reporter);
    const simulation = new Simulation(clock, locals, reporter, settings.secret);
    simulation.seed = settings.seed;
    const deltaTime = 1 / settings.tickRate;
    const kinds = (this.kinds = new Kinds(protocol, options.classes ?? [], ServerKind));
    this.core = { kinds, reporter, registry, locals, simulation, tick: () => clock.tick, deltaTime: () => deltaTime };
    for (const kind of this.kinds.all) refuseAsyncUpdates(kind);
    this.rewinder = new Rewinder(rows, registry, reporter);

    const { limits } = settings;
    const context = recordContext(this.kinds.all.length, settings.groups);
    const create = (kind: Kind, id: number): ServerReplica =>
      new ServerReplica(this.host, kind, id, clock.openTick, rows);
    const log = (this.log = new EventLog(clock));
    const relations = (this.relations = new Relations(journal, log));
    this.lifecycle = new Lifecycle(create, limits.maxEntities, clock, registry, simulation, relations, journal, log);
    const capture = (this.capture = new Capture(settings, rows, reporter));
    const rule = (this.rule = new VisibilityRule(context.plainAccess, registry.byId, relations, journal));
    const interests = (this.interests = new Interests(registry.byId, reporter));
    this.sights = new Sights(settings, kinds.all, registry.byId, journal, rule, reporter);
    const rpcs = (this.rpcs = new Rpcs(log, rule, reporter, () => this.broadcast.receivers.length > 0));
    // prettier-ignore
    const broadcast = (this.broadcast = new Broadcast(
      settings, rows, context, registry.byId, capture, rule, interests.grid, log, rpcs, reporter, doze,
    ));
    this.farewell = new Farewell(settings.sendEvery, clock, registry.byId, journal, log, capture, broadcast.entities);
    const requests = (this.requests = new Requests(limits.maxPendingRequests, registry.byId, log, reporter, counters));
    const joins = (): JoinScope | null => this.sessions.joins;
    const host = (this.host = new EntityHost(this, clock, simulation, this.lifecycle, relations, rpcs, joins));
    // prettier-ignore
    const shared = {
      host, settings, clock, kinds, registry, rule, interests, broadcast, requests, runningTaps, reporter, counters,
      kick: (session: Session, message: string) => this.kick(session, message),
    };
    const newSession = (id: number, data: unknown): Session => createSession(shared, this.sessions, id, data);
    this.sessions = new Sessions(newSession, settings, relations, rule, interests, broadcast, reporter);
    this.handshakes = new Handshakes(protocol, settings, clock, this.sessions, reporter, counters);
    this.closing = new Closing(settings);
    const endingHost = {
      sendLastStates: () => this.sendLast(broadcast.receivers),
      shutDown: (message: string) => this.shutDown(message),
    };
    this.ending = new Ending(endingHost, this.closing, requests, this.sessions, this.handshakes, reporter);
    // prettier-ignore
    offerTools<ServerTools>(this, {
      protocol, settings, clock, kinds, rows, reporter, registry, simulation, relations, capture, rule, broadcast, requests,
      lifecycle: this.lifecycle, closing: this.closing, sessions: this.sessions, handshakes: this.handshakes,
      rewinder: this.rewinder, sendLast: (receivers) => this.sendLast(receivers),
    });
    for (const local of options.locals?.(this) ?? []) this.addLocal(local);
  }

  get server(): Authority<RegisteredGroup, WorldPlayerData> {
    this.core.simulation.noteServerRead();
    if (!this.isStepping) this.requests.handlers.noteEntityCode();
    return this as unknown as Authority<RegisteredGroup, WorldPlayerData>;
  }

  get isReplaying(): boolean {
    return false;
  }

  override get isLoading(): boolean {
    return this.lifecycle.loader !== null;
  }

  get sender(): Player<WorldPlayerData> | null {
    return this.requests.sender as Player<WorldPlayerData> | null;
  }

  get stats(): ServerStats {
    return this.counters;
  }

  get players(): readonly Player<Data>[] {
    return this.sessions.players as readonly Player<Data>[];
  }

  /** The limits in force. */
  get limits(): ServerLimits {
    return this.settings.limits;
  }

  override entity(id: number): Entity | null {
    return super.entity(id) ?? this.sessions.joins?.find(id) ?? null;
  }

  override entities<E extends Entity>(type: EntityClass<E>): readonly E[] {
    const present = super.entities(type);
    return this.sessions.joins?.list(type, present) ?? present;
  }

  /** Runs the ticks that are due, and returns the milliseconds until the next. The first call starts the clock. */
  update(): number {
    this.refuseReentry();
    this.counters.skippedTicks += this.clock.runDue(() => this.step());
    return this.clock.msUntilNextTick;
  }

  /** Runs one tick now. docs/tick-order.md describes the steps. */
  step(): void {
    // A listener that opens a room may start the timer of all worlds, which then has its async context.
    if (this.sessions.joins?.runsOutside(() => this.step())) return;
    const { clock, sessions, lifecycle, reporter } = this;
    const { simulation } = this.core;
    this.refuseReentry();
    if (clock.tick >= LAST_TICK) return this.closeForAge();
    const timer = this.mayBeTimed ? TickTimer.start(this.settings.clock, reporter.events) : null;
    reporter.meter = timer?.meter ?? null;
    const isPlaying = !this.closing.finish;
    this.isStepping = true;
    try {
      clock.startTick();
      this.handshakes.expire(clock.tick);
      sessions.expire(clock.tick);
      timer?.begin("locals");
      if (isPlaying) simulation.updateLocals();
      timer?.begin("requests");
      if (!this.doze.isOn) sessions.removeFinished(this.requests.handlePending());
      timer?.begin("inputs");
      if (!this.doze.isOn) this.applyInputs();
      timer?.begin("updates");
      if (isPlaying) simulation.updateEntities(lifecycle.updating.settle());
      this.runningTaps.finishTick();
      timer?.begin("bookkeeping");
      lifecycle.finishConstruction();
      this.capture.items.run(clock.tick, this.journal.stirred);
      this.interests.readCentres(clock.tick);
      this.sights.askAll(clock.tick);
      lifecycle.finishBirths((replica) => this.rpcs.logContents(replica));
      const state = reporter.deferring(() => this.closeTick(timer));
      if (state) {
        timer?.begin("states");
        this.broadcast.send(clock.tick, state);
        timer?.begin("flush");
        for (const session of sessions.all) session.flush();
        if (this.isStill && this.requests.isIdle)
          this.doze.tryToStart(clock.tick, this.broadcast.receivers, sessions.all);
      }
      timer?.finish(clock.tick, 1000 / this.settings.tickRate);
    } finally {
      reporter.meter = null;
      this.isStepping = false;
    }
    this.ending.afterTick();
  }

  /** Listens for an event. */
  on<Name extends keyof ServerEvents<Data>>(
    name: Name,
    listener: (...args: ServerEvents<Data>[Name]) => void,
  ): Unsubscribe {
    const untyped = listener as (...args: unknown[]) => void;
    this.mayBeTimed ||= name === "tick" || name === "slowTick";
    return this.reporter.events.on(name, name === "leave" ? this.closing.watching(untyped) : untyped);
  }

  /** Takes a new link from a transport. `listen` does this for WebSockets. */
  accept(link: Link, context: ConnectionContext = {}): void {
    this.handshakes.accept(link, context);
  }

  /**
   * Sends every player what has been written so far, ends their connections, and accepts no more. With `persist`, the
   * players drop and do not leave: they are in the last save, and their clients wait for the next server. After
   * `finish()` it does nothing.
   */
  close(reason: string = "The server has closed."): void {
    if (this.rewinder.postpones(() => this.close(reason))) return;
    if (!this.closing.finish) this.shutDown(reason);
  }

  finish(message?: string): Promise<void> {
    if (this.isLoading) throw new Error("finish() cannot be called during a load. Call it once the load is over.");
    return this.ending.start(message);
  }

  spawn<E extends Entity>(type: ConcreteClass<E>, init?: (entity: E) => void): E {
    return this.lifecycle.spawn(this.kinds.of(type), (replica) => init?.(replica.entity as E)).entity as E;
  }

  spawnController<C extends HumanController<unknown> | AiController>(
    type: ConcreteClass<C>,
    player: Player<unknown> | null,
    pawn: (Pawn & C["pawn"]) | null = null,
  ): C {
    if (!this.kinds.of(type).isController) throw new Error(`spawnController: ${type.name} is not a controller.`);
    return this.spawn(type, (controller) => {
      this.setOwner(controller, player);
      controller.possess(pawn);
    });
  }

  setOwner(entity: Entity, player: Player<unknown> | null): void {
    if (player && !this.sessions.of(player, "setOwner")) throw new Error(`setOwner: player ${player.id} has left.`);
    if (player?.isSpectator) throw new Error(`setOwner: player ${player.id} is a spectator. Call viewAs(null) first.`);
    this.relations.setOwner(replicaIn(this.host, entity, "setOwner"), player?.id ?? 0);
  }

  setTeam(entity: Entity, team: Team | null): void {
    this.relations.teams.set(replicaIn(this.host, entity, "setTeam"), team ?? null);
  }

  teamOf(entity: Entity): Team | null {
    return this.rule.teamOf(replicaIn(this.host, entity, "teamOf"));
  }

  setSight<E extends Entity>(
    type: EntityClass<E>,
    test: ((viewer: Player<Data>, entity: E) => boolean) | null,
    options: SightOptions = {},
  ): void {
    this.sights.set(type, test as SightSettings["test"] | null, options);
  }

  setSyncGroup(player: Player<unknown>, entity: Entity, group: S["group"], on: boolean): void {
    const replica = replicaIn(this.host, entity, "setSyncGroup");
    const index = groupIndex(this.protocol, group);
    const session = this.sessions.of(player, "setSyncGroup");
    if (session) this.rule.setGroup(session.parts.viewpoint, replica, index, on);
  }

  setVisible(player: Player<unknown>, entity: Entity, visible: boolean | null): void {
    const replica = replicaIn(this.host, entity, "setVisible");
    const session = this.sessions.of(player, "setVisible");
    if (session) this.rule.setVisible(session.parts.viewpoint, replica, visible);
  }

  setAudiences(member: Entity | Player<unknown>, names: Iterable<string>): void {
    const set = audienceNames(names);
    if (member instanceof Entity)
      return this.rule.setEntityAudiences(replicaIn(this.host, member, "setAudiences"), set);
    const session = this.sessions.of(member, "setAudiences");
    if (session) this.rule.setPlayerAudiences(session.parts.viewpoint, set);
  }

  sendTo<Result>(players: Player<unknown> | Iterable<Player<unknown>>, action: () => NoPromise<Result>): void {
    const list = Symbol.iterator in players ? [...players] : [players];
    this.rpcs.sendTo(new Set(list.filter((player) => this.sessions.of(player, "sendTo")).map(({ id }) => id)), action);
  }

  isPredicted(_entity: Entity): boolean {
    return false;
  }

  actFor<T>(entity: Entity, action: () => T): T {
    return this.core.simulation.actFor(replicaIn(this.host, entity, "actFor"), action);
  }

  withLagCompensation<T>(shooter: Entity | Player<unknown>, action: () => T): T {
    const { clock, settings } = this;
    const session =
      shooter instanceof Entity
        ? this.sessions.byId.get(replicaIn(this.host, shooter, "withLagCompensation").ownerId)
        : this.sessions.of(shooter, "withLagCompensation");
    const parts = session?.parts;
    const seen = parts?.inputs.viewAt(clock.tick, parts.sender.silence.confirmedAt);
    if (!parts || !seen) return action();
    const view = allowedView(seen, clock.tick, clock.lastState, settings);
    const pastOf = pastAsSeenBy(parts.sender.feed, parts.switches, view, clock.lastState, settings.sendEvery);
    return this.rewinder.run(this.capture.rewindable.settle(), pastOf, action);
  }

  /** Step 2. */
  private applyInputs(): void {
    const { tick } = this.clock;
    for (const { parts } of this.sessions.all) {
      parts.inputs.applyFor(tick);
      parts.inputs.taps?.applyFor(tick);
    }
  }

  /** The end of step 4, and steps 5 and 6. What game code does from here on belongs to the next tick. */
  private closeTick(timer: TickTimer | null): PreparedState | null {
    const { clock, capture, interests, rule, broadcast } = this;
    const { tick } = clock;
    const isState = tick % this.settings.sendEvery === 0;
    if (isState) this.relations.announceChanges();
    if (!this.doze.isOn) rule.spectators.settleAll();
    clock.closeTick();
    const changes = this.journal.take(tick, isState);
    capture.enrol(changes);
    if (isState) capture.captureState(changes, broadcast.chooseBases(tick), interests.moved);
    else for (const replica of rule.touchedYoung(changes)) capture.captureEarly(replica, tick);
    interests.updateGrid(changes);
    timer?.begin("routing");
    const events = this.log.take();
    this.isStill = !(
      events.length > 0 ||
      hasAny(changes) ||
      capture.hasChangedIn(tick) ||
      rule.hasTouches ||
      interests.hasAny
    );
    if (this.doze.passes(tick, isState, this.isStill)) return null;
    const routed = broadcast.route(changes, events);
    rule.finishTick(changes);
    this.sights.finishTick(changes);
    capture.release(changes.dead);
    const state = broadcast.answer(tick, routed);
    return isState ? state : null;
  }

  private shutDown(message: string): void {
    const { sessions, closing } = this;
    const shutdown = { code: "shutdown", message } as const;
    const restart = { code: "lost", subcode: "restarting", message } as const;
    const keepsPlayers = closing.keepsPlayers && this.limits.graceMs > 0;
    this.handshakes.close(keepsPlayers ? restart : shutdown);
    this.sendLast(this.broadcast.receivers);
    for (const session of sessions.all) {
      if (keepsPlayers && sessions.mayResume(session)) session.suspend(restart);
      else sessions.remove(session.parts.player.id, shutdown);
    }
    closing.start();
  }

  private kick(session: Session, message: string): void {
    if (this.rewinder.postpones(() => this.kick(session, message))) return;
    this.sendLast(this.broadcast.receivers.filter(({ feed }) => feed.visible.viewpoint === session.parts.viewpoint));
    this.core.simulation.secretly(() => this.sessions.remove(session.parts.player.id, { code: "kicked", message }));
  }

  private sendLast(receivers: readonly Receiver[]): void {
    if (receivers.length === 0 || this.sessions.joins?.runsOutside(() => this.sendLast(receivers))) return;
    this.doze.end();
    this.reporter.deferring(() => {
      if (!this.rpcs.isAnswering) this.capture.items.runAll();
      const viewpoints = receivers.map(({ feed }) => feed.visible.viewpoint);
      this.sights.asOfNow(viewpoints, this.clock.openTick, () => {
        for (const receiver of receivers) receiver.sendLast(this.farewell);
      });
      for (const receiver of receivers) this.broadcast.remove(receiver);
    });
  }

  private refuseReentry(): void {
    if (this.isLoading) throw new Error("step() and update() cannot be called during a load.");
    if (this.isStepping) throw new Error("step() and update() cannot be called from inside a tick.");
  }

  private closeForAge(): void {
    if (this.handshakes.isClosed) return;
    const cause = `A server runs at most ${LAST_TICK} ticks, so this one has closed. Start a new one before then.`;
    this.reporter.report("step()", null, new RangeError(cause));
    this.close("The server has run for as long as it can.");
  }
}
