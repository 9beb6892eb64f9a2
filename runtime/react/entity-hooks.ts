/** The hooks that take an entity or a syncable, which knows its client. Each also takes null, and then gives undefined. */
import type { Entity } from "../world/entity.js";
import type { SyncTimer } from "../world/sync-timer.js";
import type { Syncable } from "../world/syncable.js";
import { timerAt } from "../world/timer-at.js";
import { Holder } from "./holders.js";
import type { Snapshot } from "./snapshot-type.js";
import { type Source, useSource } from "./source.js";

/** Private to netgen. */
type OrUndefined<Given, T> = T | (Given extends null | undefined ? undefined : never);
/** Private to netgen. */
type FieldName<H> = { [Name in keyof H]-?: H[Name] extends (...args: never) => unknown ? never : Name }[keyof H] &
  keyof H &
  string;

/** What `useTimer` gives. */
export type TimerValue = Pick<
  SyncTimer,
  "duration" | "elapsed" | "remaining" | "progress" | "isRunning" | "isPaused" | "isDone"
>;

/** The options of `useTimer`. */
export interface TimerOptions {
  /** `remaining` is rounded up to a multiple of these seconds, so a component renders once a step. The default is 1. */
  readonly step?: number;
  /** Reads at `client.serverTime`, so that all players see the same. By default it agrees with its entity's fields. */
  readonly atServerTime?: boolean;
}

/**
 * A `@sync` field or a getter, of an entity or of a syncable. Plain data and collections come as copies: a copy has a new
 * identity after a change, and its unchanged parts keep theirs. An entity that has left keeps its last values.
 */
export function useField<H extends Entity | Syncable | null | undefined, Name extends FieldName<NonNullable<H>>>(
  holder: H,
  field: Name,
): OrUndefined<H, Snapshot<NonNullable<H>[Name]>> {
  const make = (): Source | null => {
    if (!holder) return null;
    const place = Holder.of(holder);
    return { client: place.client, read: () => place.object[field], version: place.versionFor(field) };
  };
  return useSource(make, [holder, field], undefined) as Snapshot<NonNullable<H>[Name]>;
}

/** What `client.isHidden` says of a field. It tells a hidden field from one that equals its default. */
export function useIsHidden<E extends Entity | null | undefined>(
  entity: E,
  field: FieldName<NonNullable<E>> | `${FieldName<NonNullable<E>>}.${string}`,
): OrUndefined<E, boolean> {
  const make = (): Source | null => {
    if (!entity) return null;
    const { client } = Holder.of(entity);
    return { client, read: () => client.isHidden<Entity>(entity, field as never) };
  };
  return useSource(make, [entity, field], undefined) as boolean;
}

/** A timer's reading. It renders again at each step, and when the timer is started, paused, resumed or stopped. */
export function useTimer<T extends SyncTimer | null | undefined>(
  timer: T,
  options: TimerOptions = {},
): OrUndefined<T, TimerValue> {
  const { step = 1, atServerTime = false } = options;
  if (!(Number.isFinite(step) && step >= 0)) {
    throw new RangeError(`useTimer was given the step ${step}, but it needs a finite number of seconds from 0 up.`);
  }
  const make = (): Source | null => {
    if (!timer) return null;
    const { client, entity } = Holder.of(timer);
    let last: TimerValue | undefined;
    const read = (): TimerValue => {
      // The client's ticks may be those of another game by now.
      if (last && entity.isDestroyed) return last;
      return (last = readTimer(timer, step, atServerTime ? client.serverTime : null));
    };
    return { client, read, everyFrame: true };
  };
  return useSource(make, [timer, step, atServerTime], undefined) as TimerValue;
}

function readTimer(timer: SyncTimer, step: number, time: number | null): TimerValue {
  const { duration, isPaused } = timer;
  const { remaining: exact, isRunning, isDone } = time === null ? timer : timerAt(timer, time);
  const remaining = step === 0 ? exact : Math.min(tidy(Math.ceil(tidy(exact / step)) * step), duration);
  const elapsed = tidy(duration - remaining);
  const progress = isDone ? 1 : duration && elapsed / duration;
  return { duration, elapsed, remaining, progress, isRunning, isPaused, isDone };
}

/** Three steps of 0.1 are to be shown as 0.3, and not as 0.30000000000000004. */
function tidy(value: number): number {
  return Math.round(value * 1e9) / 1e9;
}
