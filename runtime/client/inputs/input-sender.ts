import { BitWriter } from "../../wire/bits/bit-writer.js";
import type { Feedback } from "../../wire/messages/delta.js";
import { fitsIdle, writeIdleHeader } from "../../wire/messages/idle.js";
import {
  type InputHeader,
  MAX_INPUTS_A_PACKET,
  NO_STAMP,
  writeControllerHeader,
  writeInput,
  writeInputHeader,
} from "../../wire/messages/input.js";
import { IDLE, INPUT, startMessage } from "../../wire/messages/message-type.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { Clocks } from "../clocks/clocks.js";
import type { Session } from "../session/session.js";
import type { InputHistory } from "./input-history.js";

/** What an ack says: the newest state that the client has, and which of those before it. */
export interface Received {
  readonly newest: number;
  readonly mask: number;
}

/** In a game with lag compensation, each input says what was on screen when it was taken. */
export interface ViewWriter {
  writeViews(out: BitWriter, header: InputHeader): void;
}

/** While no tick sends one, an ack still leaves this often. */
export const ACK_MS = 100;
/** An idle message has a stamp as often as the server answers one. */
const STAMP_MS = 190;
const MAX_AWAITED_ECHOES = 256;
/** Idle messages stand on the newest ack that has arrived, so they stop if the server has echoed nothing for this long. */
const ECHO_MS = 2000;

/**
 * Writes and sends the ack, the new inputs, and on datagrams all others that can arrive in time and that the uplink has
 * room for. Inputs that the server is certain to have go as an idle message.
 */
export class InputSender {
  private sentMs: number = -Infinity;
  private stampedMs: number = -Infinity;
  private readonly out: BitWriter = new BitWriter();
  /** That of the last message with inputs, or null if the inputs have changed since. */
  private previous: InputHeader | null = null;
  private changeCount: number = 0;
  /** The stamps of the messages that have carried the present inputs, and when the server last echoed one of them. */
  private readonly awaited: number[] = [];
  private echoedMs: number = -Infinity;
  /** The `changeCount` of the newest inputs that are certain to reach the server. */
  private deliveredCount: number = -1;
  /** The ticks up to this one have passed in a silence, and are never sent. */
  private skippedTo: number = 0;

  constructor(
    private readonly welcome: Welcome,
    private readonly session: Session,
    private readonly clocks: Clocks,
    private readonly inputs: InputHistory,
    private readonly received: Received,
    private readonly views: ViewWriter | undefined,
  ) {}

  get isDelivered(): boolean {
    return this.deliveredCount === this.inputs.changeCount || this.inputs.byController.size === 0;
  }

  /** The ticks so far need no message, since the server repeats the last input. */
  skip(): void {
    this.skippedTo = this.clocks.predictedTime.tick;
    this.inputs.markSent();
    this.inputs.uplink.rest();
    this.startAfresh();
  }

  /** Assumes nothing about what the server has got. */
  startAfresh(): void {
    this.previous = null;
    this.awaited.length = 0;
    this.echoedMs = -Infinity;
  }

  /** What was on its way when the link ended may never arrive. */
  loseLink(): void {
    this.deliveredCount = -1;
    this.inputs.uplink.startAfresh();
    this.inputs.taps?.sendAgain();
  }

  /** The server has got the message with this stamp. `tick` is that of the state which says so. */
  hearEcho(feedback: Feedback, tick: number): void {
    if (this.awaited.includes(feedback.stampMs)) {
      this.echoedMs = this.clocks.clock.nowMs;
      this.deliveredCount = this.changeCount;
    }
    this.inputs.uplink.hear(feedback, tick);
  }

  sendIfDue(): void {
    const { clock, predictedTime } = this.clocks;
    if (this.inputs.firstUnsent <= predictedTime.tick || clock.nowMs - this.sentMs >= ACK_MS) this.send();
  }

  /** With `reliably`, the inputs go in full and on the stream. Returns whether the message has left. */
  send(reliably: boolean = false): boolean {
    const { session, inputs, out } = this;
    if (session.status !== "connected") return false;
    const datagramBytes = reliably ? 0 : session.datagramBytes;
    const repeatFrom = inputs.uplink.hasSpareRoom ? this.tickAtArrival : Infinity;
    if (!session.isBackedUp) inputs.taps?.send(datagramBytes, repeatFrom, this.sendTap);
    const isOrdered = datagramBytes === 0;
    if (reliably || inputs.changeCount !== this.changeCount || isOrdered !== this.previous?.isOrdered)
      this.startAfresh();
    this.changeCount = inputs.changeCount;
    // The clock may have been set back since.
    this.skippedTo = Math.min(this.skippedTo, inputs.firstUnsent - 1);
    const header = this.writeIdle(isOrdered, repeatFrom) ?? this.writeInputs(datagramBytes, repeatFrom);
    const fits = out.byteLength <= datagramBytes;
    inputs.markSent();
    this.sentMs = this.clocks.clock.nowMs;
    if (!fits && session.isBackedUp) {
      this.startAfresh();
      return false;
    }
    // Noted first, because a link may deliver at once.
    this.noteSent(header);
    if (!fits && header.count > 0) this.deliveredCount = this.changeCount;
    session.send(out.toBytes(), fits);
    return true;
  }

