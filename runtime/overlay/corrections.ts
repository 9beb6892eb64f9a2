import type { Correction } from "../index.js";
import { replicaOf } from "../world/replica.js";
import { type Difference, differenceOf } from "./difference.js";
import { typeOfField } from "./field-types.js";
import { type TimerCorrection, timerCorrectionOf } from "./timers.js";

/** The corrections of one field of one class. */
export interface CorrectedField {
  /** The class, the field and the part of it that was wrong last, as in "Soldier.x" or "Soldier.bag[2].count". */
  readonly name: string;
  readonly count: number;
  /** How wrong the latest prediction was. */
  readonly error: string;
}

/** Counts corrections by field. It keeps only text and numbers, so it holds no entity alive. */
export class CorrectionLog {
  /** In the order of their latest corrections. */
  private readonly fields: Map<string, CorrectedField> = new Map();
  private noiseCount: number = 0;
  /** Each of a timer's private fields has an event of its own, and they come in a row. */
  private lastTimer: TimerCorrection | null = null;

  add(correction: Correction): void {
    const { entity, field, predicted, server } = correction;
    // A minifier renames the class itself.
    const { type } = replicaOf(entity).kind;
    const timer = (this.lastTimer = timerCorrectionOf(correction, this.lastTimer));
    if (timer) return this.note(`${type.name}.${timer.name}`, { path: "", text: timer.text }, timer.isFirst ? 1 : 0);
    const difference = differenceOf(predicted, server, typeOfField(type, field));
    if (difference) this.note(`${type.name}.${field}`, difference, 1);
    else this.noiseCount++;
  }

  /** The fields that were corrected most recently, newest first. All rounding noise shares a last row, if one is free. */
  latest(count: number): CorrectedField[] {
    const rows = [...this.fields.values()].reverse();
    if (this.noiseCount > 0) rows.push({ name: "rounding", count: this.noiseCount, error: "too small to see" });
    return rows.slice(0, count);
  }

  private note(key: string, { path, text }: Difference, added: number): void {
    const count = (this.fields.get(key)?.count ?? 0) + added;
    this.fields.delete(key);
    this.fields.set(key, { name: key + path, count, error: text });
  }
}
