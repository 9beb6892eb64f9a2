import type { WorldStats } from "../world/world.js";

/** A server's counters. */
export interface ServerStats extends WorldStats {
  /** Baselines sent, for joins and resyncs. */
  readonly baselines: number;
  /** States not sent because a link was backed up. */
  readonly skippedStates: number;
  /** Ticks of time given up because the server was too far behind. */
  readonly skippedTicks: number;
  /** Requests for an entity that was gone, out of view or another player's. */
  readonly refusedRequests: number;
}

/** The numbers behind `server.stats`. Each is counted by one part. */
export class Counters implements ServerStats {
  bytesSent: number = 0;
  bytesReceived: number = 0;
  lateInputs: number = 0;
  baselines: number = 0;
  skippedStates: number = 0;
  skippedTicks: number = 0;
  refusedRequests: number = 0;
}
