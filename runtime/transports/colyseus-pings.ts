/** Colyseus's ws transport cuts a socket after two unanswered pings, and a ping cannot overtake a large message. */
import type { WebSocket } from "ws";

/** That transport's socket. Others have no `pingCount`. */
type PingedSocket = WebSocket & { pingCount?: number };

/** Keeps the pings that wait behind a large message from counting as missed. The server's own timeouts still apply. */
export class PingExcuse {
  private pings: number = 0;
  private pongs: number = 0;
  /** The number of the first ping that follows the last large message. Its pong shows that the message has arrived. */
  private awaitedPong: number = 0;

  constructor(ref: unknown) {
    const socket = ref as PingedSocket;
    if (socket.pingCount === undefined) return;
    const ping = socket.ping.bind(socket);
    this.pings = socket.pingCount;
    socket.on("pong", () => this.pongs++);
    socket.ping = (...args) => {
      this.pings++;
      if (this.pongs < this.awaitedPong) socket.pingCount = 0;
      ping(...args);
    };
  }

  noteLargeMessage(): void {
    this.awaitedPong = this.pings + 1;
  }

  /** Leaves the socket to Colyseus again. */
  withdraw(): void {
    this.awaitedPong = 0;
  }
}
