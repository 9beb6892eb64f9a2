import type { DisconnectReason } from "../../wire/messages/close.js";
import { TOKEN_BYTES } from "../../wire/messages/hello.js";
import {
  IDLE,
  INPUT,
  QUIET,
  REQUEST,
  SWITCHES,
  TAP,
  messageType,
  openMessage,
} from "../../wire/messages/message-type.js";
import { MAX_SILENCE_MS, type QuietAck, readQuietAck } from "../../wire/messages/quiet.js";
import { WireError } from "../../wire/wire-error.js";
import type { Player, PlayerStats } from "../../world/authority.js";
import type { Entity, EntityClass } from "../../world/entity.js";
import type { PlayerSender } from "../encode/player-sender.js";
import type { Inputs } from "../intake/inputs.js";
import type { Receipts } from "../intake/receipts.js";
import type { RequestQueue } from "../intake/request-queue.js";
import { isThenable } from "../intake/handlers.js";
import type { Requests } from "../intake/requests.js";
import type { PlayerSwitches } from "../intake/switches.js";
import type { ServerReporter } from "../server-reporter.js";
import type { Settings } from "../settings.js";
import type { TickClock } from "../tick-clock.js";
import type { Viewpoint } from "../visibility/viewpoint.js";
import { Allowance } from "./allowance.js";
import { type Connection, type ConnectionHandler, overLimit } from "./connection.js";
import type { Login } from "./login.js";
import { refusalFor } from "./refusals.js";

export const REPLACED: DisconnectReason = {
  code: "kicked",
  subcode: "replaced",
  message: "Another page has taken over the player.",
};

const JOIN_OVERDUE =
  "It has not finished within limits.handshakeTimeoutMs, and the player's first state waits for it. " +
  "Start longer work without awaiting it. In a test, use connectAsync().";

export function createToken(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(TOKEN_BYTES));
}

/** What the server keeps for one player. */
export interface PlayerParts {
  readonly player: Player<unknown>;
  readonly viewpoint: Viewpoint;
  readonly sender: PlayerSender;
  readonly inputs: Inputs;
  readonly switches: PlayerSwitches;
  readonly requestQueue: RequestQueue;
  readonly receipts: Receipts;
}

/** What a session needs of the list that it is in. */
export interface SessionList {
  readonly count: number;
  readonly joins: JoinScope | null;
  has(session: Session): boolean;
  /** The player must leave: now, or once their requests have run. */
  remove(id: number, reason: DisconnectReason): void;
  dismiss(id: number, reason: DisconnectReason): void;
}

/** Runs "join" listeners, and has a say in what they find. `netgen/saves` has the only one. */
export interface JoinScope {
  run(call: () => unknown): void;
  /** Inside a listener it runs `action` as other code, and returns true. Hooks that take value must find nothing away. */
  runsOutside(action: () => void): boolean;
  find(id: number): Entity | null;
  list<E extends Entity>(type: EntityClass<E>, present: readonly E[]): readonly E[];
}

/** One player's stay, from link to link. All messages from a client who has been admitted come through here. */
export class Session implements ConnectionHandler {
  connection: Connection | null = null;
  /** Written by `Sessions` after a second login, and when a client brings the token of a loaded player. */
  token: Uint8Array = createToken();
  /** Null for a player with an account. Written by `Handshakes`, or by a load. */
  login: Login | null = null;
  /** Written by `Accounts`, and by a load: what `identify` gave for the player. */
  account: string | null = null;
  /** Written by `Handshakes`: that of the player's last client. */
  release: number | null = null;
  /** Whether the player came from a save. */
  isRestored: boolean = false;
  private readonly allowance: Allowance;
  /** While there is no connection: when and why it ended, and by how much its grace period is longer. */
  private lost: { readonly tick: number; readonly reason: DisconnectReason; readonly extraTicks?: number } | null =
    null;
  /** What the game has last been told, so that "drop" follows "join" and takes turns with "resume". */
  private announced: "nothing" | "connected" | "dropped" = "nothing";
  /** While a "join" listener has not finished: the last tick in which it may. */
  private joinEnd: number | null = null;
  /** The last state that went to an earlier page. */
  private takenOverAt: number = -1;
  private connectedAt: number = 0;
  private heardAt: number = 0;
  /** For how long after that the client had no reason to send anything. The link may have lived through this time. */
  private gapTicks: number = 0;
  /** The traffic of the links that have ended. */
  private readonly earlier = { bytesSent: 0, bytesReceived: 0 };

