import type { WebSocket } from "ws";
import type { Fault, Link, LinkReceiver } from "../wire/link.js";
import { writeClose } from "../wire/messages.js";

const NORMAL_CLOSURE = 1000;
const GOING_AWAY = 1001;

/** Whether a WebSocket's close code means that the page was closed or left, so that its client cannot come back. */
export function isFarewell(code: number | undefined): boolean {
  return code === NORMAL_CLOSURE || code === GOING_AWAY;
}

/** The server's end of a WebSocket. */
export class AcceptedSocket implements Link {
  readonly datagramBytes = 0;
  /** Unset once the link has ended, so that the end is reported once and nothing follows it. */
  private receiver: LinkReceiver | undefined;

  constructor(
    private readonly socket: WebSocket,
    private readonly maxUnsentBytes: number,
  ) {
    socket.on("message", (data: Buffer, isBinary) => {
      // A plain view, because Buffer's `slice` does not copy and a second array type would slow the readers.
      if (isBinary) this.receiver?.receive(new Uint8Array(data.buffer, data.byteOffset, data.length));
      else this.expel("The client sent a text frame.");
    });
    // ws reports only frames that it refuses here, and has begun to close the socket. Network faults come as 1006.
    socket.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH") this.end("Over limits.maxMessageBytes.", true, "limit");
      else this.end(`${error.message}.`, true, "protocol");
    });
    socket.on("close", (code) => this.end(`The WebSocket closed with code ${code}.`, isFarewell(code)));
  }

  get bufferedBytes(): number {
    return this.socket.bufferedAmount;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    if (this.bufferedBytes <= this.maxUnsentBytes) return this.socket.send(bytes);
    this.socket.terminate();
    // Deferred, since the server is in the middle of sending to this player.
    queueMicrotask(() => this.end("The client stopped reading (maxUnsentBytes).", false));
  }

  close(): void {
    this.receiver = undefined;
    this.socket.close(NORMAL_CLOSURE);
  }

  private expel(message: string): void {
    this.send(writeClose({ code: "protocol", message }));
    this.end(message, true, "protocol");
    this.close();
  }

  private end(message: string, deliberate: boolean, fault?: Fault): void {
    const { receiver } = this;
    this.receiver = undefined;
    receiver?.closed(message, deliberate, fault);
  }
}
