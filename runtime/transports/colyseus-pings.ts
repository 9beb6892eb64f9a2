/** Colyseus's ws transport cuts a socket after two unanswered pings, and a ping cannot overtake a large message. */
import type { WebSocket } from "ws";

/** That transport's socket. It adds one to `pingCount` for each ping, and a pong sets it to 0. Others have no count. */
type PingedSocket = WebSocket & { pingCount?: number };

/** A pong repeats what its ping holds, and Colyseus's pings are empty. */
const MARK = Buffer.from("netgen");

/** Keeps the pings that wait behind a large message from counting as missed. The server's own timeouts still apply. */
export class PingExcuse {
  private readonly socket: PingedSocket;
  /** Whether a marked ping is on its way. Its pong shows that all before it has arrived. */
  private isWaiting: boolean = false;
  /** Whether a large message has followed that ping. */
  private owesPing: boolean = false;

  constructor(ref: unknown) {
    this.socket = ref as PingedSocket;
    if (this.socket.pingCount !== undefined) this.socket.on("pong", (data) => this.notePong(data));
  }

  noteLargeMessage(): void {
    const { socket } = this;
    if (socket.pingCount === undefined) return;
    this.owesPing = this.isWaiting;
    if (!this.isWaiting) socket.ping(MARK);
    this.isWaiting = true;
    socket.pingCount = -Infinity;
  }

  /** Leaves the socket to Colyseus again. */
  withdraw(): void {
    if (this.isWaiting) this.socket.pingCount = 0;
    this.isWaiting = this.owesPing = false;
  }

  /** Colyseus's listener is the older one, so it has just set the count to 0. */
  private notePong(data: Buffer): void {
    if (data.equals(MARK)) this.isWaiting = false;
    if (this.isWaiting) this.socket.pingCount = -Infinity;
    else if (this.owesPing) this.noteLargeMessage();
  }
}
