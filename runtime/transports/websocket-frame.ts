/** The binary WebSocket frames (RFC 6455, section 5.2) that a server writes and reads in one piece. */

/** To copy a larger message would cost more than to write its header apart. */
export const MAX_FRAMED_BYTES = 16 * 1024;

const FINAL_BINARY = 0x82;
/** As a length, it says that 16 bits of length follow. */
const LONG = 126;
/** As a length, it says that 64 bits of length follow. */
const VERY_LONG = 127;
const MASKED = 0x80;
/** Two bytes, and the four of the mask. */
const SMALL_HEADER_BYTES = 6;

let lastMessage: Uint8Array | undefined;
let lastFrame: Buffer;

/** The bytes that a length takes besides the second of the header. */
function extraLengthBytes(length: number): number {
  return length < LONG ? 0 : length <= 0xffff ? 2 : 8;
}

/** The header of a server's frame with so long a message, and `room` unwritten bytes after it. */
export function headerOf(length: number, room: number = 0): Buffer {
  const extra = extraLengthBytes(length);
  const header = Buffer.allocUnsafe(2 + extra + room);
  header[0] = FINAL_BINARY;
  header[1] = extra === 0 ? length : extra === 2 ? LONG : VERY_LONG;
  if (extra === 2) header.writeUInt16BE(length, 2);
  else if (extra === 8) header.writeBigUInt64BE(BigInt(length), 2);
  return header;
}

/** Players who are sent the same message in a row share its frame. Nobody writes to a message once it is sent. */
export function frameOf(message: Uint8Array): Buffer {
  if (message === lastMessage) return lastFrame;
  const frame = headerOf(message.length, message.length);
  frame.set(message, frame.length - message.length);
  lastMessage = message;
  return (lastFrame = frame);
}

/** The size of a client's frame with so long a message. No lawful frame is shorter. */
export function maskedFrameBytes(length: number): number {
  return SMALL_HEADER_BYTES + extraLengthBytes(length) + length;
}

/** The message of a packet that is exactly one small frame from a client. Null for any other packet. */
export function readSmallFrame(packet: Uint8Array): Uint8Array | null {
  const length = packet.length - SMALL_HEADER_BYTES;
  if (length < 0 || length >= LONG || packet[0] !== FINAL_BINARY || packet[1] !== MASKED + length) return null;
  const message = new Uint8Array(length);
  for (let i = 0; i < length; i++) message[i] = packet[SMALL_HEADER_BYTES + i]! ^ packet[2 + (i & 3)]!;
  return message;
}
