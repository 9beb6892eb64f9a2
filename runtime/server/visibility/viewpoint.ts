import type { Interest, Player } from "../../world/authority.js";
import type { ServerReplica } from "../entities/server-replica.js";

/** What the game has set for one player and one entity. */
export interface Override {
  /** Null until `setVisible` has said otherwise than the class. */
  readonly visible: boolean | null;
  /** Null while they are the defaults. */
  readonly groups: readonly boolean[] | null;
}

/** All that the game has said about what one player may see. A recording of the player reads the same one. */
export class Viewpoint {
  /** These three are written by `VisibilityRule`. */
  team: string | number | null = null;
  readonly overrides: Map<ServerReplica, Override> = new Map();
  /** Since the last state: those for whom the rule may give this player a new answer. */
  touched: Set<ServerReplica> | null = null;
  /** These two are written by `Interests`. */
  interest: Interest | null = null;
  readonly centre: Float64Array = new Float64Array(3);

  constructor(
    readonly id: number,
    /** Null for a recording's spectator. */
    readonly player: Player<unknown> | null,
  ) {}
}
