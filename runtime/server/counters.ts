/** The numbers behind `server.stats`. Each is counted by one part. */
export class Counters {
  bytesSent: number = 0;
  bytesReceived: number = 0;
  lateInputs: number = 0;
  baselines: number = 0;
  skippedStates: number = 0;
  skippedTicks: number = 0;
  refusedRequests: number = 0;
}
