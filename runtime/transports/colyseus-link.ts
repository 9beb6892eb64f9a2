import { ClientState, Protocol, getMessageBytes } from "@colyseus/core";
import type { Client } from "@colyseus/core";
import { BitReader } from "../wire/bits/bit-reader.js";
import { type Link, type LinkReceiver, TAKES_VIEWS } from "../wire/link.js";
import { type DisconnectReason, writeClose } from "../wire/messages/close.js";
import { readHello } from "../wire/messages/hello.js";
import { BASELINE, HELLO, TYPE_BITS, WELCOME, messageType, openMessage } from "../wire/messages/message-type.js";
import { readWelcome } from "../wire/messages/welcome.js";
import { messageOf } from "../world/errors.js";
import { PART_BYTES, WHOLE } from "./colyseus-frames.js";
import { PingExcuse } from "./colyseus-pings.js";
import { ABOUT } from "./signals.js";

/** The slowest link that can carry a game takes about a second for this much. */
const LARGE_MESSAGE_BYTES = 4096;
/** How long a link that the server has closed at once stays open, for the client to speak and then hear the reason. */
const CONFIRMATION_MS = 5000;

/** What a link asks of its room. */
export interface SeatHost {
  readonly maxMessageBytes: number;
  /** The client's first message has come. */
  greeted(): void;
  /** Runs before the server hears the hello of a new page. Null lets it pass, and a rejection refuses it. */
  checkNewPage(): Promise<void> | null;
  /** The server has welcomed this connection as a player, new or resumed. */
  welcomed(playerId: number): void;
  /** The server has sent a baseline. */
  entered(): void;
  /** Ends the Colyseus connection, as a drop and not as a leave. */
  disconnect(): void;
}

/** The server's end of one connection to a Colyseus room. */
export class ColyseusLink implements Link {
  readonly [TAKES_VIEWS]: boolean = true;
  readonly datagramBytes = 0;
  private receiver: LinkReceiver | undefined;
  private ended = false;
  private stage: "new" | "checking" | "greeted" = "new";
  /** Set while a close waits for the client's first message. */
  private closeTimer: NodeJS.Timeout | undefined;
  /** Null from the client's first message on. Until then its page may have no listener, and the SDK would drop these. */
  private unsent: Uint8Array[] | null = [];
  private parts: Uint8Array[] = [];
  private readonly pings: PingExcuse;

  constructor(
    private readonly client: Client,
    private readonly host: SeatHost,
  ) {
    this.pings = new PingExcuse(client.ref);
  }

  get isOpen(): boolean {
    return !this.ended;
  }

  get bufferedBytes(): number {
    // The ws transport hands out its socket, and the uWebSockets transport a wrapper around one.
    const socket = this.client.ref as { bufferedAmount?: number; ws?: { getBufferedAmount?(): number } };
    return this.ended ? 0 : (socket.bufferedAmount ?? socket.ws?.getBufferedAmount?.() ?? 0);
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array): void {
    if (this.ended) return;
    if (this.unsent) return void this.unsent.push(new Uint8Array(bytes));
    this.client.sendBytes(WHOLE, bytes);
    if (bytes.length >= LARGE_MESSAGE_BYTES) this.pings.noteLargeMessage();
    const type = messageType(bytes);
    if (type === BASELINE) this.host.entered();
    if (type !== WELCOME) return;
    const input = BitReader.fromBytes(bytes);
    input.readBits(TYPE_BITS);
    this.host.welcomed(readWelcome(input, 0).playerId);
  }

  close(): void {
    if (this.ended) return;
    this.ended = true;
    this.pings.withdraw();
    if (!this.unsent && this.client.state === ClientState.JOINED) this.host.disconnect();
    else this.closeTimer = setTimeout(() => this.closeNow(), CONFIRMATION_MS).unref();
  }

  /** Takes a message or a part of one from the client. */
  receive(bytes: Uint8Array, isLast: boolean): void {
    const { unsent } = this;
    this.unsent = null;
    for (const message of unsent ?? []) this.client.sendBytes(WHOLE, message);
    this.closeNow();
    if (unsent && bytes[0] === ABOUT) return;
    // Until a client confirms its join, Colyseus queues all that is sent to it, unseen and without bound.
    if (this.ended || this.client.state !== ClientState.JOINED) return;
    if (!isLast && bytes.length !== PART_BYTES) {
      return this.expel({ code: "protocol", message: "A part of a message has the wrong size." });
    }
    // Copied, since some of Colyseus's transports reuse the memory of a message.
    this.parts.push(new Uint8Array(bytes));
    // Parts that are over the limit already go to the server unfinished, and it drops their sender.
    if (!isLast && this.parts.length * PART_BYTES <= this.host.maxMessageBytes) return;
    const message = this.parts.length === 1 ? this.parts[0]! : new Uint8Array(Buffer.concat(this.parts));
    this.parts = [];
    if (this.stage === "greeted") this.receiver?.receive(message);
    else this.greet(message);
  }

  /** Tells the server that the Colyseus connection has ended. */
  end(reason: DisconnectReason): void {
    clearTimeout(this.closeTimer);
    this.closeTimer = undefined;
    if (this.ended) return;
    this.ended = true;
    this.pings.withdraw();
    this.receiver?.closed(reason);
  }

  /** The same, and tells the client why. */
  dismiss(reason: DisconnectReason, forServer: DisconnectReason = reason): void {
    // Raw, since `sendBytes` holds back what is sent to a client that is leaving.
    if (!this.ended)
      this.client.raw(getMessageBytes.raw(Protocol.ROOM_DATA_BYTES, WHOLE, undefined, writeClose(reason)));
    this.end(forServer);
  }

  /** The same, and closes the connection. */
  expel(reason: DisconnectReason): void {
    if (this.ended) return;
    this.dismiss(reason);
    this.host.disconnect();
  }

  private greet(message: Uint8Array): void {
    if (this.stage === "checking")
      return this.expel({ code: "protocol", message: "A message came before the welcome." });
    this.host.greeted();
    const check = isResume(message) ? null : this.host.checkNewPage();
    const pass = (): void => {
      this.stage = "greeted";
      if (!this.ended) this.receiver?.receive(message);
    };
    if (!check) return pass();
    this.stage = "checking";
    check.then(pass, (error: unknown) => this.expel({ code: "refused", message: messageOf(error) }));
  }

  private closeNow(): void {
    if (!this.closeTimer) return;
    clearTimeout(this.closeTimer);
    this.closeTimer = undefined;
    this.host.disconnect();
  }
}

/** Such a hello proves by its token who it is from, and `admit` does not see it. */
function isResume(message: Uint8Array): boolean {
  try {
    const hello = messageType(message) === HELLO && readHello(openMessage(message));
    return typeof hello === "object" && hello.token.length > 0 && !hello.isNewPage;
  } catch {
    return false;
  }
}
