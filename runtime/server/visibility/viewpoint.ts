import type { Interest, Player, Team } from "../../world/authority.js";
import type { ServerReplica } from "../entities/server-replica.js";

/** What the game has set for one player and one entity. */
export interface Override {
  /** Null until `setVisible` has said otherwise than the class. */
  readonly visible: boolean | null;
  /** Null while they are the defaults. */
  readonly groups: readonly boolean[] | null;
}

/** What a spectator has been told to watch. "nobody" is for one who has not been told yet, or whose player has left. */
export type Watched = Viewpoint | "everything" | "nobody";

/** Which rule holds: that of a player, none, or that nothing may hide the entity from anybody. */
export type Scope = "player" | "everything" | "public";

/** All that the game has said about what one player may see. A recording of the player reads the same one. */
export class Viewpoint {
  /** These three are written by `VisibilityRule`. */
  team: Team | null = null;
  readonly overrides: Map<ServerReplica, Override> = new Map();
  /** Since the last state: those for whom the rule may give this player a new answer. */
  touched: Set<ServerReplica> | null = null;
  /** These two are written by `Interests`. */
  interest: Interest | null = null;
  readonly centre: Float64Array = new Float64Array(3);

  /** These four are written by `Spectators`. `watched` is null for all but spectators. */
  watched: Watched | null = null;
  scope: Scope = "player";
  /** Whose settings count: those of the player who is watched, or else these. */
  source: Viewpoint = this;
  /** The others whose source this is. */
  readonly watchers: Set<Viewpoint> = new Set();

  constructor(
    readonly id: number,
    /** Null for a recording's spectator. */
    readonly player: Player<unknown> | null,
    private readonly isJoining: () => boolean = () => false,
  ) {}

  /** False for a spectator, and until the game has finished saying what a new player must not see. */
  get isPlaying(): boolean {
    return this.player !== null && this.watched === null && !this.isJoining();
  }

  get viewing(): Player<unknown>["viewing"] {
    const { watched } = this;
    return watched === "nobody" ? null : watched === "everything" ? watched : (watched?.player ?? null);
  }

  /** The interest that limits the view. Its centre is that of `source`. */
  get range(): Interest | null {
    return this.scope === "everything" ? null : this.source.interest;
  }
}
