/** Each list has a mean for each round, in ms a tick. */
export interface BridgeFigures {
  readonly name: string;
  readonly serverMs: number[];
  /** From the packets to a queued state, and from there to updated objects. */
  readonly decodeMs: number[];
  readonly updateMs: number[];
  /** In the last round. */
  bytesPerTick: number;
}
