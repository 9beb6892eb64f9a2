/** Turns the corrections of a timer's private fields into one of the timer, in seconds. */
import { type Correction, type Entity, SyncTimer } from "../index.js";
import { replicaOf } from "../world/replica.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import { type TimerReading, readTimerFields } from "../world/sync-timer.js";
import { describeGap } from "./difference.js";

/** All that is known so far of one timer's correction in one tick. */
export interface TimerCorrection {
  /** The field that holds the timer. */
  readonly name: string;
  readonly entityId: number;
  readonly tick: number;
  /** The fields that have differed, by their names. */
  readonly predicted: object;
  readonly server: object;
  /** False if it only adds to the one before. */
  readonly isFirst: boolean;
  /** As in "off by 0.25 s". */
  readonly text: string;
}

/** Null if the field is not a timer's. `last` is the result for the event before. */
export function timerCorrectionOf(correction: Correction, last: TimerCorrection | null): TimerCorrection | null {
  const { entity, field, tick } = correction;
  const [name = "", part] = field.split(".");
  const timer = part && findTimer(entity, name);
  if (!timer) return null;
  const earlier = last?.name === name && last.entityId === entity.id && last.tick === tick ? last : null;
  // A field that has no event is the same on both sides.
  const predicted = { ...earlier?.predicted, [part]: correction.predicted };
  const server = { ...earlier?.server, [part]: correction.server };
  const read = (fields: object): TimerReading => readTimerFields(timer, fields, tick, entity.world.deltaTime);
  const text = describe(read(predicted), read(server));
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

/** Compares the time that is left. Where that is the same, it says what else differs. */
function describe(ours: TimerReading, theirs: TimerReading): string {
  const size = Math.abs(Math.max(ours.left, 0) - Math.max(theirs.left, 0));
  if (size === 0 && ours.state !== theirs.state) return `${ours.state} → ${theirs.state}`;
  return describeGap({ size: size || Math.abs(ours.left - theirs.left), unit: " s" });
}
