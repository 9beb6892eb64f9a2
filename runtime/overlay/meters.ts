/** What the overlay makes of a client's stats. */
import type { ClientStats } from "../index.js";
import type { GraphStyle } from "./graph.js";

/** The time from one sample to the next. */
interface Interval {
  readonly now: ClientStats;
  readonly before: ClientStats;
  readonly seconds: number;
  readonly isStalled: boolean;
}

/** One graph. */
interface Meter extends GraphStyle {
  /** Whether its stats keep their last values when no states arrive. */
  readonly needsStates?: true;
  read(interval: Interval): [values: number[], reading: string];
}

/** Fewer states than this go on the reliable channel of a healthy link too, such as those with a large RPC. */
const NOTABLE_SHARE = 0.1;
const MIN_STALL_MS = 500;

/** How long a wait for a state counts as a stall. */
export function stallMsOf(statesPerSecond: number): number {
  return Math.max(MIN_STALL_MS, 3000 / (statesPerSecond || 1));
}

export function describeTransport({ transport, reliableShare }: ClientStats): string {
  const isMixed = transport === "datagram" && reliableShare >= NOTABLE_SHARE;
  return isMixed ? `datagram, ${(reliableShare * 100).toFixed(0)}% reliable` : transport;
}

function describeLoss({ transport, reliableShare, loss }: ClientStats): string {
  if (transport === "stream") return "shows as delay";
  return `${reliableShare >= NOTABLE_SHARE ? "at least " : ""}${(loss * 100).toFixed(1)}%`;
}

export const METERS: readonly Meter[] = [
  {
    label: "States",
    colours: ["#e6edfb"],
    minScale: 10,
    read({ now: { statesPerSecond, sinceStateMs, isQuiet }, isStalled }) {
      if (isQuiet) return [[statesPerSecond], "quiet: nothing changes"];
      const rate = isStalled ? 0 : statesPerSecond;
      const age = isStalled ? `${(sinceStateMs / 1000).toFixed(1)} s` : `${sinceStateMs.toFixed(0)} ms`;
      return [[rate], `${rate.toFixed(0)}/s, last ${age} ago`];
    },
  },
  {
    label: "Round trip",
    colours: ["#5ad7ff"],
    minScale: 50,
    needsStates: true,
    read: ({ now: { roundTripMs, jitterMs } }) => [
      [roundTripMs],
      `${roundTripMs.toFixed(0)} ± ${jitterMs.toFixed(0)} ms`,
    ],
  },
  {
    label: "Lost or overtaken",
    colours: ["#ff6b8b"],
    minScale: 0.1,
    needsStates: true,
    read: ({ now }) => [[now.loss], describeLoss(now)],
  },
  {
    label: "Bytes",
    colours: ["#6bf0a8", "#ffd166"],
    minScale: 500,
    read({ now, before, seconds }) {
      const down = (now.bytesReceived - before.bytesReceived) / seconds;
      const up = (now.bytesSent - before.bytesSent) / seconds;
      return [[down, up], `↓ ${(down / 1000).toFixed(2)} ↑ ${(up / 1000).toFixed(2)} kB/s`];
    },
  },
  {
    label: "Buffer depth",
    colours: ["#b79bff"],
    minScale: 4,
    needsStates: true,
    read: ({ now: { bufferDepth, bufferMs } }) => [[bufferDepth], `${bufferDepth} (${bufferMs.toFixed(0)} ms)`],
  },
];