  constructor(
    readonly parts: PlayerParts,
    private readonly list: SessionList,
    private readonly settings: Settings,
    private readonly clock: TickClock,
    private readonly requests: Requests,
    private readonly reporter: ServerReporter,
  ) {
    this.allowance = new Allowance(settings);
  }

  get stats(): PlayerStats {
    const { connection, earlier } = this;
    const { inFlight, silence } = this.parts.sender;
    const { roundTripMs, loss, rate } = inFlight;
    const { tickRate, sendEvery } = this.settings;
    return {
      roundTripMs,
      loss,
      bytesSent: earlier.bytesSent + (connection?.bytesSent ?? 0),
      bytesReceived: earlier.bytesReceived + (connection?.bytesReceived ?? 0),
      transport: connection?.datagramBytes ? "datagram" : "stream",
      statesPerSecond: silence.isOn ? tickRate / sendEvery : connection ? rate.perSecond(this.settings.ageMs()) : 0,
      isQuiet: silence.isOn,
    };
  }

  /** Such a player may not have been told yet what they must not see, so they get no state and are not heard. */
  get isJoining(): boolean {
    return this.joinEnd !== null;
  }

  /** The tick at which the player's link died, or null if they have one. */
  get lostAt(): number | null {
    return this.lost?.tick ?? null;
  }

  /** Starts the grace period of a player who comes from a save. The game has heard of their join before. */
  restore(lostAt: number): void {
    this.isRestored = true;
    this.announced = "dropped";
    this.lost = { tick: lostAt, reason: { code: "lost", message: "The player did not come back after a load." } };
  }

  /** Starts the grace period anew, if the player is in it. */
  renewGrace(): void {
    if (this.lost) this.lost = { ...this.lost, tick: this.clock.tick };
  }

  /** Until a loaded player has sent an ack, the state that their client names may be one of the server that was saved. */
  get awaitsRestore(): boolean {
    return this.isRestored && this.parts.sender.feed.acks.acked === 0;
  }

  /** Whether a client with this newest state has lost the player to another page, and has not heard of it. */
  isSuperseded(newestState: number): boolean {
    const { acked, sent } = this.parts.sender.feed.acks;
    if (this.awaitsRestore) return false;
    return newestState <= this.takenOverAt || (this.isRestored && (newestState < acked || newestState > sent));
  }

  /**
   * Ends any connection that a client who resumes has left behind. A "drop" listener may then remove the player.
   * `newestState` is the newest that the client has. Throws `WireError` if that was never sent.
   */
  prepareResume(newestState: number): void {
    if (this.awaitsRestore) this.startAfresh();
    else if (newestState > 0) this.parts.sender.resumeFrom(newestState, this.clock.tick);
    // Not final, since this hello may be a straggler from an attempt that the client has given up.
    this.connection?.drop({ code: "lost", message: "The player has resumed on another connection." });
  }

  /** The same for a new page. The old page is told not to come back, or the two would take turns for ever. */
  prepareTakeover(): void {
    this.takenOverAt = this.parts.sender.feed.acks.sent;
    this.startAfresh();
    this.suspend(REPLACED);
  }

  /** Ends the connection, if there is one, and starts the grace period. */
  suspend(reason: DisconnectReason): void {
    if (!this.connection) return;
    this.end(reason);
    this.lost = { tick: this.clock.tick, reason };
    this.announceDrop();
  }

  attach(connection: Connection): void {
    this.connection = connection;
    this.lost = null;
    this.connectedAt = this.heardAt = this.clock.tick;
    this.gapTicks = 0;
    this.parts.switches.reset();
    this.parts.receipts.startAfresh();
    this.allowance.expectBacklog();
    connection.handOver(this);
    if (this.announced !== "nothing" && !this.isJoining) this.parts.sender.connect(connection);
  }

