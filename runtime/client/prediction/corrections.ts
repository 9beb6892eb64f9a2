import { sameValue } from "../entities/changes.js";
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
  // A large value is copied only for a listener that reads it.
  return {
    entity,
    field,
    tick,
    get predicted() {
      return (predicted = copyOf(predicted));
    },
    get server() {
      return (server = copyOf(server));
    },
    shift,
  };
}

/** Other words can stand for what a reader cannot tell apart, such as 0 and -0. */
export function printAlike(a: unknown, b: unknown): boolean {
  return sameValue(a, b, (x, y) => x === y || Object.is(x, y));
}
