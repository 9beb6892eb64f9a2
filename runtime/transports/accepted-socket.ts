import type { WebSocket } from "ws";
import { type Link, type LinkReceiver, TAKES_VIEWS } from "../wire/link.js";
import { type DisconnectReason, writeClose } from "../wire/messages/close.js";
import type { FrameStream } from "./small-frames.js";

const NORMAL_CLOSURE = 1000;
const TOO_BIG = { code: "limit", message: "Over limits.maxMessageBytes." } as const;

/** The server's end of a WebSocket. */
export class AcceptedSocket implements Link {
  readonly [TAKES_VIEWS]: boolean = true;
  readonly datagramBytes = 0;
  /** Unset once the link has ended, so that the end is reported once and nothing follows it. */
  private receiver: LinkReceiver | undefined;

  constructor(
    private readonly socket: WebSocket,
    /** The stream under the WebSocket, if that is not the socket itself. */
    private readonly stream: FrameStream | null,
    maxMessageBytes: number,
    private readonly maxUnsentBytes: number,
  ) {
    stream?.takeSmallFrames(socket, maxMessageBytes, (message) => this.receiver?.receive(message));
    socket.on("message", (data: Buffer, isBinary) => {
      // A plain view, because Buffer's `slice` does not copy and a second array type would slow the readers.
      if (isBinary) this.receiver?.receive(new Uint8Array(data.buffer, data.byteOffset, data.length));
      else this.expel("The client sent a text frame.");
    });
    // ws reports only frames that it refuses here, and has begun to close the socket. Network faults come as 1006.
    socket.on("error", (error: NodeJS.ErrnoException) => {
      const tooBig = error.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH";
      this.end(tooBig ? TOO_BIG : { code: "protocol", message: `${error.message}.` });
    });
    // A relay may close with any code. A client that really leaves sends a close message first.
    socket.on("close", (code) => this.end({ code: "lost", message: `The WebSocket closed with code ${code}.` }));
  }

  get bufferedBytes(): number {
    return this.stream?.unsentBytes ?? this.socket.bufferedAmount;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    if (this.bufferedBytes <= this.maxUnsentBytes) return this.write(bytes);
    this.socket.terminate();
    // Deferred, since the server is in the middle of sending to this player.
    queueMicrotask(() => this.end({ code: "lost", message: "The client stopped reading (maxUnsentBytes)." }));
  }

  close(): void {
    this.receiver = undefined;
    this.socket.close(NORMAL_CLOSURE);
  }

  private write(bytes: Uint8Array): void {
    if (this.stream) this.stream.sendMessage(bytes);
    else this.socket.send(bytes);
  }

  private expel(message: string): void {
    const reason = { code: "protocol", message } as const;
    this.send(writeClose(reason));
    this.end(reason);
    this.close();
  }

  private end(reason: DisconnectReason): void {
    const { receiver } = this;
    this.receiver = undefined;
    receiver?.closed(reason);
  }
}
