/**
 * A WebSocket that passes for a datagram link, so that the page can lose states and inputs as UDP would. A byte before
 * each message says which channel it is on. A real game needs none of this: it calls `listen` and `connect(url)`.
 */
import type { Link, LinkReceiver } from "netgen";
import { type Conditions, Lane } from "./lane.js";

const RELIABLE = 0;
const DATAGRAM = 1;
const OPEN = 1;
const PERFECT: Conditions = { latencyMs: 0, jitterMs: 0, loss: 0 };

/** What the WebSockets of browsers and of the ws package have in common. */
interface Socket {
  binaryType: string;
  readonly readyState: number;
  readonly bufferedAmount: number;
  send(bytes: Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
}

/** Either end of an open socket. The page's end simulates the network for both directions. */
export class SocketLink implements Link {
  readonly datagramBytes: number = 1200;
  private outgoing: Lane;
  private readonly incoming: Lane;

  constructor(
    private readonly socket: Socket,
    conditions: Readonly<Conditions> = PERFECT,
  ) {
    socket.binaryType = "arraybuffer";
    this.outgoing = new Lane(conditions);
    this.incoming = new Lane(conditions);
  }

  get bufferedBytes(): number {
    return this.socket.bufferedAmount;
  }

  listen(receiver: LinkReceiver): void {
    this.socket.addEventListener("message", ({ data }) => {
      if (!(data instanceof ArrayBuffer)) return this.socket.close();
      const frame = new Uint8Array(data);
      const deliver = (): void => receiver.receive(frame.subarray(1));
      if (frame[0] === DATAGRAM) this.incoming.carryDatagram(deliver);
      else this.incoming.carryReliably(deliver);
    });
    this.socket.addEventListener("close", ({ code }) => {
      // No code means goodbye: a browser gives the same one for a page that it freezes as for one that it closes.
      const message = `The socket closed with code ${code}.`;
      this.incoming.carryReliably(() => receiver.closed({ code: "lost", message }));
    });
  }

  send(bytes: Uint8Array): void {
    this.outgoing.carryReliably(() => this.write(RELIABLE, bytes));
  }

  sendDatagram(bytes: Uint8Array): void {
    this.outgoing.carryDatagram(() => this.write(DATAGRAM, bytes));
  }

  close(): void {
    this.outgoing.carryReliably(() => this.socket.close());
  }

  /** For a page that is being unloaded. Its timers will never fire, and it has yet to say goodbye. */
  stopDelaying(): void {
    this.outgoing = new Lane(PERFECT);
  }

  private write(channel: number, bytes: Uint8Array): void {
    if (this.socket.readyState !== OPEN) return;
    const frame = new Uint8Array(1 + bytes.length);
    frame[0] = channel;
    frame.set(bytes, 1);
    this.socket.send(frame);
  }
}
