/** The workloads that count a whole server, and what the benchmark says to its two processes. */
import type { Snapshot } from "../measure/check.js";
import { TICK_RATE, WORKLOADS, type Workload } from "../workloads/definitions.js";
import type { Unit } from "../workloads/scenario.js";

export const LOOPBACK = "127.0.0.1";

/** At each table. Colyseus pings at this interval too, so a whole number of them counts its bytes fairly. */
export const MOVE_EVERY_MS = 3000;

export interface Shape {
  readonly game: "pawns" | "tables";
  readonly worlds: number;
  /** Each world. Its units wander, and each player has a pawn besides. */
  readonly world: Workload;
  readonly webrtc: boolean;
  readonly tickRate: number;
  /** How long a round measures, at scale 1 and at the least. */
  readonly windowMs: number;
  readonly minWindowMs: number;
  /** Figures are for each player and this. */
  readonly unit: "tick" | "second";
  /** In the report. */
  readonly label: string;
}

const ROOM: Workload = { ...WORKLOADS.arena, units: 40, moving: 40, players: 10 };
const ROOMS: Shape = {
  game: "pawns",
  windowMs: 2000,
  minWindowMs: 1000,
  unit: "tick",
  worlds: 30,
  world: ROOM,
  webrtc: false,
  tickRate: TICK_RATE,
  label: "rooms",
};
const CROWD: Shape = { ...ROOMS, worlds: 1, world: { ...WORKLOADS.aoi, units: 4800, moving: 4800 }, label: "crowd" };

export const SHAPES = {
  tables: {
    ...ROOMS,
    game: "tables",
    worlds: 100,
    world: { ...ROOM, units: 0, moving: 0, players: 4 },
    windowMs: 2 * MOVE_EVERY_MS,
    minWindowMs: MOVE_EVERY_MS,
    unit: "second",
    label: "tables",
  },
  rooms: ROOMS,
  /** Fewer worlds, so that the clients' process keeps up. */
  webrtc: { ...ROOMS, worlds: 12, webrtc: true },
  /** The same ticks in slow motion, so that 200 clients and either server fit on two cores. */
  slowcrowd: { ...CROWD, tickRate: 10, label: "crowd, slowed" },
  crowd: CROWD,
} as const satisfies Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;

export const WHOLE = Object.keys(SHAPES) as ShapeName[];

export function isWhole(name: string): name is ShapeName {
  return Object.hasOwn(SHAPES, name);
}

/** Totals since a server started. */
export interface Reading {
  readonly cpuMicroseconds: number;
  readonly elapsedMs: number;
  /** The ticks of all players, or the moves at all tables. */
  readonly work: number;
  readonly bytesDown: number;
  readonly bytesUp: number;
}

/** What one client holds. */
export interface Picture {
  readonly pawnId: number;
  readonly units: [id: number, values: Partial<Unit>][];
}

export interface Position {
  readonly turn: number;
  readonly cells: readonly number[];
}

/** What one client at a table holds, and how many moves it has made. */
export interface BoardPicture {
  readonly position: Position;
  readonly moves: number;
}

export interface ServerOrders {
  /** Returns the address of each world. */
  open(shape: Shape): Promise<string[]>;
  read(): Reading;
  startProfile(file: string): void;
  /** Stops the units, and any profile. */
  freeze(): void;
  /** All tables, or the first world, or null if the server has none. It throws if a pawn has never moved. */
  snapshot(): Snapshot | Position[] | null;
}

export interface LoadOrders {
  join(order: { shape: Shape; addresses: string[] }): Promise<void>;
  /** The frames that all clients have run. Each sends about one input. */
  countFrames(): number;
  /** Lets go of all sticks, and makes no more moves. */
  freeze(): void;
  /** Those of the first clients. */
  pictures(count: number): (Picture | BoardPicture)[];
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
