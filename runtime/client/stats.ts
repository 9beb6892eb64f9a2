import type { Driver } from "./driver.js";
import type { ClientStats } from "./types.js";

/** Gathers `client.stats` from the parts that count them. */
export function readStats({ lasting: { session }, parts, source }: Driver): ClientStats {
  const { clocks, queue, prediction, reader, quiet, welcome } = parts;
  const { clock, predictionClock, playbackClock } = clocks;
  const tickMs = 1000 / welcome.tickRate;
  const roundTripMs = predictionClock.roundTrip * tickMs;
  const isQuiet = quiet.isOn;
  // When the client ends a silence, the first state needs a round trip.
  const waitsSinceMs = Math.max(playbackClock.rate.lastMs ?? Infinity, quiet.contentMs + roundTripMs);
  const waitedMs = isQuiet ? 0 : Math.max(0, clock.nowMs - waitsSinceMs);
  const isExcused = isQuiet || (quiet.isAnnounced && waitedMs === 0);
  return {
    bytesSent: session.traffic.bytesSent,
    bytesReceived: source?.bytesRead ?? session.traffic.bytesReceived,
    lateInputs: predictionClock.lateInputs,
    droppedTaps: parts.taps?.droppedCount ?? 0,
    roundTripMs,
    jitterMs: playbackClock.jitter * tickMs,
    loss: playbackClock.loss,
    reliableShare: session.datagramBytes > 0 ? playbackClock.diverted : 1,
    statesPerSecond: isExcused ? welcome.tickRate / welcome.sendEvery : playbackClock.rate.perSecond(clock.nowMs),
    isQuiet,
    sinceStateMs: waitedMs,
    bufferDepth: queue.states.length,
    bufferMs: (isExcused ? playbackClock.delay : Math.max(0, reader.newest - (source ?? playbackClock).time)) * tickMs,
    corrections: prediction.corrections,
    transport: session.datagramBytes > 0 ? "datagram" : "stream",
  };
}