  /** Tells the game of a connection that has been welcomed, and of its end if the welcome has failed. */
  announce(): void {
    // The client needs the exact counts before its baseline, since it then sends all the rest again.
    this.sendReceipt();
    if (!this.list.has(this)) return;
    const isNew = this.announced === "nothing";
    this.announced = "connected";
    if (isNew) this.join();
    else this.reporter.events.emit("resume", this.parts.player);
    this.announceDrop();
  }

  /** Ends the connection, if there is one, and starts no grace period. */
  end(reason: DisconnectReason): void {
    const connection = this.detach();
    if (connection) this.parts.receipts.sendIfChanged(connection);
    connection?.drop(reason);
  }

  needsVisitAt(tick: number): number {
    const { inputs, requestQueue, receipts } = this.parts;
    return inputs.isIdleAfter(tick) && requestQueue.isEmpty && !receipts.isOwed ? Infinity : 0;
  }

  /** Ends the messages of a state. */
  flush(): void {
    const { connection } = this;
    if (!connection) return;
    this.parts.receipts.sendIfDue(connection, this.clock.tick);
    connection.flush();
  }

  receive(connection: Connection, message: Uint8Array): void {
    const { sender, inputs, requestQueue } = this.parts;
    const { settings, clock } = this;
    const clockMs = settings.clock.now();
    const nowMs = settings.ageMs(clockMs);
    this.heardAt = clock.tick;
    sender.doze.end();
    const passed = this.allowance.charge(message, clock.tick, nowMs);
    if (passed) return connection.drop(overLimit(settings.limits, passed));
    if (this.isJoining) return;
    const type = messageType(message);
    this.gapTicks = type === QUIET || sender.silence.isOn ? sender.silence.heartbeatTicks : 0;
    if (type === INPUT || type === IDLE) {
      const ack = inputs.receive(message, sender.feed.acks.sent, clock.tick, this.lastInputTick);
      if (ack) sender.receiveAck(ack, clock.timeAt(clockMs), nowMs, this.list.count);
      return this.chargeCost(connection, inputs.lastCost, message);
    }
    const input = openMessage(message);
    input.untrusted = true;
    if (type === QUIET) return this.receiveQuiet(readQuietAck(input, sender.feed.acks.sent, clock.tick), clockMs);
    if (type === SWITCHES) return this.parts.switches.receive(input);
    if (type === TAP && inputs.taps) {
      input.maxCost = settings.limits.maxMessageBytes;
      inputs.taps.receive(input, this.lastInputTick);
      return this.chargeCost(connection, input.cost, message);
    }
    if (type !== REQUEST) throw new WireError(`a message of type ${type} is out of place`);
    this.requests.add(requestQueue, input);
    const { passedLimit } = requestQueue;
    if (passedLimit) connection.drop(overLimit(settings.limits, passedLimit));
  }

  ended(connection: Connection, reason: DisconnectReason): void {
    if (connection !== this.connection) return;
    const { id } = this.parts.player;
    const mayReturn = reason.code === "lost" || reason.code === "timeout";
    this.detach();
    if (mayReturn && this.settings.limits.graceMs > 0) {
      this.lost = { tick: this.clock.tick, reason, extraTicks: reason.code === "timeout" ? this.gapTicks : 0 };
      this.announceDrop();
    } else if (reason.code === "closed") this.list.dismiss(id, reason);
    else this.list.remove(id, reason);
  }

  /**
   * Acts on a deadline that has passed, and returns the last tick before the next. Time counts in ticks, so that a
   * pause of the server's own times nobody out.
   */
  expire(tick: number): number {
    if (this.joinEnd === null) return this.expireLink(tick);
    if (tick > this.joinEnd) this.failJoin(new Error(JOIN_OVERDUE));
    return Math.min(this.joinEnd, this.expireLink(tick));
  }

  /** A client counts its lead from where it takes the server to be, and in a silence it misses a pause of the server's. */
  private get lastInputTick(): number {
    const { settings } = this;
    const { announcedAt } = this.parts.sender.silence;
    const assumed = announcedAt > 0 ? announcedAt + settings.ticksIn(MAX_SILENCE_MS) : 0;
    return Math.max(this.clock.tick, assumed) + settings.maxLeadTicks;
  }