  private readonly sendTap = (message: Uint8Array, asDatagram: boolean): void => {
    this.inputs.uplink.spend(message.length);
    this.session.send(message, asDatagram);
  };

  private noteSent(header: InputHeader): void {
    const { stampMs } = header.ack;
    const isRepeated = stampMs !== NO_STAMP && Math.floor(this.stampedMs) === Math.floor(this.sentMs);
    if (stampMs !== NO_STAMP) {
      this.stampedMs = this.sentMs;
      this.inputs.uplink.noteStamp(stampMs);
    }
    if (header.count === 0) return;
    this.inputs.uplink.spend(this.out.byteLength);
    // The server tells messages apart by their stamps, so nothing can stand on the second of one millisecond.
    if (isRepeated) return this.startAfresh();
    this.previous = header;
    if (stampMs !== NO_STAMP && this.awaited.push(stampMs) > MAX_AWAITED_ECHOES) this.awaited.shift();
  }

  /** For the unsent ticks, and on datagrams for the others from `repeatFrom` on. */
  private headerOf(isOrdered: boolean, repeatFrom: number, hasStamp: boolean): InputHeader {
    const { inputs, received } = this;
    const { tick } = this.clocks.predictedTime;
    let first = Math.max(
      Math.min(inputs.firstUnsent, isOrdered ? Infinity : Math.max(repeatFrom, this.skippedTo + 1)),
      tick - MAX_INPUTS_A_PACKET + 1,
    );
    while (first <= tick && !inputs.has(first)) first++;
    const count = inputs.byController.size > 0 || this.views ? Math.max(0, tick - first + 1) : 0;
    const stampMs = hasStamp ? Math.floor(this.clocks.clock.nowMs) & 0xffff : NO_STAMP;
    return { ack: { tick: received.newest, mask: received.mask, stampMs }, first, count, isOrdered };
  }

  /** The last tick that the server will have run, if a packet that leaves now is quick. */
  private get tickAtArrival(): number {
    const { arrivalTime, jitter } = this.clocks.predictionClock;
    return Math.floor(arrivalTime - 2 * jitter);
  }

  /** Returns null if an idle message will not do. */
  private writeIdle(isOrdered: boolean, repeatFrom: number): InputHeader | null {
    const { previous, welcome } = this;
    const { nowMs } = this.clocks.clock;
    if (!previous || (!isOrdered && nowMs - this.echoedMs > ECHO_MS)) return null;
    const header = this.headerOf(isOrdered, repeatFrom + 1, nowMs - this.stampedMs >= STAMP_MS);
    if (header.first < this.inputs.changedAt || !fitsIdle(header, previous, welcome)) return null;
    writeIdleHeader(startMessage(this.out, IDLE), header, previous, welcome);
    this.views?.writeViews(this.out, header);
    return header;
  }

  private writeInputs(datagramBytes: number, repeatFrom: number): InputHeader {
    const isOrdered = datagramBytes === 0;
    const header = this.write(this.headerOf(isOrdered, repeatFrom, true));
    // Inputs that are too large to repeat in a datagram go once, on the reliable channel.
    const isTooLarge = this.out.byteLength > datagramBytes && header.first < this.inputs.firstUnsent;
    return isTooLarge ? this.write(this.headerOf(isOrdered, Infinity, true)) : header;
  }

  private write(header: InputHeader): InputHeader {
    const { first, count } = header;
    const { byController, rows } = this.inputs;
    const out = startMessage(this.out, INPUT);
    writeInputHeader(out, header);
    if (count === 0) return header;
    this.views?.writeViews(this.out, header);
    out.writeCount(byController.size);
    for (const [{ id, kind }, history] of byController) {
      writeControllerHeader(out, { id, typeIndex: kind.onServer.index });
      for (let tick = first; tick < first + count; tick++) {
        const previous = tick > first ? history.rowAt(tick - 1) : -1;
        writeInput(out, kind.onServer.type.input!.codec, rows, history.rowAt(tick), previous);
      }
    }
    return header;
  }
}
