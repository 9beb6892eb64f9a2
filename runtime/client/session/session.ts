import { type Caller, type Connector, type LinkReceiver, SYSTEM_CLOCK } from "../../wire/link.js";
import { type DisconnectReason, writeClose } from "../../wire/messages/close.js";
import { type Hello, writeHello } from "../../wire/messages/hello.js";
import { HEARTBEAT_MS, MAX_SILENCE_MS } from "../../wire/messages/quiet.js";
import type { LinkWelcome } from "../../wire/messages/welcome.js";
import type { GameRunner } from "../../world/reporter.js";
import { type LocalClock, MAX_FRAME_MS } from "../clocks/local-clock.js";
import type { ClientLimits } from "../settings.js";
import type { ClientStatus } from "../types.js";
import { Connection, type Traffic } from "./connection.js";
import { Page } from "./page.js";
import type { ReentryGuard } from "./reentry-guard.js";
import { Silence, UNUSUAL_MS } from "./silence.js";
import type { StoredToken } from "./stored-token.js";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 3000;
const ATTEMPT_MS = 5000;
/** After a silence that timed out, an attempt starts this long and a round trip before the grace period ends. */
const LAST_CHANCE_MS = 500;
/** A silent server is asked for a heartbeat after this share of `limits.timeoutMs`. */
const DOUBT_SHARE = 1 / 3;
/** A saved player's grace period starts when the next server does, so the client tries for this much longer. So it does after a move. */
const RESTART_MS = 60_000;
/** With no frame for this long, the tab is taken to be hidden. */
const HIDDEN_MS = 1000;
const MAX_UNSENT_BYTES = 1024 * 1024;

export const GOODBYE: DisconnectReason = { code: "closed", message: "The client left." };
const NOWHERE: DisconnectReason = { code: "lost", message: "After a move, the new world could not be reached." };

/** Hears each of a session's links in turn. Links call in at any time, so these cannot be return values. */
export interface SessionListener extends LinkReceiver {
  /** The newest state that the client has, which a hello names. */
  readonly newestState: number;
  /** Time has passed without a frame. */
  passedWithoutFrame(): void;
  /** The link is gone, and no other will follow. The status `"closed"` is reported next. */
  ended(): void;
  statusChanged(status: ClientStatus, reason: DisconnectReason | null): void;
}

/** The client's status and its link: getting one, noticing its end, and getting another. It reads no message. */
export class Session implements Caller {
  status: ClientStatus = "idle";
  /** Why the last link ended. */
  reason: DisconnectReason | null = null;
  /** Whether the game has ended the last connection itself, over a link that had carried all its requests. */
  hasSaidGoodbye: boolean = false;
  readonly traffic: Traffic = { bytesSent: 0, bytesReceived: 0 };
  connection: Connection | null = null;
  /** Null while states come from a recording. */
  private connector: Connector | null = null;
  private data: string = "";
  private stored: StoredToken | null = null;
  /** The welcome's, or before that the one that was stored. */
  private token: Uint8Array | null = null;
  place: string = "";
  /** From the end of the old world's link until the client has a world again. `followMoves` sets it too. */
  isMoving: boolean = false;
  /** The latest since `connect`, and whether it came over the present link. */
  welcome: LinkWelcome | null = null;
  welcomed: boolean = false;
  private helloMs: number = 0;
  /** Of the last hello. */
  roundTripMs: number = 0;
  /** Written by `Quiet`: whether the server has said that it will send only heartbeats. */
  expectsSilence: boolean = false;
  private listener!: SessionListener;
  private readonly silence: Silence = new Silence();
  private readonly page: Page;
  private graceEndMs: number = 0;
  /** Without that attempt, the long pauses between the others could use up what the grace period has gained. */
  private lastChanceMs: number = -Infinity;
  private retries: number = 0;
  private retryAtMs: number = Infinity;
  private outcome: { resolve(): void; reject(error: Error): void } | null = null;

  constructor(
    readonly build: Pick<Hello, "schemaHash" | "release" | "hasBridge">,
    private readonly limits: ClientLimits,
    private readonly clock: LocalClock,
    private readonly guard: ReentryGuard,
    private readonly runner: GameRunner,
  ) {
    this.page = new Page(clock.source === SYSTEM_CLOCK, {
      timer: (hasSlept) => this.pollWithoutFrame(hasSlept),
      // Only the server is told. A "status" listener might otherwise connect again, or show an error on the way out.
      unloading: () => this.welcomed && !this.stored?.isKept && this.send(writeClose(GOODBYE), false),
      // A browser may leave the socket open and mute, which would delay the grace period.
      cached: () => this.connection && this.lose({ code: "lost", message: "The page was left." }, false),
    });
  }

  get isOpen(): boolean {
    return this.status !== "idle" && this.status !== "closed";
  }

