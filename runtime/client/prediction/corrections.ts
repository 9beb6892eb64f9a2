import type { Replica } from "../../world/replica.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import { sameValue } from "../entities/changes.js";
import type { EntityRows } from "../entities/entity-rows.js";
import { copyOf } from "../entities/large-field.js";
import type { Correction } from "../types.js";
import type { Motion } from "../views/motion.js";

/** A correction whose `shift` the replay has yet to show. */
export interface Misprediction extends Omit<Correction, "shift"> {
  readonly index: number;
  readonly motion: Motion | null;
}

export function withShift({ entity, field, tick, predicted, server, index, motion }: Misprediction): Correction {
  const shift = motion?.shift.lengthFor(index) ?? 0;
  return { entity, field, tick, predicted: copyOf(predicted), server: copyOf(server), shift };
}

/** Other words can stand for what a reader cannot tell apart, such as 0 and -0. */
export function printAlike(a: unknown, b: unknown): boolean {
  return sameValue(a, b, (x, y) => x === y || Object.is(x, y));
}

/** What `decodeSmall` gives. With `exact`, its numbers are unrounded at any depth, as they were compared. */
export function fieldValues(store: EntityRows, replica: Replica, row: number, exact?: Float64Array): unknown[] {
  const { type } = replica.kind;
  const values = store.decodeSmall(replica, row);
  if (!exact || !type.exact) return values;
  const entity: Record<string, unknown> = {};
  const syncables: (typeof entity)[] = [];
  const holderAt = (index: number): typeof entity => (index === ON_ENTITY ? entity : syncables[index]!);
  for (const { holder, name } of type.syncables) syncables.push((holderAt(holder)[name] = {}));
  type.fields.forEach(({ holder, name }, index) => (holderAt(holder)[name] = values[index]));
  type.exact.apply(entity, exact);
  return type.fields.map(({ holder, name }) => holderAt(holder)[name]);
}
