import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { MAX_FRAMED_BYTES, frameOf, headerOf, maskedFrameBytes, readSmallFrame } from "./websocket-frame.js";

/**
 * The stream that ws gets in place of a player's socket. Nearly every packet from a player is one small frame with an
 * input, and the parser of ws is a large part of what that costs. So such packets are read here, and all others are
 * passed on. Messages to the player go straight to the socket too, which leaves ws only its pongs and its close.
 */
export class FrameStream extends Duplex {
  /** What ws has been given and has not reported. Only at 0 is the next packet sure to start a message. */
  private unreported: number = 0;
  private maxBytes: number = -1;
  private receive: (message: Uint8Array) => void = () => {};

  constructor(private readonly socket: Socket) {
    super();
    // ws does this for a socket that it is given.
    socket.setTimeout(0);
    socket.setNoDelay();
    socket.on("data", (packet: Buffer) => this.route(packet));
    socket.on("end", () => this.push(null));
    socket.on("close", () => this.destroy());
  }

  get unsentBytes(): number {
    return this.socket.writableLength;
  }

  /** Call it as soon as ws has made `webSocket` of this stream. */
  takeSmallFrames(webSocket: WebSocket, maxBytes: number, receive: (message: Uint8Array) => void): void {
    const noteFrame = (payload: Buffer): void => void (this.unreported -= maskedFrameBytes(payload.length));
    this.prependListener("data", (packet: Buffer) => (this.unreported += packet.length));
    for (const event of ["message", "ping", "pong"]) webSocket.prependListener(event, noteFrame);
    this.maxBytes = maxBytes;
    this.receive = receive;
  }

  /** ws would write each header apart from its payload, which costs more. */
  sendMessage(message: Uint8Array): void {
    const { socket } = this;
    if (message.length <= MAX_FRAMED_BYTES) return void socket.write(frameOf(message));
    socket.cork();
    socket.write(headerOf(message.length));
    socket.write(message);
    socket.uncork();
  }

  override _read(): void {
    this.socket.resume();
  }

  /** In one piece, so that no message comes between the header and the payload of a frame. */
  override _writev(parts: { chunk: Buffer }[], done: (error?: Error | null) => void): void {
    this.socket.write(Buffer.concat(parts.map(({ chunk }) => chunk)), done);
  }

  override _final(done: () => void): void {
    this.socket.end(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }

  private route(packet: Buffer): void {
    const isNext = this.unreported === 0 && this.readableLength === 0;
    const message = isNext ? readSmallFrame(packet) : null;
    if (message && message.length <= this.maxBytes) this.receive(message);
    else if (!this.push(packet)) this.socket.pause();
  }
}