  /** Whether the client has a world, with or without a link. */
  get isPlaying(): boolean {
    return this.status === "connected" || this.status === "reconnecting";
  }

  get isResuming(): boolean {
    return this.welcome !== null;
  }

  get hearsServer(): boolean {
    return this.status === "connected" && !this.silence.exceeds(this.expectsSilence ? MAX_SILENCE_MS : UNUSUAL_MS);
  }

  /** Whether a silent server must be asked for a heartbeat, since the link would count as dead before the next. */
  get doubtsLink(): boolean {
    return this.silence.hasWoken || this.silence.exceeds(this.limits.timeoutMs * DOUBT_SHARE);
  }

  get datagramBytes(): number {
    return this.connection?.measure("datagramBytes") ?? 0;
  }

  get isBackedUp(): boolean {
    return (this.connection?.measure("bufferedBytes") ?? 0) > MAX_UNSENT_BYTES;
  }

  get maxMessageBytes(): number {
    return this.welcome?.maxMessageBytes ?? Infinity;
  }

  /** Comes before any other call. */
  listen(listener: SessionListener): void {
    this.listener = listener;
  }

  connect(connector: Connector, data: unknown, stored: StoredToken | null): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.isOpen) throw new Error(`The client is ${this.status} already.`);
      this.data = JSON.stringify(data) ?? "";
      this.stored = stored;
      this.outcome = { resolve, reject };
      this.clock.startFrame();
      if (!this.begin(connector)) return;
      const kept = stored?.read();
      this.token = kept?.token ?? null;
      this.place = kept?.place ?? "";
      this.dial();
    });
  }

  /** Goes through the same statuses without a server. `load` gives the client its first state. */
  openWithoutLink(load: () => void): void {
    this.stored = null;
    if (this.begin(null)) this.enter(load);
  }

  /** Ends the connection for good, and tells the server why. */
  close(reason: DisconnectReason): void {
    if (!this.isOpen) return;
    if (this.welcome) this.stored?.clear();
    this.hasSaidGoodbye = reason === GOODBYE && this.hearsServer;
    this.end(reason, writeClose(reason));
  }

  send(message: Uint8Array, asDatagram: boolean): void {
    this.connection?.send(message, asDatagram);
  }

  moveTo(place: string): void {
    this.place = place;
    if (this.token && this.isOpen) this.stored?.write(this.token, place);
  }

  setPaused(isPaused: boolean): void {
    this.clock.pausable.setPaused(isPaused);
  }

  forgetToken(): void {
    this.token = null;
  }

  yieldStorageTo(other: Caller): void {
    if (!this.stored?.clashesWith((other as Session).stored)) return;
    this.stored = this.token = null;
    this.place = "";
  }

  writeHello(token: Uint8Array | null): Uint8Array {
    const { build, data } = this;
    const isNewPage = !token || !this.welcome;
    const newestState = isNewPage ? 0 : this.listener.newestState;
    return writeHello({ ...build, token: token ?? new Uint8Array(0), newestState, data, isNewPage });
  }

  /** Any message shows that the link is alive. */
  noteMessage(): void {
    this.silence.end(this.clock.read());
  }

  noteWelcome(welcome: LinkWelcome): void {
    this.welcomed = true;
    this.welcome = welcome;
    this.page.watch();
    this.token = welcome.token;
    this.stored?.write(welcome.token, this.place);
    // A move's welcome has waited in the connector.
    if (!this.isMoving) this.roundTripMs = this.clock.nowMs - this.helloMs - welcome.heldMs;
  }

  /** Makes the client `"connected"`, unless a callback of the baseline closes it. */
  enter(applyBaseline: () => void): void {
    const { status, connection } = this;
    // Set first, so that callbacks for the first entities can make requests.
    this.status = "connected";
    this.isMoving = false;
    applyBaseline();
    if (status === "connected" || this.status !== "connected" || this.connection !== connection) return;
    this.outcome?.resolve();
    this.outcome = null;
    this.setStatus("connected", null);
  }

  /** The server or the network has ended the link. */
  noteClose(reason: DisconnectReason): void {
    const hasMoved = reason.subcode === "moved";
    this.isMoving ||= hasMoved;
    // The next `connect` is for another game, and must not look for this seat first.
    if (reason.code === "finished") this.stored?.clear();
    if (hasMoved || reason.code === "timeout" || reason.code === "lost") this.lose(reason);
    else this.end(reason);
  }

  pollInFrame(elapsedMs: number): void {
    this.poll(MAX_FRAME_MS, elapsedMs > HIDDEN_MS);
  }

  /** Stands in for frames while there are none. It leaves the first connection alone, which may wait for a match. */
  pollWithoutFrame(hasSlept: boolean): void {
    this.clock.read();
    const { isFrameless } = this.clock;
    if (this.status !== "connecting" && (isFrameless || hasSlept)) this.poll(HIDDEN_MS, hasSlept);
    if (isFrameless && this.status === "connected") this.listener.passedWithoutFrame();
  }

  /** For how long after its last message a silent link may have lived. The server keeps the player that much longer. */
  private get gapMs(): number {
    return this.expectsSilence ? Math.min(HEARTBEAT_MS, this.limits.timeoutMs * DOUBT_SHARE) : 0;
  }

  /** Notices silence, and tries again when it is time to. */
  private poll(maxStepMs: number, hasWoken: boolean): void {
    const { silence } = this;
    const { nowMs } = this.clock;
    if (!this.isOpen || !this.connector) return;
    const retrying = this.status === "reconnecting" && !this.welcomed;
    silence.count(nowMs, maxStepMs);
    if (hasWoken && this.status === "connected") silence.wake(nowMs);
    const extraMs = this.isMoving || this.reason?.subcode === "restarting" ? RESTART_MS : 0;
    const timeoutMs = this.limits.timeoutMs + (this.welcome?.graceMs === 0 ? this.gapMs : 0);
    if (retrying && nowMs > this.graceEndMs + extraMs) this.end(this.isMoving ? NOWHERE : this.reason!);
    else if (nowMs >= this.retryAtMs) this.dial();
    else if (this.connection && silence.exceeds(retrying ? ATTEMPT_MS : timeoutMs)) {
      this.lose({ code: "timeout", message: "The server went silent (limits.timeoutMs)." });
    } else if (silence.isDeadAfterWaking)
      this.lose({ code: "timeout", message: "The link died while the page slept." });
  }

  /** Returns false if a status listener has closed the client, or connected it anew. */
  private begin(connector: Connector | null): boolean {
    this.connector = connector;
    this.hasSaidGoodbye = false;
    this.welcome = null;
    this.isMoving = false;
    this.setStatus("connecting", null);
    return this.status === "connecting" && !this.connection;
  }

  private dial(): void {
    const connection = new Connection(this.guard, this.runner, this.traffic, this.listener);
    this.connection = connection;
    this.retryAtMs = Infinity;
    this.silence.restart(this.clock.nowMs);
    connection.open(this.connector!, this, () => this.sayHello());
  }

  private sayHello(): void {
    this.helloMs = this.clock.read();
    this.send(this.writeHello(this.token), false);
  }

  /** The link has died. A client that has a player tries to get it back, ever less often. */
  private lose(reason: DisconnectReason, mayDialNow: boolean = true): void {
    const { clock, welcome } = this;
    if (this.status === "connecting" || !welcome || !(welcome.graceMs || this.isMoving)) return this.end(reason);
    const nowMs = clock.read();
    const first = this.status === "connected";
    if (first) {
      const gapMs = reason.code === "timeout" ? this.gapMs : 0;
      this.graceEndMs = nowMs + welcome.graceMs + gapMs;
      this.lastChanceMs = gapMs > 0 ? this.graceEndMs - LAST_CHANCE_MS - this.roundTripMs : -Infinity;
    }
    this.retries = first ? 0 : this.retries + 1;
    // The player's id spreads out the clients of a server that has lost them all at once.
    const spread = 1 + ((welcome.playerId * 0.618) % 1) / 2;
    this.retryAtMs = nowMs + Math.min(FIRST_RETRY_MS * 2 ** this.retries, MAX_RETRY_MS) * spread;
    if (nowMs < this.lastChanceMs) this.retryAtMs = Math.min(this.retryAtMs, this.lastChanceMs);
    this.page.watch();
    this.dropLink();
    if (!first || this.status !== "connected") return;
    this.setStatus("reconnecting", reason);
    // A hidden tab's timers may be slow, so it makes its first attempt now. After a move, the next link is waiting.
    const isUrgent = this.isMoving || nowMs - clock.frameMs > HIDDEN_MS;
    if (mayDialNow && this.retryAtMs < Infinity && isUrgent) this.dial();
  }

  private end(reason: DisconnectReason, farewell?: Uint8Array): void {
    const { outcome } = this;
    this.outcome = null;
    this.retryAtMs = Infinity;
    this.status = "closed";
    this.page.stop();
    this.dropLink(farewell);
    this.listener.ended();
    outcome?.reject(new Error(`Could not connect: ${reason.message}`, { cause: reason }));
    // A callback of the last states may have connected again.
    if (!this.isOpen) this.setStatus("closed", reason);
  }

  private dropLink(farewell?: Uint8Array): void {
    const { connection } = this;
    this.connection = null;
    this.welcomed = false;
    this.silence.restart(this.clock.nowMs);
    connection?.close(farewell);
  }

  private setStatus(status: ClientStatus, reason: DisconnectReason | null): void {
    this.status = status;
    this.reason = reason;
    this.listener.statusChanged(status, reason);
  }
}
