import { BitReader } from "../wire/bits/bit-reader.js";
import type { Connector, Link } from "../wire/link.js";
import { type Close, type DisconnectReason, readClose, writeClose } from "../wire/messages/close.js";
import { Reassembler } from "../wire/messages/fragment.js";
import { writeHello } from "../wire/messages/hello.js";
import {
  BASELINE,
  CLOSE,
  DELTA,
  FRAGMENT,
  INPUT,
  PROMPT,
  REQUEST,
  TYPE_BITS,
  WELCOME,
  messageType,
} from "../wire/messages/message-type.js";
import { readWelcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { RequestError, messageOf } from "../world/errors.js";
import type { ClientCore } from "./client-core.js";
import { LimitError } from "./settings.js";

/** A client is `"connected"` once it has the world, and `"reconnecting"` while it tries to get its player back. */
export type ClientStatus = "idle" | "connecting" | "connected" | "reconnecting" | "closed";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 3000;
const ATTEMPT_MS = 5000;
/** A longer gap between frames is the client's own freeze, and is not held against the server. */
const MAX_FRAME_MS = 250;
/** With no frame for this long, the tab is taken to be hidden. */
const HIDDEN_MS = 1000;
const MAX_UNSENT_BYTES = 1024 * 1024;

/** The client's connection: the handshake, the end of a link, and getting another. */
export class Session {
  status: ClientStatus = "idle";
  /** Why the last link ended. */
  reason: DisconnectReason | null = null;
  bytesSent: number = 0;
  bytesReceived: number = 0;
  private link: Link | null = null;
  private connector!: Connector;
  private data: string = "";
  private token: Uint8Array = new Uint8Array(0);
  private welcomed: boolean = false;
  private fragments: Reassembler = new Reassembler();
  /** Changes whenever a link is given up, so that nothing more is heard from it. */
  private attempt: number = 0;
  private maxMessageBytes: number = Infinity;
  private polledMs: number = 0;
  private helloMs: number = 0;
  private silentMs: number = 0;
  private lostMs: number = 0;
  private retries: number = 0;
  private retryAtMs: number = Infinity;
  private outcome: { resolve(): void; reject(error: Error): void } | null = null;

  constructor(private readonly core: ClientCore) {}

  get datagramBytes(): number {
    return this.link?.datagramBytes ?? 0;
  }

  connect(connector: Connector, data: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.status !== "idle" && this.status !== "closed") throw new Error(`The client is ${this.status} already.`);
      this.data = JSON.stringify(data) ?? "";
      this.connector = connector;
      this.polledMs = this.core.clock.now();
      this.token = new Uint8Array(0);
      this.outcome = { resolve, reject };
      this.setStatus("connecting", null);
      this.dial();
    });
  }

  /** Ends the connection for good, and tells the server why. */
  close(reason: DisconnectReason): void {
    if (this.status === "idle" || this.status === "closed") return;
    this.send(writeClose(reason), false);
    this.end(reason);
  }

  /** Throws a `RequestError` for a request that must not leave. */
  send(message: Uint8Array, asDatagram: boolean): void {
    const { link } = this;
    if (!link) return;
    const type = messageType(message);
    const backedUp = !asDatagram && link.bufferedBytes > MAX_UNSENT_BYTES;
    if (type === INPUT && backedUp) return;
    if (type === REQUEST) this.checkRequest(message.length, backedUp);
    this.bytesSent += message.length;
    try {
      if (asDatagram) link.sendDatagram!(message);
      else link.send(message);
      link.flush?.();
    } catch (error) {
      this.lose({ code: "lost", message: messageOf(error) });
    }
  }

  /** Notices silence, and tries again when it is time to. */
  poll(elapsedMs: number): void {
    const { nowMs, limits, welcome } = this.core;
    const { status } = this;
    this.polledMs = nowMs;
    if (status === "idle" || status === "closed") return;
    this.silentMs += Math.min(elapsedMs, MAX_FRAME_MS);
    if (status === "reconnecting" && nowMs - this.lostMs > welcome.graceMs && !this.welcomed) this.end(this.reason!);
    else if (nowMs >= this.retryAtMs) this.dial();
    else if (this.retryAtMs < Infinity) return;
    else if (this.silentMs > (status === "reconnecting" && !this.welcomed ? ATTEMPT_MS : limits.timeoutMs)) {
      this.lose({ code: "timeout", message: "The server went silent (limits.timeoutMs)." });
    }
  }

  /** Runs code that reads the server's bytes, and gives up on a server whose bytes are malformed. */
  guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      if (!(error instanceof WireError)) this.core.reporter.report("Applying a state", null, error);
      this.core.playback.queue.length = 0;
      const code = error instanceof LimitError ? "limit" : "protocol";
      this.close({ code, message: `Could not read the server's state: ${messageOf(error)}.` });
    }
  }

  /** The server would drop this client for a request that is too large. */
  private checkRequest(bytes: number, backedUp: boolean): void {
    const { maxMessageBytes } = this;
    if (!backedUp && bytes <= maxMessageBytes) return;
    const cause = backedUp
      ? "the link is backed up"
      : `it has ${bytes} bytes, and the server accepts ${maxMessageBytes} (limits.maxMessageBytes)`;
    throw new RequestError(`The request was not sent: ${cause}.`, "refused");
  }

  private dial(): void {
    const attempt = ++this.attempt;
    const fail = (error: unknown): void => {
      if (attempt === this.attempt) this.lose({ code: "lost", message: messageOf(error) });
    };
    this.retryAtMs = Infinity;
    this.silentMs = 0;
    try {
      const link = this.connector();
      if ("then" in link) link.then((opened) => this.open(opened, attempt)).catch(fail);
      else this.open(link, attempt);
    } catch (error) {
      fail(error);
    }
  }

  private open(link: Link, attempt: number): void {
    if (attempt !== this.attempt) return link.close();
    this.link = link;
    this.fragments = new Reassembler();
    link.listen({
      receive: (bytes) => {
        if (attempt !== this.attempt) return;
        this.bytesReceived += bytes.length;
        this.silentMs = 0;
        this.core.readClock();
        this.guard(() => this.receive(bytes));
      },
      closed: (reason) => {
        if (attempt === this.attempt) this.hearClose({ ...reason, classHashes: [] });
      },
    });
    this.helloMs = this.core.clock.now();
    const { token, data, core } = this;
    const newestState = token.length > 0 ? core.reader.newest : 0;
    this.send(writeHello({ schemaHash: core.protocol.hash, token, newestState, data }), false);
  }

  private receive(bytes: Uint8Array): void {
    const { core } = this;
    const type = messageType(bytes);
    const input = (): BitReader => {
      const reader = BitReader.fromBytes(bytes);
      reader.readBits(TYPE_BITS);
      return reader;
    };
    if (bytes.length > core.limits.maxBaselineBytes) throw new LimitError("maxBaselineBytes", core.limits);
    if (type === CLOSE) this.hearClose(readClose(input()));
    else if (type === WELCOME && !this.welcomed) this.hearWelcome(input());
    else if (type === BASELINE && this.welcomed) this.hearBaseline(bytes);
    else if (type === DELTA && this.welcomed) core.receiveDelta(input());
    else if (type === PROMPT && this.status === "connected") core.inputs.send();
    else if (type === FRAGMENT && this.welcomed) {
      const message = this.fragments.add(bytes, core.reader.newest);
      if (message && messageType(message) !== DELTA) throw new WireError("fragments hold no delta");
      if (message) this.receive(message);
    } else throw new WireError(`a message of type ${type} is out of place`);
  }

  private hearWelcome(input: BitReader): void {
    const { core } = this;
    const welcome = readWelcome(input, core.protocol.groups.length);
    this.welcomed = true;
    this.token = welcome.token;
    this.maxMessageBytes = welcome.maxMessageBytes;
    if (this.status === "connecting") core.begin(welcome, core.nowMs - this.helloMs - welcome.heldMs);
  }

  private hearBaseline(bytes: Uint8Array): void {
    const { status } = this;
    // Set first, so that callbacks for the first entities can make requests.
    this.status = "connected";
    this.core.receiveBaseline(bytes);
    if (status === "connected" || this.status !== "connected") return;
    this.outcome?.resolve();
    this.outcome = null;
    this.setStatus("connected", null);
  }

  private hearClose({ code, message, classHashes }: Close): void {
    const differing = this.core.protocol.entities.filter((type) => !classHashes.includes(type.hash));
    const names = classHashes.length > 0 ? differing.map((type) => type.name).join(", ") : "";
    if (code === "timeout" || code === "lost") this.lose({ code, message });
    else this.end({ code, message: names ? `${message} The server has no match for: ${names}.` : message });
  }

  /** The link has died. A client that has a player tries to get it back, ever less often. */
  private lose(reason: DisconnectReason): void {
    const { clock, welcome, requests } = this.core;
    if (this.status === "connecting" || welcome.graceMs === 0) return this.end(reason);
    this.dropLink();
    const first = this.status === "connected";
    if (first) this.lostMs = clock.now();
    this.retries = first ? 0 : this.retries + 1;
    // The player's id spreads out the clients of a server that has lost them all at once.
    const spread = 1 + ((welcome.playerId * 0.618) % 1) / 2;
    this.retryAtMs = clock.now() + Math.min(FIRST_RETRY_MS * 2 ** this.retries, MAX_RETRY_MS) * spread;
    if (!first) return;
    requests.rejectAll("disconnected", "the client was disconnected");
    this.setStatus("reconnecting", reason);
    // Retries are timed by frames. A hidden tab has none, so it makes its first attempt now.
    if (this.retryAtMs < Infinity && clock.now() - this.polledMs > HIDDEN_MS) this.dial();
  }

  private end(reason: DisconnectReason): void {
    if (this.status === "closed") return;
    this.dropLink();
    this.retryAtMs = Infinity;
    this.status = "closed";
    this.core.finish();
    this.outcome?.reject(new Error(`Could not connect: ${reason.message}`, { cause: reason }));
    this.outcome = null;
    this.setStatus("closed", reason);
  }

  private dropLink(): void {
    const { link } = this;
    this.attempt++;
    this.link = null;
    this.welcomed = false;
    link?.close();
  }

  private setStatus(status: ClientStatus, reason: DisconnectReason | null): void {
    const { changes, reporter } = this.core;
    this.status = status;
    this.reason = reason;
    changes.version++;
    reporter.events.emit("status", status, reason);
    changes.publish();
  }
}
