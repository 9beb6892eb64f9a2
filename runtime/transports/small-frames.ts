import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { maskedFrameBytes, readSmallFrame } from "./websocket-frame.js";

/**
 * Nearly every packet from a player is one small frame with an input. Its way through Node's stream and the parser of ws
 * is a tenth of a whole server's CPU, so it is taken as it comes off the wire. All else still goes that way.
 */
export function takeSmallFrames(
  socket: WebSocket,
  stream: Duplex,
  maxBytes: number,
  receive: (message: Uint8Array) => void,
): void {
  const push = stream.push.bind(stream);
  /** What ws has been given and has not reported. Only at 0 is the next packet sure to start a message. */
  let unreported = 0;
  const noteFrame = (payload: Buffer): void => void (unreported -= maskedFrameBytes(payload.length));
  stream.prependListener("data", (packet: Buffer) => (unreported += packet.length));
  for (const event of ["message", "ping", "pong"]) socket.prependListener(event, noteFrame);
  stream.push = (packet: Buffer | null): boolean => {
    const isNext = unreported === 0 && stream.readableLength === 0;
    const message = packet && isNext ? readSmallFrame(packet) : null;
    if (!message || message.length > maxBytes) return push(packet);
    receive(message);
    return true;
  };
}
