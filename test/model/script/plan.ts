import type { ServerOptions } from "netgen";
import type { ConnectOptions } from "netgen/testing";
import type { Random } from "./random.js";

/** What stays the same through one game. */
export interface Plan {
  readonly players: number;
  readonly sendEvery: number;
  readonly tickRate: number;
  readonly ticks: number;
  readonly hasFog: boolean;
  /** Whether the game ends with two spells of some seconds in which it stands still. */
  readonly hasQuietSpells: boolean;
  /** Whether two of five players have no driver, and watch for most of the game. */
  readonly hasSpectators: boolean;
  readonly limits: NonNullable<ServerOptions["limits"]>;
}

/** By seed. A crowd costs as much as ten small games. */
const PLAYERS = [5, 1, 5, 5, 1, 5, 5, 1, 5, 40, 5, 1, 5, 5, 1, 5, 5, 1, 5, 1];

/** By seed. The other games have no limit. */
const INPUT_HOLD_MS = { 6: 1000, 7: 500, 10: 2000, 11: 500, 12: 1000 } as Record<number, number | undefined>;

/** Any 60 seeds in a row have each number of players with each `sendEvery`. */
export function planGame(seed: number, random: Random): Plan {
  const players = PLAYERS[seed % PLAYERS.length]!;
  const inputHoldMs = INPUT_HOLD_MS[seed % 13];
  return {
    players,
    sendEvery: 1 + (seed % 3),
    tickRate: random.pick([10, 20, 30]),
    ticks: players === 40 ? 50 : 120,
    hasQuietSpells: players < 40 && seed % 4 >= 2,
    hasFog: seed % 7 < 4,
    hasSpectators: players > 1 && (seed % 11) % 2 === 1,
    limits: {
      graceMs: 600_000,
      maxBaselinesPerMinute: Infinity,
      ...(inputHoldMs && { inputHoldMs }),
      ...(random.chance(0.4) && { maxBacklogBytes: random.pick([600, 2000]) }),
      ...(random.chance(0.4) && { maxLagMs: 1000 }),
      ...(random.chance(0.5) && { maxBufferedBytes: 300 }),
    },
  };
}

export function planLink(random: Random) {
  const latencyMs = random.pick([0, 20, 60, 120]);
  return {
    kind: random.pick(["stream", "datagram"] as const),
    latencyMs,
    jitterMs: random.pick([0, latencyMs / 2]),
    loss: random.pick([0, 0, 0.05, 0.25]),
    duplicates: random.pick([0, 0.1]),
    datagramBytes: random.pick([1200, 1200, 150]),
    ...(random.chance(0.3) && { frameRate: random.pick([7, 24, 45]) }),
  } satisfies ConnectOptions;
}
