import type { ServerStats } from "../server/counters.js";
import type { Server } from "../server/server.js";

/** What the metrics read from one world. */
export interface WorldFigures {
  readonly server: Server;
  readonly entityCount: number;
  readonly stepSeconds: Readonly<Record<string, number>>;
  readonly slowTicks: number;
  /** Null for a world that is not kept in a store. */
  readonly saveAgeSeconds: number | null;
  readonly joins: number;
  readonly drops: number;
  readonly resumes: number;
  /** By `player.stats.transport`, which is `none` while a player has no link. */
  readonly players: Readonly<Record<string, number>>;
  /** By the code of the reason. */
  readonly leaves: Readonly<Record<string, number>>;
}

/** A metric that is read from each world when the registry is scraped. */
export interface Reading {
  readonly help: string;
  /** With a label of its own, `read` gives a number for each value of that label. */
  readonly label?: string;
  /** Worlds with the same labels give their highest value, and not their sum. */
  readonly isHighest?: boolean;
  read(world: WorldFigures): number | Readonly<Record<string, number>>;
}

function fromStats(name: keyof ServerStats, help: string): Reading {
  return { help, read: ({ server }) => server.stats[name] };
}

export const COUNTERS: Readonly<Record<string, Reading>> = {
  netgen_step_seconds_total: {
    help: "Time in each step of the tick.",
    label: "step",
    read: (world) => world.stepSeconds,
  },
  netgen_slow_ticks_total: {
    help: "Ticks that took longer than the time between two.",
    read: (world) => world.slowTicks,
  },
  netgen_joins_total: { help: "Players who were admitted.", read: (world) => world.joins },
  netgen_drops_total: { help: "Links that were lost, and started a grace period.", read: (world) => world.drops },
  netgen_resumes_total: { help: "Players who came back within it.", read: (world) => world.resumes },
  netgen_leaves_total: { help: "Players who left for good.", label: "reason", read: (world) => world.leaves },
  netgen_sent_bytes_total: fromStats("bytesSent", "Payload bytes sent."),
  netgen_received_bytes_total: fromStats("bytesReceived", "Payload bytes received."),
  netgen_late_inputs_total: fromStats("lateInputs", "Inputs that arrived after their tick."),
  netgen_baselines_total: fromStats("baselines", "Baselines sent, for joins and resyncs."),
  netgen_skipped_states_total: fromStats("skippedStates", "States not sent because a link was too slow."),
  netgen_skipped_ticks_total: fromStats("skippedTicks", "Ticks given up because the server was too far behind."),
  netgen_refused_requests_total: fromStats("refusedRequests", "Requests that the server refused to run."),
};

export const GAUGES: Readonly<Record<string, Reading>> = {
  netgen_worlds: { help: "Worlds that are reported.", read: () => 1 },
  netgen_entities: { help: "Entities that exist.", read: (world) => world.entityCount },
  netgen_players: { help: "Players in the game.", label: "transport", read: (world) => world.players },
  netgen_save_age_seconds: {
    help: "How much play a crash would lose: the age of the newest save in the store.",
    isHighest: true,
    read: (world) => world.saveAgeSeconds ?? {},
  },
};

const BYTE_RATES = [100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000];

export const HISTOGRAMS = {
  netgen_tick_seconds: {
    help: "The time of a tick.",
    buckets: [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.0167, 0.0333, 0.05, 0.1, 0.25, 1],
  },
  netgen_player_round_trip_seconds: {
    help: "The round trip of each connected player, read once a second.",
    buckets: [0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2.5],
  },
  netgen_player_loss_ratio: {
    help: "The share of states that each connected player loses, read once a second.",
    buckets: [0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
  },
  netgen_player_states_per_second: {
    help: "The rate of states to each connected player, read once a second.",
    // Between the usual rates, so that a rate which wavers stays in one bucket.
    buckets: [1.5, 3.5, 7, 12, 17, 25, 35, 50, 70, 130],
  },
  netgen_player_sent_bytes_per_second: { help: "What each connected player is sent in a second.", buckets: BYTE_RATES },
  netgen_player_received_bytes_per_second: {
    help: "What each connected player sends in a second.",
    buckets: BYTE_RATES,
  },
} satisfies Record<string, { help: string; buckets: number[] }>;

export type HistogramName = keyof typeof HISTOGRAMS;