  private receiveQuiet({ ack, renewedTick }: QuietAck, clockMs: number): void {
    const { sender, inputs } = this.parts;
    sender.receiveQuietAck(ack, this.clock.timeAt(clockMs), this.settings.ageMs(clockMs));
    if (renewedTick === null) return;
    // Like an input, a renewal counts from its own tick, so that the client's lead covers the link's jitter.
    const lead = renewedTick - this.clock.tick;
    const tick = lead > 0 && lead <= this.settings.maxLeadTicks ? renewedTick : this.clock.tick + 1;
    // States make the client send its input again.
    if (inputs.hold?.renewAll(tick) === false) sender.wake();
  }

  private chargeCost(connection: Connection, cost: number, message: Uint8Array): void {
    if (this.allowance.allowsCost(cost, message, this.clock.tick)) return;
    connection.drop(overLimit(this.settings.limits, "maxBytesPerSecond"));
  }

  /** A dead link is found as soon in a silence as without one. The player is kept for the heartbeat's gap on top. */
  private expireLink(tick: number): number {
    const { connection, lost, settings } = this;
    const timeoutTicks = settings.ticksIn(settings.limits.timeoutMs);
    const { graceMs } = settings.limits;
    const graceEnd = (lost?.tick ?? tick) + settings.ticksIn(graceMs) + (lost?.extraTicks ?? 0);
    if (lost && tick > graceEnd) this.list.remove(this.parts.player.id, lost.reason);
    if (!connection) return graceEnd;
    const { acked, baseline } = this.parts.sender.feed.acks;
    const silenceEnd = this.heardAt + timeoutTicks + (graceMs > 0 ? 0 : this.gapTicks);
    const ackEnd = Math.max(acked, baseline, this.connectedAt) + settings.maxLagTicks + 2 * timeoutTicks;
    if (tick > silenceEnd) connection.drop({ code: "timeout", message: "The client went silent (limits.timeoutMs)." });
    else if (tick > ackEnd)
      connection.drop({ code: "timeout", message: "The client acknowledges no new state (limits.timeoutMs)." });
    return Math.min(silenceEnd, ackEnd);
  }

  /** Every listener runs even if one fails, so that each can count on its own part in the "leave" that follows. */
  private join(): void {
    const { player, sender } = this.parts;
    const { settings } = this;
    const failures: unknown[] = [];
    const running: PromiseLike<unknown>[] = [];
    for (const listener of this.reporter.events.listenersOf("join")) {
      const call = (): unknown => {
        try {
          const result = listener(player);
          if (!isThenable(result)) return;
          running.push(Promise.resolve(result));
          return running.at(-1);
        } catch (error) {
          return void failures.push(error);
        }
      };
      if (this.list.joins) this.list.joins.run(call);
      else call();
    }
    let left = running.length;
    const finish = (): void => {
      if (left > 0 || !this.list.has(this)) return;
      this.joinEnd = null;
      this.connectedAt = this.heardAt = this.clock.tick;
      if (this.connection) sender.connect(this.connection);
    };
    this.joinEnd = this.clock.tick + settings.ticksIn(settings.limits.handshakeTimeoutMs);
    for (const error of failures) this.failJoin(error);
    for (const promise of running) {
      promise.then(
        () => (left--, finish()),
        (error) => this.failJoin(error),
      );
    }
    finish();
  }

  private failJoin(error: unknown): void {
    const { player } = this.parts;
    this.list.remove(player.id, refusalFor('A "join" listener', error, this.reporter, player));
  }

  private startAfresh(): void {
    const { sender, inputs, requestQueue, receipts } = this.parts;
    this.sendReceipt();
    receipts.startAfresh();
    sender.startAfresh();
    inputs.startAfresh(this.clock.tick);
    requestQueue.orphanAll();
  }

  private sendReceipt(): void {
    if (this.connection) this.parts.receipts.sendIfChanged(this.connection);
  }

  private announceDrop(): void {
    if (!this.lost || this.announced !== "connected" || !this.list.has(this)) return;
    this.announced = "dropped";
    this.reporter.events.emit("drop", this.parts.player, this.lost.reason);
  }

  private detach(): Connection | null {
    const { connection } = this;
    this.connection = null;
    this.earlier.bytesSent += connection?.bytesSent ?? 0;
    this.earlier.bytesReceived += connection?.bytesReceived ?? 0;
    this.parts.sender.disconnect();
    return connection;
  }
}
