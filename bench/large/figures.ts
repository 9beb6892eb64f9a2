import type { Plan } from "../plan.js";
import type { LinkKind } from "../workloads/definitions.js";

export type ValueName = "Uint8Array" | "Uint16Array" | "item" | "record" | "Map" | "objects";

export interface LargeJob extends Plan {
  readonly value: ValueName;
  readonly link: LinkKind;
}

/** Each list has a figure for each round. Times are µs a tick, and a client's is that of one. */
export interface LargeFigures {
  /** For each player and tick with a write. */
  readonly bytes: number[];
  readonly idle: number[];
  readonly write: number[];
  readonly client: number[];
}
