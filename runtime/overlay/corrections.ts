import type { Correction } from "../index.js";
import { replicaOf } from "../world/replica.js";
import { differenceOf } from "./difference.js";
import { typeOfField } from "./field-types.js";

/** The corrections of one field of one class. */
export interface CorrectedField {
  /** The class, the field and the part of it that was wrong last, as in "Soldier.x" or "Soldier.bag[2].count". */
  readonly name: string;
  readonly count: number;
  /** How wrong the latest prediction was. */
  readonly error: string;
}

/** Counts corrections by field. It keeps only text, so it holds no entity alive. */
export class CorrectionLog {
  /** In the order of their latest corrections. */
  private readonly fields: Map<string, CorrectedField> = new Map();

  add({ entity, field, predicted, server }: Correction): void {
    // A minifier renames the class itself.
    const { type } = replicaOf(entity).kind;
    const key = `${type.name}.${field}`;
    const { path = "", text = "off by 0" } = differenceOf(predicted, server, typeOfField(type, field)) ?? {};
    const count = (this.fields.get(key)?.count ?? 0) + 1;
    this.fields.delete(key);
    this.fields.set(key, { name: key + path, count, error: text });
  }

  /** The fields that were corrected most recently, newest first. */
  latest(count: number): CorrectedField[] {
    return [...this.fields.values()].reverse().slice(0, count);
  }
}
