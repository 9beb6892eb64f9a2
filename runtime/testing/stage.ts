import type { Server } from "../server/server.js";
import { serverToolsOf } from "../server/tools.js";
import { VirtualClock, seededRandom } from "./virtual-clock.js";

/** How long the harness waits for anything, in virtual time. */
export const PATIENCE_SECONDS = 60;
/** Two ticks that differ by a rounding error are at one time. */
const SAME_TIME_MS = 1e-6;

/** Taken now, so that a test's fake timers do not stop the harness. */
const { setImmediate, setTimeout } = globalThis;
const realNow = performance.now.bind(performance);

/** One server on the stage. */
export interface StagedWorld {
  readonly server: Pick<Server, "step" | "deltaTime"> & Parameters<typeof serverToolsOf>[0];
  /** Runs the frames of the clients that are in this world. */
  afterTick(): void;
}

interface Schedule {
  readonly startMs: number;
  steps: number;
}

/** The worlds of one test, and the clock that they share. Each ticks at its own rate. */
export class Stage {
  readonly time: VirtualClock = new VirtualClock();
  readonly random: () => number;
  waitsForIo: boolean = true;
  private readonly worlds: Map<StagedWorld, Schedule> = new Map();
  private readonly failures: unknown[] = [];

  constructor(private readonly seed: number) {
    this.random = seededRandom(seed);
  }

  /** A client knows its world by the seed, so no two worlds have the same by default. */
  get nextSeed(): number {
    return this.seed + this.worlds.size;
  }

  /** Whether a world waits for something that may be outside this process, such as a database. */
  get isBusy(): boolean {
    return [...this.worlds.keys()].some(({ server }) => {
      const { handshakes, sessions, requests, closing } = serverToolsOf(server);
      const isJoining = sessions.all.some((session) => session.isJoining);
      return handshakes.isAdmitting || isJoining || requests.running.size > 0 || closing.isBusy;
    });
  }

  /** Takes an error of game code that nobody listens for. */
  readonly fail = (error: unknown): void => void this.failures.push(error);

  add(world: StagedWorld): void {
    this.worlds.set(world, { startMs: this.time.now(), steps: 0 });
  }

  /** A world's number, or -1 if it is not on this stage. */
  numberOf(world: StagedWorld): number {
    return [...this.worlds.keys()].indexOf(world);
  }

  worldNumbered(number: number): StagedWorld {
    return [...this.worlds.keys()][number]!;
  }

  /** Runs one tick of `leader`, and all that the other worlds have due by then. */
  step(leader: StagedWorld): void {
    const { time, worlds } = this;
    const endMs = this.dueMs(leader) + SAME_TIME_MS;
    for (let world = this.earliest(); this.dueMs(world) <= endMs; world = this.earliest()) {
      time.advanceTo(this.dueMs(world));
      worlds.get(world)!.steps++;
      world.server.step();
      time.advanceTo(time.now());
      world.afterTick();
      time.advanceTo(time.now());
    }
    if (this.failures.length > 0) throw this.failures.splice(0)[0];
  }

  /** Lets promises settle between the ticks. While a world is busy, a tick takes its real time, or it would time out. */
  async stepUntil(leader: StagedWorld, isDone: () => boolean, subject: string): Promise<void> {
    const { deltaTime } = leader.server;
    for (let left = PATIENCE_SECONDS / deltaTime; left > 0; left--) {
      const endMs = realNow() + 1000 * deltaTime;
      await new Promise((resolve) => setImmediate(resolve));
      while (this.waitsForIo && !isDone() && this.isBusy && realNow() < endMs) {
        await new Promise((resolve) => setTimeout(resolve, 1));
      }
      if (isDone()) return;
      this.step(leader);
    }
    throw new Error(`${subject} had not settled after ${PATIENCE_SECONDS} simulated seconds.`);
  }

  private dueMs(world: StagedWorld): number {
    const { startMs, steps } = this.worlds.get(world)!;
    return startMs + (steps + 1) * 1000 * world.server.deltaTime;
  }

  private earliest(): StagedWorld {
    let first: StagedWorld | undefined;
    for (const world of this.worlds.keys()) if (!first || this.dueMs(world) < this.dueMs(first)) first = world;
    return first!;
  }
}
