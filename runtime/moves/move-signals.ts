/**
 * move signal: `MOVE`, step, the move's number, payload
 *
 * A move needs no message between servers. The client has a link to each, and tells the one what the other has said.
 */
import { MOVE } from "../transports/signals.js";

/** From the player's world: go to the destination that follows, as JSON. */
export const GO = 0;
/** From the player's world: it has given the move up. */
export const STAY = 1;
/** From the destination: it has admitted the client, and waits for a character that another world has. */
export const WAITING = 2;
/** From the client: the destination has admitted it, and waits for its character. */
export const ADMITTED = 3;
/** From the client: the destination has failed. A close message with the reason follows. */
export const FAILED = 4;
/** From the client: it has the destination's world, so its own can let the player go. */
export const ARRIVED = 5;
/** From the player's world, and passed on by the client: the character comes once the player's handlers have returned. */
export const DELAYED = 6;

/** The longest that a character is `DELAYED`. */
export const LONGEST_DELAY_MS = 60_000;

export interface MoveSignal {
  readonly step: number;
  /** From 0 to 255. It tells an answer to this move from a late answer to the one before. */
  readonly serial: number;
  readonly payload: Uint8Array;
}

export function writeMoveSignal(step: number, serial: number, payload: Iterable<number> = []): Uint8Array {
  return Uint8Array.from([MOVE, step, serial, ...payload]);
}

/** Null for any other message. */
export function readMoveSignal(bytes: Uint8Array): MoveSignal | null {
  return bytes[0] === MOVE ? { step: bytes[1]!, serial: bytes[2]!, payload: bytes.subarray(3) } : null;
}
