/** The bounds of values whose schema declares none. */

/** Stands for a `maxLength` or a `maxItems` that the game left out. It is the highest count that the wire can carry. */
export const NO_LIMIT = 0xfffffffe;

/** What a client may send where the game has declared no limit. */
const CLIENT_LIMIT = 4096;

export function limitOf(declared: number, isFromClient: boolean | undefined): number {
  return isFromClient && declared === NO_LIMIT ? CLIENT_LIMIT : declared;
}

/**
 * What a reader is charged for each value that it makes, and on top of that for each object, container or string. The
 * unit is a byte of a message, so that the limits on a player's bytes bound this work too.
 */
export const VALUE_COST = 1;
export const OBJECT_COST = 8;
