import type { DisconnectReason } from "../wire/messages/close.js";
import { Partings } from "./sessions/partings.js";
import type { Settings } from "./settings.js";

/** How long a close, a finish, or a character that is leaving, waits for request handlers that are running. */
export const LONGEST_REQUEST_MS = 10_000;

/** What saves a world when its server closes. `netgen/saves` has the only one. */
export interface LastSave {
  /** Whether the save holds the players, who then drop at the close and do not leave. */
  readonly keepsPlayers: boolean;
  /** How old the newest save in the store is. */
  readonly ageMs: number;
  /** Whether it is waiting for the store. */
  readonly isBusy: boolean;
  /** Called after `finish()`. It stores the characters in the place of the world, and rejects if that never lands. */
  retire(): Promise<void>;
  /** Called once the players have dropped or left. It reports its own failure, and rejects too. */
  close(): Promise<void>;
}

/** The end of a match. */
interface Finish {
  readonly reason: DisconnectReason;
  /** The promise of `finish()`. */
  readonly done: Promise<void>;
}

/** Work that starts when the server closes, and that a listener's `close` waits for. */
export class Closing {
  hasStarted: boolean = false;
  /** Written by `netgen/saves`. */
  lastSave: LastSave | null = null;
  /** Written by the host that runs the ticks. It is called if the server has closed because it may run no longer. */
  onHalt: (() => void) | null = null;
  /** Set from the call of `finish()` on. */
  finish: Finish | null = null;
  readonly partings: Partings;
  /** The last save, once the close has started. */
  saved: Promise<void> | undefined;
  private readonly leaves: Set<Promise<unknown>> = new Set();
  private waiterCount: number = 0;
  private readonly finishListeners: ((done: Promise<void>) => void)[] = [];

  constructor(settings: Settings) {
    this.partings = new Partings(settings);
  }

  get keepsPlayers(): boolean {
    return this.lastSave?.keepsPlayers ?? false;
  }

  /** Whether an async "leave" listener is running, or a save is on its way. */
  get isBusy(): boolean {
    return this.leaves.size > 0 || (this.lastSave?.isBusy ?? false);
  }

  /** Wraps a "leave" listener, so that `leavesFinished` knows of its promises. */
  watching<Args extends unknown[]>(listener: (...args: Args) => unknown): (...args: Args) => unknown {
    return (...args) => {
      const { waiterCount, leaves } = this;
      const result = listener(...args);
      // A listener that has itself begun to close the server would wait for itself.
      if (!(result instanceof Promise) || this.waiterCount > waiterCount) return result;
      const forget = (): boolean => leaves.delete(settled);
      const settled: Promise<unknown> = result.then(forget, forget);
      leaves.add(settled);
      return result;
    };
  }

  /** Resolves once the async "leave" listeners that have started are over. It never rejects. */
  async leavesFinished(): Promise<void> {
    this.waiterCount++;
    await Promise.all(this.leaves);
  }

  /** For hosts and add-ons. If `finish()` has been called already, it calls `listener` now. */
  whenFinishing(listener: (done: Promise<void>) => void): void {
    if (this.finish) listener(this.finish.done);
    else this.finishListeners.push(listener);
  }

  startFinish(finish: Finish): void {
    this.finish = finish;
    for (const listener of this.finishListeners) listener(finish.done);
  }

  start(): void {
    if (this.hasStarted) return;
    this.hasStarted = true;
    this.saved = this.lastSave?.close();
  }

  /** Resolves once the last save is in the store, and rejects if it never lands. */
  async finished(): Promise<void> {
    await this.finish?.done;
    await this.saved;
  }
}
