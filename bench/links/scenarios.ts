import type { LinkKind } from "../workloads/definitions.js";

export const LOOPBACK = "127.0.0.1";
/** One way, on every link. */
export const DELAY_MS = 50;

export interface LinkScenario {
  readonly name: string;
  readonly units: number;
  readonly link: LinkKind;
  /** The share of packets that the relays lose, each way. */
  readonly loss: number;
  /** What the TCP relay passes on to the client, or null for no limit. */
  readonly bytesPerSecond: number | null;
  /** With this, a tunnel stands in for the relays, and TCP has this congestion control. */
  readonly tunnel?: "cubic" | "bbr";
}

const CLEAN = { units: 1000, link: "datagram", loss: 0, bytesPerSecond: null } as const;

export const LINK_SCENARIOS: readonly LinkScenario[] = [
  { ...CLEAN, name: "WebRTC, no loss" },
  { ...CLEAN, name: "WebRTC, 1% loss", loss: 0.01 },
  { ...CLEAN, name: "WebRTC, 5% loss", loss: 0.05 },
  { ...CLEAN, name: "WebRTC, 5% loss, few units", units: 50, loss: 0.05 },
  { ...CLEAN, name: "WebSocket, 32 kB/s", units: 2000, link: "stream", bytesPerSecond: 32_000 },
];

export const TUNNEL_SCENARIOS: readonly LinkScenario[] = [1000, 50].flatMap((units) => [
  { ...CLEAN, name: "WebRTC, 5% loss", units, loss: 0.05, tunnel: "cubic" },
  { ...CLEAN, name: "WebSocket, 5% loss, CUBIC", units, loss: 0.05, tunnel: "cubic", link: "stream" },
  { ...CLEAN, name: "WebSocket, 5% loss, BBR", units, loss: 0.05, tunnel: "bbr", link: "stream" },
]);

/** What a process is asked to measure. */
export interface LinkJob {
  readonly scenario: LinkScenario;
  readonly seconds: number;
  readonly seed: number;
}

export interface LinkSamples {
  /** At each frame, the server's tick less the client's `serverTick`, in seconds. */
  readonly ages: number[];
  /** The greatest age between joining and the start of the measurement. */
  readonly joinAge: number;
  readonly statesPerSecond: number;
  /** The share of those that went on the WebSocket. */
  readonly reliableShare: number;
  readonly transportChanges: number;
  readonly furtherBaselines: number;
}
