import { type RecordableHistogram, createHistogram } from "node:perf_hooks";

/** How a time was spread, in milliseconds. All three are 0 if it was never measured. */
export interface Percentiles {
  readonly median: number;
  readonly p99: number;
  readonly max: number;
}

/** What the bots saw: since the last report for `onProgress`, and in the whole run for the summary. */
export interface BotReport {
  /** The time that the report covers. */
  readonly seconds: number;
  /** Bots that were connected at the end of that time. */
  readonly connected: number;
  /** Bots that got into the game. */
  readonly joined: number;
  /** Bots that could not get in. */
  readonly failed: number;
  /** Bots that got in, and whose game then ended although they did not leave. */
  readonly disconnected: number;
  /** Times that a bot lost its link and began to reconnect. */
  readonly drops: number;
  /** From `connect` until the world had arrived. */
  readonly joinMs: Percentiles;
  /** Read from each connected bot once a second. */
  readonly roundTripMs: Percentiles;
  /** How late the bots' frames were. If this is high, the bots are too slow, and the other times are too high. */
  readonly frameDelayMs: Percentiles;
  /** The sum over all bots, as are the next three. */
  readonly bytesSent: number;
  readonly bytesReceived: number;
  readonly lateInputs: number;
  readonly corrections: number;
  /** The messages of failures, disconnections and errors in game code, each with its count. */
  readonly problems: Readonly<Record<string, number>>;
}

/** The counters that a report takes from `client.stats`. */
export const CLIENT_COUNTERS = ["bytesSent", "bytesReceived", "lateInputs", "corrections"] as const;

type Count = "joined" | "failed" | "disconnected" | "drops" | (typeof CLIENT_COUNTERS)[number];
type Time = "joinMs" | "roundTripMs" | "frameDelayMs";

/** A message may hold an id, so there is no end to the different ones. */
const MAX_PROBLEMS = 20;
const OTHER_PROBLEMS = "Other problems";

/** Adds up what happens from its construction on, in the same memory however long that is. */
export class Tally {
  private readonly startMs: number = performance.now();
  private readonly counts: Record<Count, number> =
    // prettier-ignore
    { joined: 0, failed: 0, disconnected: 0, drops: 0, bytesSent: 0, bytesReceived: 0, lateInputs: 0, corrections: 0 };
  /** In whole microseconds from 1, which is what a histogram takes. */
  private readonly times: Record<Time, RecordableHistogram> = {
    joinMs: createHistogram(),
    roundTripMs: createHistogram(),
    frameDelayMs: createHistogram(),
  };
  private readonly problems: Map<string, number> = new Map();

  count(name: Count, amount: number = 1): void {
    this.counts[name] += amount;
  }

  time(name: Time, ms: number): void {
    this.times[name].record(Math.max(1, Math.round(ms * 1000)));
  }

  problem(message: string): void {
    const { problems } = this;
    const key = problems.has(message) || problems.size < MAX_PROBLEMS ? message : OTHER_PROBLEMS;
    problems.set(key, (problems.get(key) ?? 0) + 1);
  }

  report(connected: number): BotReport {
    const { times } = this;
    return {
      seconds: Math.round(performance.now() - this.startMs) / 1000,
      connected,
      ...this.counts,
      joinMs: percentilesOf(times.joinMs),
      roundTripMs: percentilesOf(times.roundTripMs),
      frameDelayMs: percentilesOf(times.frameDelayMs),
      problems: Object.fromEntries(this.problems),
    };
  }
}

function percentilesOf(histogram: RecordableHistogram): Percentiles {
  const at = (percent: number): number => Math.round(histogram.percentile(percent) / 100) / 10;
  return { median: at(50), p99: at(99), max: at(100) };
}

/** One line, and one more for each problem. */
export function describeProgress(report: BotReport, count: number): string {
  const { connected, roundTripMs, frameDelayMs } = report;
  const kilobytesEach = report.bytesReceived / 1000 / (report.seconds || 1) / (connected || 1);
  return [
    `${connected} of ${count} bots connected. Round trip ${roundTripMs.median} ms (p99 ${roundTripMs.p99}), ` +
      `${kilobytesEach.toFixed(1)} kB/s to each, ${report.lateInputs} late inputs, frame delay p99 ${frameDelayMs.p99} ms.`,
    ...Object.entries(report.problems).map(([message, times]) => `  ${times} x ${message}`),
  ].join("\n");
}
