/** Turns the corrections of a timer's private fields into one of the timer, in seconds. */
import { type Correction, type Entity, SyncTimer } from "../index.js";
import { replicaOf } from "../world/replica.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import { describeGap } from "./difference.js";

/** What a `SyncTimer` syncs. */
interface TimerFields {
  readonly startTick: number;
  readonly pausedTick: number;
  readonly seconds: number;
}

/** All that is known so far of one timer's correction in one tick. */
export interface TimerCorrection {
  /** The field that holds the timer. */
  readonly name: string;
  readonly entityId: number;
  readonly tick: number;
  readonly predicted: TimerFields;
  readonly server: TimerFields;
  /** False if it only adds to the one before. */
  readonly isFirst: boolean;
  /** As in "off by 0.25 s". */
  readonly text: string;
}

const NO_TICK = -1;

/** Null if the field is not a timer's. `last` is the result for the event before. */
export function timerCorrectionOf(correction: Correction, last: TimerCorrection | null): TimerCorrection | null {
  const { entity, field, tick } = correction;
  const [name = "", part] = field.split(".");
  const timer = part && findTimer(entity, name);
  if (!timer) return null;
  const earlier = last?.name === name && last.entityId === entity.id && last.tick === tick ? last : null;
  // A field that has no event is the same on both sides.
  const agreed = { startTick: tick, pausedTick: NO_TICK, seconds: timer.duration };
  const predicted = { ...(earlier?.predicted ?? agreed), [part]: correction.predicted };
  const server = { ...(earlier?.server ?? agreed), [part]: correction.server };
  const text = describe(predicted, server, tick, entity.world.deltaTime);
  return { name, entityId: entity.id, tick, predicted, server, isFirst: !earlier, text };
}

/** It may be inside another syncable. */
function findTimer(entity: Entity, name: string): SyncTimer | null {
  const found: object[] = [];
  for (const syncable of replicaOf(entity).kind.type.syncables) {
    const value = Reflect.get(
      syncable.holder === ON_ENTITY ? entity : found[syncable.holder]!,
      syncable.name,
    ) as object;
    if (syncable.name === name && value instanceof SyncTimer) return value;
    found.push(value);
  }
  return null;
}

/** Compares the time that is left at `tick`. Where that is the same, it says what else differs. */
function describe(predicted: TimerFields, server: TimerFields, tick: number, deltaTime: number): string {
  const [ours, theirs] = [read(predicted, tick, deltaTime), read(server, tick, deltaTime)];
  const size = Math.abs(Math.max(ours.left, 0) - Math.max(theirs.left, 0));
  if (size === 0 && ours.state !== theirs.state) return `${ours.state} → ${theirs.state}`;
  return describeGap({ size: size || Math.abs(ours.left - theirs.left), unit: " s" });
}

/** `left` is in seconds, and goes below 0 once the timer is done. */
function read(timer: TimerFields, tick: number, deltaTime: number): { state: string; left: number } {
  const { startTick, pausedTick, seconds } = timer;
  if (startTick === NO_TICK) return { state: "stopped", left: 0 };
  const isPaused = pausedTick !== NO_TICK;
  const left = seconds - ((isPaused ? pausedTick : tick) - startTick) * deltaTime;
  return { state: isPaused ? "paused" : left > 0 ? "running" : "done", left };
}
