/** The client's half of the Colyseus transport. It imports only the SDK's types, so the game brings the SDK. */
import type { Room } from "@colyseus/sdk";
import { type Connector, type LinkReceiver, abortable } from "../wire/link.js";
import { ChannelLink } from "./channel-link.js";
import { PART, PART_BYTES, WHOLE } from "./colyseus-frames.js";
import { isSignal } from "./signals.js";

/** The matchmaker's codes for a room that has ended and for a seat that has been given up. */
const SEAT_IS_GONE: readonly unknown[] = [522, 524];

/**
 * Makes the target for `client.connect` that plays in a Colyseus room. `join` takes a seat, as in
 * `() => sdk.joinOrCreate("arena")`. After a dropped connection the client returns to that seat through `sdk`.
 * Each client needs a connector of its own.
 */
export function colyseusConnector(
  sdk: { reconnect(reconnectionToken: string): Promise<Room> },
  join: () => Promise<Room>,
): Connector {
  let previous: Room | undefined;

  async function takeSeat(signal?: AbortSignal): Promise<Room> {
    try {
      if (previous) return await sdk.reconnect(previous.reconnectionToken);
    } catch (error) {
      // A new seat serves a client that is starting afresh, and gets one that is resuming a prompt refusal.
      if (!SEAT_IS_GONE.includes((error as { code?: unknown }).code)) throw error;
    }
    signal?.throwIfAborted();
    return join();
  }

  return abortable(async (signal) => new RoomLink((previous = await takeSeat(signal))));
}

class RoomLink extends ChannelLink {
  constructor(private readonly room: Room) {
    super();
    // The netgen client reconnects by itself, and must know of each new connection to resume on it.
    room.reconnection.enabled = false;
  }

  get bufferedBytes(): number {
    const transport = this.room.connection.transport as { ws?: { bufferedAmount: number } };
    return transport.ws?.bufferedAmount ?? 0;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
    this.room.onMessage(WHOLE, (bytes: Uint8Array) => {
      if (this.receiver && isSignal(bytes)) this.obey(bytes);
      else this.receiver?.receive(bytes);
    });
    this.room.onLeave((closeCode, reason) => {
      this.hangUp();
      const message = reason || `The room's connection closed with code ${closeCode}.`;
      // A relay may close with any code. A room that ends the game says so in a message first.
      this.receiver?.closed({ code: "lost", message });
    });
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
    this.hangUp();
    // Never a consented leave, which would give up the seat. The room frees it when the player leaves the game.
    void this.room.leave(false);
  }
}
