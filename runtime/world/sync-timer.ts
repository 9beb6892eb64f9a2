import type { f64, i32 } from "./schema/field-types.js";
import type { EntityHandle } from "./entity.js";
import { Syncable, bindingOf } from "./syncable.js";

const NO_TICK = -1;

/** In ticks. Without it, a duration of whole ticks could round up to one more. */
export const ROUNDING_SLACK = 1e-6;

/** A timer that was loaded into a young world started before tick 0. Such ticks step over `NO_TICK`. */
function startWord(tick: number): number {
  return tick < 0 ? Math.max(tick - 1, -(2 ** 31)) : tick;
}

/** What a timer syncs. */
interface TimerFields {
  readonly startTick: number;
  readonly pausedTick: number;
  readonly seconds: number;
}

function ticksRunAt(startTick: number, pausedTick: number, now: number): number {
  return Math.max((pausedTick === NO_TICK ? now : pausedTick) - (startTick < NO_TICK ? startTick + 1 : startTick), 0);
}

export interface TimerReading {
  readonly state: "stopped" | "paused" | "running" | "done";
  /** In seconds. It goes below 0 once the timer is done. */
  readonly left: number;
}

/** Reads some of a timer's synced fields, by their names. The others are as if it had been restarted at tick `now`. */
export function readTimerFields(timer: SyncTimer, fields: object, now: number, deltaTime: number): TimerReading {
  const { startTick = now, pausedTick = NO_TICK, seconds = timer.duration } = fields as Partial<TimerFields>;
  if (startTick === NO_TICK) return { state: "stopped", left: 0 };
  const left = seconds - ticksRunAt(startTick, pausedTick, now) * deltaTime;
  return { state: pausedTick !== NO_TICK ? "paused" : left > 0 ? "running" : "done", left };
}

/** Makes a timer stand, at tick `now`, where a saved one stood. */
export function restoreTimer(timer: SyncTimer, saved: TimerState, now: number, tickRate: number): void {
  const { duration, elapsed, paused } = saved;
  const whole = Math.ceil(duration * tickRate - ROUNDING_SLACK);
  const ticksRun = elapsed >= duration ? whole : Math.max(0, Math.min(Math.round(elapsed * tickRate), whole - 1));
  Object.assign(timer, { startTick: startWord(now - ticksRun), pausedTick: paused ? now : NO_TICK, seconds: duration });
}

/** In seconds, so that it holds at any tick and any tick rate. */
export interface TimerState {
  readonly duration: number;
  readonly elapsed: number;
  readonly paused?: boolean;
}

/** A replicated countdown. It is worked out from ticks, so it costs no bytes while it runs and rolls back by itself. */
export class SyncTimer extends Syncable {
  // Generated code syncs these three by name.
  private startTick: i32 = NO_TICK;
  private pausedTick: i32 = NO_TICK;
  private seconds: f64 = 0;

  /** The seconds that it was started with, or 0 if it is stopped. */
  get duration(): number {
    return this.seconds;
  }

  /** The seconds that it has run, from 0 to `duration`. */
  get elapsed(): number {
    if (this.startTick === NO_TICK) return 0;
    return this.isDone ? this.seconds : this.ticksRun() * this.deltaTime();
  }

  /** The seconds that are left, from `duration` to 0. */
  get remaining(): number {
    return this.seconds - this.elapsed;
  }

  /** From 0 at the start to 1 when it is done. It is 0 if it is stopped. */
  get progress(): number {
    return this.isDone ? 1 : this.seconds && this.elapsed / this.seconds;
  }

  /** Whether it is counting: started, and neither paused nor done. */
  get isRunning(): boolean {
    return this.startTick !== NO_TICK && !this.isPaused && !this.isDone;
  }

  /** Whether it waits for `resume`. */
  get isPaused(): boolean {
    return this.pausedTick !== NO_TICK;
  }

  /** Whether it has run for its whole duration. It stays done until it is started or stopped. */
  get isDone(): boolean {
    return this.startTick !== NO_TICK && this.ticksRun() >= this.seconds / this.deltaTime() - ROUNDING_SLACK;
  }

  /** Starts from the beginning, in this tick. It is done on the first tick by which `seconds` have passed. */
  start(seconds: number): void {
    if (!(Number.isFinite(seconds) && seconds >= 0)) {
      throw new RangeError(`SyncTimer.start was given ${seconds}, but it needs a finite number of seconds from 0 up.`);
    }
    this.startTick = this.now();
    this.pausedTick = NO_TICK;
    this.seconds = seconds;
  }

  /** Puts it back to how it was before it was started. */
  stop(): void {
    this.startTick = this.pausedTick = NO_TICK;
    this.seconds = 0;
  }

  /** Holds it where it is, if it is running. */
  pause(): void {
    if (this.isRunning) this.pausedTick = this.now();
  }

  /** Lets it go on, if it is paused. */
  resume(): void {
    if (!this.isPaused) return;
    this.startTick = startWord(this.now() - this.ticksRun());
    this.pausedTick = NO_TICK;
  }

  private ticksRun(now: number = this.now()): number {
    return ticksRunAt(this.startTick, this.pausedTick, now);
  }

  private now(): number {
    const replica = this.replica();
    return replica.host.tickOf(replica);
  }

  private deltaTime(): number {
    return this.replica().host.world.deltaTime;
  }

  private replica(): EntityHandle {
    const binding = bindingOf(this);
    if (binding) return binding.replica;
    throw new Error(
      "This SyncTimer has no ticks to count, because it is not a @sync field of a spawned entity. Start it in " +
        "onConstructed() or later.",
    );
  }
}
