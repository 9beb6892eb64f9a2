import type { Correction } from "../index.js";
import { replicaOf } from "../world/replica.js";

/** The corrections of one field of one class. */
export interface CorrectedField {
  /** The class and the field, as in "Soldier.x". */
  readonly name: string;
  readonly count: number;
  /** The latest one's predicted and real values. */
  readonly change: string;
}

const MAX_VALUE_LENGTH = 12;

/** Counts corrections by field. It keeps only text, so it holds no entity alive. */
export class CorrectionLog {
  /** In the order of their latest corrections. */
  private readonly fields: Map<string, CorrectedField> = new Map();

  add({ entity, field, predicted, server }: Correction): void {
    // A minifier renames the class itself.
    const name = `${replicaOf(entity).kind.type.name}.${field}`;
    const count = (this.fields.get(name)?.count ?? 0) + 1;
    this.fields.delete(name);
    this.fields.set(name, { name, count, change: `${describe(predicted)} → ${describe(server)}` });
  }

  /** The fields that were corrected most recently, newest first. */
  latest(count: number): CorrectedField[] {
    return [...this.fields.values()].reverse().slice(0, count);
  }
}

function describe(value: unknown): string {
  const text = textOf(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH - 1)}…` : text;
}

function textOf(value: unknown, isNested: boolean = false): string {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  if (typeof value !== "object" || value === null) return String(value);
  if ("ownerId" in value && "id" in value) return `#${String(value.id)}`;
  if (isNested) return "…";
  const members = Object.values(value).slice(0, MAX_VALUE_LENGTH);
  return members.map((member) => textOf(member, true)).join(",");
}
