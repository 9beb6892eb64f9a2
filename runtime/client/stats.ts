import type { Driver } from "./driver.js";
import type { ClientStats } from "./types.js";

/** Gathers `client.stats` from the parts that count them. */
export function readStats({ lasting: { session }, parts, source }: Driver): ClientStats {
  const { clocks, queue, prediction, reader } = parts;
  const { clock, predictionClock, playbackClock } = clocks;
  const tickMs = 1000 / parts.welcome.tickRate;
  const { lastMs } = playbackClock.rate;
  return {
    bytesSent: session.traffic.bytesSent,
    bytesReceived: source?.bytesRead ?? session.traffic.bytesReceived,
    lateInputs: predictionClock.lateInputs,
    droppedTaps: parts.taps?.droppedCount ?? 0,
    roundTripMs: predictionClock.roundTrip * tickMs,
    jitterMs: playbackClock.jitter * tickMs,
    loss: playbackClock.loss,
    reliableShare: session.datagramBytes > 0 ? playbackClock.diverted : 1,
    statesPerSecond: playbackClock.rate.perSecond(clock.nowMs),
    sinceStateMs: lastMs === null ? 0 : Math.max(0, clock.nowMs - lastMs),
    bufferDepth: queue.states.length,
    bufferMs: (reader.newest - (source ?? playbackClock).time) * tickMs,
    corrections: prediction.corrections,
    transport: session.datagramBytes > 0 ? "datagram" : "stream",
  };
}
