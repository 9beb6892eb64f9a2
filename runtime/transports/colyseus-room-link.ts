import type { Room } from "@colyseus/sdk";
import type { LinkReceiver } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import { ChannelLink } from "./channel-link.js";
import { type AboutRoom, PART, PART_BYTES, WHOLE } from "./colyseus-frames.js";
import { ABOUT, MOVE, isSignal, signalText } from "./signals.js";

/** The client's end of one connection to a Colyseus room. */
export class RoomLink extends ChannelLink {
  /** Colyseus's reconnection token. */
  readonly seat: string;
  /** Undefined if the connection ends first. */
  readonly about: Promise<AboutRoom | undefined>;
  /** What has happened before `listen`. */
  private early: ((receiver: LinkReceiver) => void)[] | null = [];

  constructor(private readonly room: Room) {
    super();
    // The netgen client reconnects by itself, and must know of each new connection to resume on it.
    room.reconnection.enabled = false;
    this.seat = room.reconnectionToken;
    this.about = new Promise((resolve) => {
      room.onMessage(WHOLE, (bytes: Uint8Array) => {
        if (bytes[0] === ABOUT) resolve(JSON.parse(signalText(bytes)) as AboutRoom);
        else if (this.receiver && isSignal(bytes) && bytes[0] !== MOVE) this.obey(bytes);
        else this.report((receiver) => receiver.receive(bytes));
      });
      room.onLeave((closeCode, reason) => {
        resolve(undefined);
        this.hangUp();
        // A relay may close with any code. A room that ends the game says so in a message first.
        const message = reason || `The room's connection closed with code ${closeCode}.`;
        const lost: DisconnectReason = { code: "lost", message };
        this.report((receiver) => receiver.closed(lost));
      });
    });
  }

  get bufferedBytes(): number {
    const transport = this.room.connection.transport as { ws?: { bufferedAmount: number } };
    return transport.ws?.bufferedAmount ?? 0;
  }

  /** A room says nothing before its client has, so this is needed to learn of it before the hello. */
  ask(): Promise<AboutRoom | undefined> {
    this.send(Uint8Array.of(ABOUT));
    return this.about;
  }

  listen(receiver: LinkReceiver): void {
    const { early } = this;
    this.receiver = receiver;
    this.early = null;
    for (const event of early ?? []) event(receiver);
  }

  send(bytes: Uint8Array): void {
    if (!this.room.connection.isOpen) return;
    let start = 0;
    for (; bytes.length - start > PART_BYTES; start += PART_BYTES) {
      this.room.sendBytes(PART, bytes.subarray(start, start + PART_BYTES));
    }
    this.room.sendBytes(WHOLE, bytes.subarray(start));
  }

  close(): void {
    this.receiver = undefined;
    this.early = null;
    this.hangUp();
    // Never a consented leave, which would give up the seat. The room frees it when the player leaves the game.
    void this.room.leave(false);
  }

  private report(event: (receiver: LinkReceiver) => void): void {
    if (this.receiver) event(this.receiver);
    else this.early?.push(event);
  }
}
