/**
 * The messages with which the two ends of a WebSocket set up and watch a WebRTC data channel. Each starts with one of
 * these bytes, whose low four bits are 15, a type that the game's messages never have.
 */

/** Server to client, on the WebSocket: the SDP offer follows. It replaces any earlier one. */
export const OFFER = 0x0f;
/** Client to server, on the WebSocket: the SDP answer follows, or nothing to decline. */
export const ANSWER = 0x1f;
/** Server to client, on the channel, and echoed as it is: a sequence number and any padding follow. */
export const PROBE = 0x2f;
/** Server to client, on the WebSocket: the channel carries packets both ways, so use it. */
export const UP = 0x3f;
/** Server to client, on the WebSocket: the channel is silent, so stop using it. */
export const DOWN = 0x4f;
/** Server to client, on the WebSocket: the channel is gone for good. */
export const HANG_UP = 0x5f;
/** Either way, on the WebSocket: a step of a move between worlds, which has nothing to do with the channel. */
export const MOVE = 0x6f;
/** A Colyseus room's first message: its `AboutRoom` follows, as JSON. */
export const ABOUT = 0x7f;

/** With the SCTP, DTLS, UDP and IPv6 headers, this fits the 1,280 bytes that every path carries unsplit. */
export const DATAGRAM_BYTES = 1100;

/** Whether a message belongs to the transport and not to the game. */
export function isSignal(bytes: Uint8Array): boolean {
  return (bytes[0]! & 15) === 15;
}

/** Builds a signal. Every kind is below 128, so UTF-8 keeps it in one byte. */
export function writeSignal(kind: number, text = ""): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(String.fromCharCode(kind) + text);
}

/** The text that follows a signal's first byte. */
export function signalText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(1));
}
