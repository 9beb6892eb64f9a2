import { ROUNDING_SLACK, type SyncTimer } from "./sync-timer.js";

/** What a `SyncTimer` says at one moment. */
export type TimerReading = Pick<SyncTimer, "elapsed" | "remaining" | "progress" | "isRunning" | "isDone">;

/** Reads a timer at a time in ticks, which may have a fraction. With `client.serverTime`, all players read alike. */
export function timerAt(timer: SyncTimer, time: number): TimerReading {
  const { duration, isPaused } = timer;
  const isStarted = timer.isRunning || isPaused || timer.isDone;
  const deltaTime = timer["deltaTime"]();
  const ticks = isStarted ? timer["ticksRun"](time) : 0;
  // As on the server, it is done on a whole tick.
  const isDone = isStarted && Math.floor(ticks) >= duration / deltaTime - ROUNDING_SLACK;
  const elapsed = isDone ? duration : Math.min(ticks * deltaTime, duration);
  const progress = isDone ? 1 : duration && elapsed / duration;
  return { elapsed, remaining: duration - elapsed, progress, isRunning: isStarted && !isPaused && !isDone, isDone };
}
