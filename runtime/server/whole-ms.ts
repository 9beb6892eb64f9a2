/**
 * What the server keeps of time for each player is in whole milliseconds. An engine stores a small integer in its
 * field, but a fraction or an infinity in an object of its own, and fetching those costs more than all else in an ack.
 */
export function wholeMs(ms: number): number {
  return Math.round(ms);
}

/** The time of what has never happened. */
export const LONG_AGO_MS: number = -1_000_000_000;
