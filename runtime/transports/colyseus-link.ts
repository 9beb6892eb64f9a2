import { ClientState, Protocol, getMessageBytes } from "@colyseus/core";
import type { Client } from "@colyseus/core";
import { BitReader } from "../wire/bits/bit-reader.js";
import { type Link, type LinkReceiver, TAKES_VIEWS } from "../wire/link.js";
import { type DisconnectReason, writeClose } from "../wire/messages/close.js";
import { TYPE_BITS, WELCOME, messageType } from "../wire/messages/message-type.js";
import { readWelcome } from "../wire/messages/welcome.js";
import { PART_BYTES, WHOLE } from "./colyseus-frames.js";
import { PingExcuse } from "./colyseus-pings.js";

/** The slowest link that can carry a game takes about a second for this much. */
const LARGE_MESSAGE_BYTES = 4096;

/** What a link asks of its room. */
export interface SeatHost {
  readonly maxMessageBytes: number;
  /** The server has welcomed this connection as a player, new or resumed. */
  welcomed(playerId: number): void;
  /** Ends the Colyseus connection, as a drop and not as a leave. */
  disconnect(): void;
}

/** The server's end of one connection to a Colyseus room. */
export class ColyseusLink implements Link {
  readonly [TAKES_VIEWS]: boolean = true;
  readonly datagramBytes = 0;
  private receiver: LinkReceiver | undefined;
  private ended = false;
  private parts: Uint8Array[] = [];
  private readonly pings: PingExcuse;

  constructor(
    private readonly client: Client,
    private readonly host: SeatHost,
  ) {
    this.pings = new PingExcuse(client.ref);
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
    this.client.sendBytes(WHOLE, bytes);
    if (bytes.length >= LARGE_MESSAGE_BYTES) this.pings.noteLargeMessage();
    if (messageType(bytes) !== WELCOME) return;
    const input = BitReader.fromBytes(bytes);
    input.readBits(TYPE_BITS);
    this.host.welcomed(readWelcome(input, 0).playerId);
  }

  close(): void {
    if (this.ended) return;
    this.ended = true;
    this.pings.withdraw();
    this.host.disconnect();
  }

  /** Takes a message or a part of one from the client. */
  receive(bytes: Uint8Array, isLast: boolean): void {
    // Until a client confirms its join, Colyseus queues all that is sent to it, unseen and without bound.
    if (this.ended || this.client.state !== ClientState.JOINED) return;
    if (!isLast && bytes.length !== PART_BYTES) {
      return this.expel("A part of a message has the wrong size.");
    }
    // Copied, since some of Colyseus's transports reuse the memory of a message.
    this.parts.push(new Uint8Array(bytes));
    // Parts that are over the limit already go to the server unfinished, and it drops their sender.
    if (!isLast && this.parts.length * PART_BYTES <= this.host.maxMessageBytes) return;
    const message = this.parts.length === 1 ? this.parts[0]! : new Uint8Array(Buffer.concat(this.parts));
    this.parts = [];
    this.receiver?.receive(message);
  }

  /** Tells the server that the Colyseus connection has ended. */
  end(reason: DisconnectReason): void {
    if (this.ended) return;
    this.ended = true;
    this.pings.withdraw();
    this.receiver?.closed(reason);
  }

  /** The same, and tells the client why. */
  dismiss(reason: DisconnectReason): void {
    // Raw, since `sendBytes` holds back what is sent to a client that is leaving.
    if (!this.ended)
      this.client.raw(getMessageBytes.raw(Protocol.ROOM_DATA_BYTES, WHOLE, undefined, writeClose(reason)));
    this.end(reason);
  }

  private expel(message: string): void {
    this.dismiss({ code: "protocol", message });
    this.host.disconnect();
  }
}
