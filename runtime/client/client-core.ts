import { Rows } from "../store/rows.js";
import type { BitReader } from "../wire/bits/bit-reader.js";
import { type Clock, SYSTEM_CLOCK } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Welcome } from "../wire/messages/welcome.js";
import { SILENT_GUARD } from "../wire/values/guard.js";
import type { ClientPort } from "../world/collection-port.js";
import type { Host, Replica } from "../world/replica.js";
import { Reporter, type WorldEvents } from "../world/reporter.js";
import { Kinds } from "../world/schema/kinds.js";
import type { Protocol } from "../world/schema/protocol.js";
import { withDefaults } from "../world/settings.js";
import { Locals } from "../world/simulation/locals.js";
import { Registry } from "../world/simulation/registry.js";
import { Rewinder } from "../world/simulation/rewind.js";
import { Simulation } from "../world/simulation/simulation.js";
import type { World, WorldCore } from "../world/world.js";
import { Changes } from "./changes.js";
import type { ClientReplica } from "./client-replica.js";
import type { Correction } from "./forecast.js";
import { Inputs } from "./inputs.js";
import { LeadClock } from "./lead-clock.js";
import { Mirror } from "./mirror.js";
import { PlaybackClock } from "./playback-clock.js";
import { Playback } from "./playback.js";
import { Prediction } from "./prediction.js";
import { Requests } from "./requests.js";
import { Rpcs } from "./rpcs.js";
import { type ClientStatus, Session } from "./session.js";
import { type ClientLimits, type ClientOptions, DEFAULT_LIMITS } from "./settings.js";
import { StateReader } from "./state-reader.js";
import type { QueuedState } from "./track.js";
import { Views } from "./views.js";

/** What `client.on` can listen for. */
export interface ClientEvents extends WorldEvents {
  /** The status has changed. `reason` is set for `"reconnecting"` and `"closed"`. */
  status: [status: ClientStatus, reason: DisconnectReason | null];
  /** The server's value for a field was not the predicted one. */
  correction: [correction: Correction];
  /** A later baseline has been applied. With `eventsLost`, some RPCs before it will never run. */
  resync: [resync: { readonly eventsLost: boolean }];
}

/** While no tick sends one, an ack still leaves this often. */
const ACK_SECONDS = 0.1;

/** The parts of a client, and the door through which its entities reach them. Games see `Client`. */
export class ClientCore implements Host, WorldCore {
  tick: number = 0;
  playerId: number = 0;
  deltaTime: number = 0;
  predicts: boolean = true;
  /** The clock at the last message or frame, in milliseconds and in ticks. */
  nowMs: number = 0;
  localTime: number = 0;
  welcome!: Welcome;
  readonly clock: Clock;
  readonly limits: ClientLimits;
  readonly kinds: Kinds;
  readonly rewinds: boolean;
  readonly reporter: Reporter<ClientEvents> = new Reporter<ClientEvents>(["status", "correction", "resync"], this);
  readonly registry: Registry<ClientReplica> = new Registry(this.reporter);
  readonly locals: Locals = new Locals(this.reporter);
  readonly simulation: Simulation = new Simulation(this, this.locals, this.reporter);
  readonly session: Session = new Session(this);
  readonly changes: Changes = new Changes(this);
  readonly requests: Requests = new Requests(this);
  readonly rpcs: Rpcs = new Rpcs(this);
  readonly views: Views;
  // These start afresh with each new player.
  rows!: Rows;
  /** A row that is large enough for any class, for use within one function. */
  scratch!: number;
  rewinder!: Rewinder;
  reader!: StateReader;
  playbackClock!: PlaybackClock;
  lead!: LeadClock;
  playback!: Playback;
  mirror!: Mirror;
  prediction!: Prediction;
  inputs!: Inputs;
  private defaults!: number;
  private lastFrameMs: number = 0;
  /** Set while game code may be running, in which a link's messages and `close` must not start more. */
  private busy: boolean = false;

  constructor(
    readonly world: World,
    readonly protocol: Protocol,
    options: ClientOptions,
  ) {
    this.clock = options.clock ?? SYSTEM_CLOCK;
    this.limits = withDefaults("limits", DEFAULT_LIMITS, options.limits);
    this.kinds = new Kinds(protocol, options.classes ?? []);
    this.rewinds = protocol.entities.some((type) => type.rewind);
    this.views = new Views(this);
    const timing = { tickRate: 30, sendEvery: 1, maxLeadTicks: 0, maxRewindTicks: 0, graceMs: 0, heldMs: 0 };
    this.begin({ ...timing, playerId: 0, seed: 0, token: new Uint8Array(0), groups: [] }, 0);
  }

  begin(welcome: Welcome, roundTripMs: number): void {
    for (const replica of [...this.registry.byId.values()]) {
      this.mirror.remove(replica);
      this.mirror.dismiss(replica, "hidden");
    }
    this.welcome = welcome;
    this.tick = 0;
    this.playerId = welcome.playerId;
    this.deltaTime = 1 / welcome.tickRate;
    this.simulation.seed = welcome.seed;
    this.rows = new Rows();
    const size = Math.max(0, ...this.kinds.all.map((kind) => kind.type.codec.size + kind.exactRows.size));
    this.scratch = this.rows.allocate(size);
    this.defaults = this.rows.allocate(size);
    this.rewinder = new Rewinder(this.rows, this.registry, this.reporter);
    this.reader = new StateReader(this);
    this.playbackClock = new PlaybackClock(this);
    this.lead = new LeadClock(this);
    this.playback = new Playback(this);
    this.mirror = new Mirror(this);
    this.prediction = new Prediction(this);
    this.inputs = new Inputs(this);
    this.changes.edited.clear();
    this.lead.roundTrip = (Math.max(0, roundTripMs) * welcome.tickRate) / 1000;
  }

