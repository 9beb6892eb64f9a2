/** What a transport needs of a server, and the one timer that runs all servers of a process. */
import { LONGEST_REQUEST_MS } from "../server/closing.js";
import { Server } from "../server/server.js";
import type { TickClock } from "../server/tick-clock.js";
import type { ConnectionContext, ServerLimits } from "../server/settings.js";
import { hostingPortOf } from "../server/tools.js";
import type { Link } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Player } from "../world/authority.js";

/** The part of a server that a transport uses, whatever its schema. */
export interface HostedServer {
  readonly limits: Pick<ServerLimits, "maxMessageBytes" | "handshakeTimeoutMs">;
  readonly players: readonly Player<unknown>[];
  on(event: "leave", listener: (player: Player<unknown>, reason: DisconnectReason) => void): unknown;
  accept(link: Link, context?: ConnectionContext): void;
  update(): number;
  close(): void;
}

const LONGEST_WAIT_MS = 1000;
/** A new world waits this long at most to start with the others. Worlds that tick together wake the process less often. */
const LONGEST_START_MS = 50;
/** After this much work, sockets are read before the next tick. */
const SLICE_MS = 4;
const LONGEST_LEAVE_MS = 30_000;

interface Driven {
  readonly server: HostedServer;
  /** Null for a game's own wrapper around a server. */
  readonly clock: TickClock | null;
  dueMs: number;
}

/** Gives the worlds their turns, in rounds. Each wait comes from a server's own schedule, so nothing drifts. */
class Driver {
  private readonly worlds: Driven[] = [];
  /** Whose turn is next in the round. */
  private next: number = 0;
  /** The longest turn of this round, and of the one before. */
  private longestMs: number = 0;
  private lastLongestMs: number = 0;
  private wakeMs: number = Infinity;
  private timer: NodeJS.Timeout | undefined;
  private immediate: NodeJS.Immediate | undefined;

  add(world: Driven): void {
    this.worlds.push(world);
    if (this.wakeMs - performance.now() > LONGEST_START_MS) this.wakeAt(performance.now() + 1);
  }

  remove(world: Driven): void {
    const index = this.worlds.indexOf(world);
    if (index < 0) return;
    this.worlds.splice(index, 1);
    if (index < this.next) this.next--;
    if (this.worlds.length === 0) this.wakeAt(Infinity);
  }

  private readonly run = (): void => {
    const { worlds } = this;
    const startMs = performance.now();
    // A timer may fire a little early, and the server's own clock decides whether its tick is due.
    const { wakeMs } = this;
    try {
      for (let nowMs = startMs; this.next < worlds.length && nowMs - startMs < SLICE_MS;) {
        const world = worlds[this.next++]!;
        if (world.dueMs <= Math.max(nowMs, wakeMs)) nowMs = this.giveTurn(world, nowMs);
      }
    } finally {
      this.rest();
    }
  };

  /** Returns the time at which the turn ended. */
  private giveTurn(world: Driven, startMs: number): number {
    const { server, clock } = world;
    // Beside a slow world the others get longer turns, or they could not catch up after each of its ticks.
    const sliceMs = Math.max(SLICE_MS, this.lastLongestMs / 2);
    const waitMs = clock ? clock.updateWithin(sliceMs, server) : server.update();
    const endMs = performance.now();
    world.dueMs = endMs + Math.min(waitMs, LONGEST_WAIT_MS);
    this.longestMs = Math.max(this.longestMs, endMs - startMs);
    return endMs;
  }

  private rest(): void {
    if (this.next < this.worlds.length) return this.wakeAt(-Infinity);
    this.lastLongestMs = this.longestMs;
    this.next = this.longestMs = 0;
    this.wakeAt(this.worlds.reduce((soonest, { dueMs }) => Math.min(soonest, dueMs), Infinity));
  }

  private wakeAt(wakeMs: number): void {
    const waitMs = wakeMs - performance.now();
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.timer = this.immediate = undefined;
    this.wakeMs = wakeMs;
    if (waitMs < 0) this.immediate = setImmediate(this.run);
    // Rounded up, since Node drops the fraction and would wake before the tick is due.
    else if (waitMs < Infinity) this.timer = setTimeout(this.run, Math.ceil(waitMs));
  }
}

const driver = new Driver();

/**
 * Closes a server, and waits for its request handlers, its async "leave" listeners and its last save. It rejects if that
 * save fails. After `finish()`, it also waits until the clients have the result.
 */
export async function closeServer(server: HostedServer): Promise<void> {
  server.close();
  if (!(server instanceof Server)) return;
  const { closing, requests, reporter, settings } = hostingPortOf(server);
  // A close inside a rewind starts at the rewind's end.
  if (!closing.hasStarted) await Promise.resolve();
  if (closing.finish) {
    // A failure is thrown below, after the "leave" listeners.
    await closing.finish.done.catch(() => {});
    const timer = setTimeout(() => closing.partings.closeAll(), Math.min(settings.limits.timeoutMs, 2 ** 31 - 1));
    await closing.partings.closed();
    clearTimeout(timer);
  }
  const waitFor = async (what: string, work: Promise<unknown>, longestMs: number): Promise<void> => {
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, longestMs, true)));
    if (await Promise.race([work.then(() => false), overdue])) {
      const message = `${what} has not finished ${longestMs} ms after close(), which waits no longer.`;
      reporter.warn(`close() ${what}`, `${message} It must not await close() itself.`);
    }
    clearTimeout(timer);
  };
  await Promise.all([
    waitFor('A "leave" listener', closing.leavesFinished(), LONGEST_LEAVE_MS),
    // A last save and a finish wait for the handlers themselves.
    closing.lastSave ??
      closing.finish ??
      waitFor("A request's handler", Promise.allSettled(requests.running), LONGEST_REQUEST_MS),
  ]);
  await closing.finished();
}

/**
 * Calls `server.update()` whenever a tick is due, until the returned function is called. It calls `onHalt` if the server
 * loses its lease.
 */
export function driveTicks(server: HostedServer, onHalt: (() => void) | null = null): () => void {
  if (server instanceof Server) hostingPortOf(server).closing.onHalt = onHalt;
  const world = { server, clock: server instanceof Server ? hostingPortOf(server).clock : null, dueMs: 0 };
  driver.add(world);
  return () => driver.remove(world);
}
