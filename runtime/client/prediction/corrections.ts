import type { Replica } from "../../world/replica.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import { sameValue } from "../entities/changes.js";
import type { EntityRows } from "../entities/entity-rows.js";
import type { Correction } from "../types.js";
import type { Motion } from "./motion.js";

/** A correction whose `shift` the replay has yet to show. */
export interface Misprediction extends Omit<Correction, "shift"> {
  readonly index: number;
  readonly motion: Motion | null;
}

export function withShift({ index, motion, ...rest }: Misprediction): Correction {
  return { ...rest, shift: motion?.shift.lengthFor(index) ?? 0 };
}

/** Other words can stand for what a reader cannot tell apart, such as 0 and -0. */
export function printAlike(a: unknown, b: unknown): boolean {
  return sameValue(a, b, (x, y) => x === y || Object.is(x, y));
}

/** A copy of each field in a row. With `exact`, its numbers are unrounded at any depth, as they were compared. */
export function fieldValues(store: EntityRows, replica: Replica, row: number, exact?: Float64Array): unknown[] {
  const { type } = replica.kind;
  const values = store.decode(replica, row);
  if (!exact || !type.exact) return values;
  const holders = new Map<number, Record<string, unknown>>([[ON_ENTITY, {}]]);
  for (const [index, { holder, name }] of type.syncables.entries())
    holders.set(index, (holders.get(holder)![name] = {}));
  for (const [index, { holder, name }] of type.fields.entries()) holders.get(holder)![name] = values[index];
  type.exact.apply(holders.get(ON_ENTITY)!, exact);
  return type.fields.map(({ holder, name }) => holders.get(holder)![name]);
}