  readClock(): void {
    this.nowMs = this.clock.now();
    this.localTime = (this.nowMs * this.welcome.tickRate) / 1000;
  }

  /** One frame. Prediction comes first, so that an input carries the view that the player was looking at. */
  update(): void {
    if (this.busy) throw new Error("update() cannot be called from inside a callback.");
    this.readClock();
    const elapsedMs = Math.max(0, this.nowMs - this.lastFrameMs);
    const elapsed = (elapsedMs * this.welcome.tickRate) / 1000;
    this.lastFrameMs = this.nowMs;
    this.session.poll(elapsedMs);
    this.requests.expire();
    if (this.session.status !== "connected" && this.session.status !== "reconnecting") return;
    this.run(() => {
      const tickBefore = this.tick;
      this.lead.advance(elapsed);
      this.prediction.advance(this.lead.time, elapsedMs / 1000);
      this.sendInputs(this.tick > tickBefore);
      this.playbackClock.advance(elapsed, this.reader.newest);
      this.playback.playTo(this.playbackClock.time);
    });
  }

  receiveBaseline(message: Uint8Array): void {
    const first = this.reader.newest === 0;
    const state = this.reader.readBaseline(message);
    if (!first) return this.enqueue(state, 0);
    this.lastFrameMs = this.nowMs;
    this.playbackClock.noteState(state.tick, 0);
    this.playbackClock.start(state.tick);
    this.lead.start(state.tick);
    this.playback.queue.push(state);
    this.tick = Math.min(Math.floor(this.lead.time), state.tick + this.welcome.maxLeadTicks);
    this.run(() => this.playback.playTo(state.tick));
    this.sendInputs(true);
  }

  receiveDelta(input: BitReader): void {
    const previous = this.reader.newest;
    const state = this.reader.readDelta(input);
    if (state) this.enqueue(state, (state.tick - previous) / this.welcome.sendEvery - 1);
  }

  /** Plays what has arrived, since nothing more will. The entities stay until the next `connect`. */
  finish(): void {
    if (!this.busy) this.playAll();
    this.requests.rejectAll("disconnected", "the client was disconnected");
  }

  /** Applies every state that has arrived, without waiting for its time. */
  playAll(): void {
    this.run(() => this.playback.playTo((this.playbackClock.time = this.reader.newest)));
  }

  /** The entity's present values, in a row that is valid until the next use of `scratch`. */
  captureToScratch({ kind, entity }: Replica): number {
    const { codec } = kind.type;
    codec.fillDefaults(this.rows, this.scratch);
    codec.fillDefaults(this.rows, this.defaults);
    codec.capture(entity, this.rows, this.defaults, this.scratch, SILENT_GUARD);
    return this.scratch;
  }

  destroy(replica: ClientReplica): void {
    this.prediction.destroy(replica);
  }

  teleport(replica: ClientReplica): void {
    if (this.prediction.running) replica.forecast?.motion?.jump();
  }

  setAsleep(replica: ClientReplica, asleep: boolean): void {
    if (!this.prediction.running || !replica.forecast?.owned || replica.asleep === asleep) return;
    replica.asleep = asleep;
    replica.firstPass = this.simulation.pass + 1;
  }

  /** Parents and pawns are the server's to decide. */
  setParent(): void {}

  possess(): void {}

  callRpc(replica: ClientReplica, index: number, args: unknown[]): void {
    this.rpcs.call(replica, index, args);
  }

  callRequest(replica: Replica, index: number, args: unknown[]): unknown {
    return this.requests.call(replica, index, args);
  }

  portFor(replica: ClientReplica, index: number): ClientPort {
    const edited = (): void => {
      this.changes.edited.add(replica);
      this.changes.touchSyncable(replica, index);
    };
    const call = (listener: () => void): void => this.reporter.attempt("A collection's listener", replica, listener);
    return { side: "client", info: replica.kind.type.syncables[index]!, resolver: this.registry, edited, call };
  }

  tickOf(replica: ClientReplica): number {
    return replica.forecast?.owned ? this.tick : this.playback.applied;
  }

  /** A hidden tab gets no frames. It plays and acknowledges from here, so that nothing piles up on either side. */
  private enqueue(state: QueuedState, missed: number): void {
    const { playback, playbackClock, welcome } = this;
    playback.queue.push(state);
    playbackClock.noteState(state.tick, Math.min(missed, 100));
    const frameless = this.nowMs - this.lastFrameMs > 1000 * ACK_SECONDS;
    if (frameless || state.baseline) this.sendInputs(state.baseline !== null);
    const overdue = state.tick - playback.queue[0]!.tick > 2 * welcome.tickRate;
    if (this.busy || !(frameless || overdue) || !playbackClock.jumpIfFarBehind(state.tick)) return;
    this.run(() => playback.playTo(playbackClock.time));
  }

  private sendInputs(hasNews: boolean): void {
    const due = hasNews || this.localTime - this.inputs.sentAt >= ACK_SECONDS * this.welcome.tickRate;
    if (due && this.session.status === "connected") this.inputs.send();
  }

  private run(action: () => void): void {
    this.busy = true;
    this.session.guard(action);
    this.busy = false;
    this.changes.publish();
  }
}
