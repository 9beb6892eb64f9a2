/** A server's binary WebSocket frame (RFC 6455, section 5.2), in one piece. */

/** To copy a larger message would cost more than to write its header apart. */
export const MAX_FRAMED_BYTES = 16 * 1024;

const FINAL_BINARY = 0x82;
/** As a length, it says that 16 bits of length follow. */
const LONG = 126;

let lastMessage: Uint8Array | undefined;
let lastFrame: Buffer;

/** Players who are sent the same message in a row share its frame. Nobody writes to a message once it is sent. */
export function frameOf(message: Uint8Array): Buffer {
  if (message === lastMessage) return lastFrame;
  const { length } = message;
  const headerBytes = length < LONG ? 2 : 4;
  const frame = Buffer.allocUnsafe(headerBytes + length);
  frame[0] = FINAL_BINARY;
  frame[1] = Math.min(length, LONG);
  if (length >= LONG) frame.writeUInt16BE(length, 2);
  frame.set(message, headerBytes);
  lastMessage = message;
  return (lastFrame = frame);
}
