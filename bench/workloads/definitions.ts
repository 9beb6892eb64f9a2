export const TICK_RATE = 30;
export const TICK_MS = 1000 / TICK_RATE;
export const SEED = 20_240_607;

export type SchemaName = "units" | "wide" | "owned" | "jerky" | "trace";
export type LinkKind = "stream" | "datagram";

export interface Workload {
  readonly schema: SchemaName;
  readonly units: number;
  readonly moving: number;
  readonly players: number;
  /** The side of the square world. */
  readonly size: number;
  /** How far a player sees from their unit, or null for everywhere. */
  readonly radius: number | null;
  /** Whether the units that do not move are put to sleep. */
  readonly sleeps: boolean;
  /** Slow workloads take fewer ticks. Both sides take the same number, so they send the same changes. */
  readonly warmUpTicks: number;
  readonly ticks: number;
}

const ARENA: Workload = {
  schema: "units",
  units: 1000,
  moving: 1000,
  players: 100,
  size: 1000,
  radius: null,
  sleeps: false,
  warmUpTicks: 360,
  ticks: 480,
};
const SPARSE: Workload = { ...ARENA, units: 10_000, moving: 200, warmUpTicks: 300, ticks: 300 };
const AOI: Workload = { ...ARENA, units: 5000, moving: 5000, players: 200, radius: 100, warmUpTicks: 60, ticks: 120 };

export const WORKLOADS = {
  arena: ARENA,
  owned: { ...ARENA, schema: "owned", warmUpTicks: 120, ticks: 180 },
  sparse: SPARSE,
  asleep: { ...SPARSE, sleeps: true },
  aoi: AOI,
  /** A tick here is one join. */
  join: { ...ARENA, units: 10_000, moving: 0, players: 1, warmUpTicks: 20, ticks: 40 },
  jerky: { ...ARENA, schema: "jerky", warmUpTicks: 120, ticks: 180 },
  /** The file decides the units and the ticks. */
  trace: { ...ARENA, schema: "trace", units: 0, moving: 0, players: 1, warmUpTicks: 0 },
  growth: {
    ...AOI,
    schema: "wide",
    units: 50_000,
    moving: 50_000,
    players: 2000,
    size: 1000 * Math.sqrt(10),
    ticks: 30,
  },
} as const satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof WORKLOADS;

/** The ticks in which all players get their baselines and start to ack. A short run's warm-up takes no fewer. */
export function joiningTicksOf({ units, players }: Workload): number {
  return 6 * Math.ceil(Math.min((units * players) / 45_000, 2 * TICK_RATE) / 6) + 12;
}

/** How many ticks old a player's acks are when a state is encoded: 2 to 9, and 6 for a player who is alone. */
export function ackAgeOf(player: number): number {
  return 2 + ((player + 4) % 8);
}

/** In the owned workload player n owns unit n, and has the sync group off for these units. */
export function mutedUnitsOf(player: number, { units }: Workload): number[] {
  return Array.from({ length: 10 }, (_, i) => (player * 7 + i * 97 + 101) % units);
}
