/** The workloads that count a whole server, and what the benchmark says to its two processes. */
import type { Snapshot } from "../measure/check.js";
import { TICK_RATE, WORKLOADS, type Workload } from "../workloads/definitions.js";
import type { Unit } from "../workloads/scenario.js";

export const LOOPBACK = "127.0.0.1";

export interface Shape {
  readonly worlds: number;
  /** Each world. Its units wander, and each player has a pawn besides. */
  readonly world: Workload;
  readonly webrtc: boolean;
  readonly tickRate: number;
  /** In the tables. */
  readonly label: string;
}

const ROOM: Workload = { ...WORKLOADS.arena, units: 40, moving: 40, players: 10 };
const ROOMS: Shape = { worlds: 30, world: ROOM, webrtc: false, tickRate: TICK_RATE, label: "rooms" };
const CROWD: Shape = { ...ROOMS, worlds: 1, world: { ...WORKLOADS.aoi, units: 4800, moving: 4800 }, label: "crowd" };

export const SHAPES = {
  rooms: ROOMS,
  /** Fewer worlds, so that the clients' process keeps up. */
  webrtc: { ...ROOMS, worlds: 12, webrtc: true },
  crowd: CROWD,
  /** The same ticks in slow motion, so that 200 clients and either server fit on two cores. */
  slowcrowd: { ...CROWD, tickRate: 10, label: "crowd, slowed" },
} as const satisfies Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;

/** Totals since a server started. */
export interface Reading {
  readonly cpuMicroseconds: number;
  readonly playerTicks: number;
  readonly bytesDown: number;
  readonly bytesUp: number;
}

/** What one client holds. */
export interface Picture {
  readonly pawnId: number;
  readonly units: [id: number, values: Partial<Unit>][];
}

export interface ServerOrders {
  /** Returns the address of each world. */
  open(shape: Shape): Promise<string[]>;
  read(): Reading;
  startProfile(file: string): void;
  /** Stops the units, and any profile. */
  freeze(): void;
  /** The first world, or null if the server has none. It throws if a pawn has never moved. */
  snapshot(): Snapshot | null;
}

export interface LoadOrders {
  join(order: { shape: Shape; addresses: string[] }): Promise<void>;
  /** The frames that all clients have run. Each sends about one input. */
  countFrames(): number;
  /** Lets go of all sticks. */
  freeze(): void;
  /** Those of the first world's clients. */
  pictures(): Picture[];
}

/** Answers each order of the parent process, and ends when the parent lets go. */
export function obey(orders: ServerOrders | LoadOrders): void {
  process.on("message", async ([name, argument]: [string, unknown]) => {
    const answer = await (orders as unknown as Record<string, (argument: unknown) => unknown>)[name]!(argument);
    process.send!([answer]);
  });
  // Killed, because WebRTC's threads can hold up an exit.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
}

export function abort(error: unknown): never {
  console.error(error);
  process.exit(1);
}
