import type { Player } from "../../world/authority.js";
import type { Relations } from "../entities/relations.js";
import type { ServerReporter } from "../server-reporter.js";
import type { ServerLimits } from "../settings.js";
import type { VisibilityRule } from "../visibility/rule.js";
import type { Viewpoint, Watched } from "../visibility/viewpoint.js";
import type { Session } from "./session.js";

/** What `Seats` needs of the list of sessions. */
interface Present {
  readonly all: readonly Session[];
  of(player: Player<unknown>, method: string): Session | null;
}

/** Who plays and who watches. Only a player takes a seat, and only a player may own anything. */
export class Seats {
  constructor(
    private readonly limits: ServerLimits,
    private readonly sessions: Present,
    private readonly relations: Relations,
    private readonly rule: VisibilityRule,
    private readonly reporter: ServerReporter,
  ) {}

  /** The limit that one more player, or one more spectator, would pass. */
  limitFor(isSpectator: boolean): "maxPlayers" | "maxSpectators" | null {
    const { all } = this.sessions;
    const spectators =
      this.rule.spectators.all.size > 0 ? all.filter(({ parts }) => parts.player.isSpectator).length : 0;
    if (isSpectator) return spectators >= this.limits.maxSpectators ? "maxSpectators" : null;
    return all.length - spectators >= this.limits.maxPlayers ? "maxPlayers" : null;
  }

  /** For a newcomer, before the game hears of them. */
  addSpectator({ parts }: Session): void {
    this.rule.spectators.set(parts.viewpoint, "nobody");
  }

  viewAs(player: Player<unknown>, target: Player<unknown> | "everything" | null): void {
    const watched = this.watchedFor(player, target);
    const viewpoint = this.sessions.of(player, "viewAs")?.parts.viewpoint;
    if (!viewpoint) return;
    const wasSpectator = viewpoint.watched !== null;
    if (watched && !wasSpectator) this.refuseOwner(viewpoint);
    if (!watched && wasSpectator && this.limitFor(false)) {
      const { maxPlayers } = this.limits;
      throw new RangeError(`viewAs: no seat is free for player ${player.id}, as limits.maxPlayers is ${maxPlayers}.`);
    }
    this.rule.spectators.set(viewpoint, watched);
    if (wasSpectator !== player.isSpectator) this.reporter.events.emit("spectate", player);
  }

  private watchedFor(player: Player<unknown>, target: Player<unknown> | "everything" | null): Watched | null {
    if (target === null || target === "everything") return target;
    // Undefined, as from a search that has found nobody, must not give a spectator a seat.
    if (typeof target !== "object") throw new TypeError(`viewAs: pass a player, "everything" or null, not ${target}.`);
    const watched = this.sessions.of(target, "viewAs")?.parts.viewpoint ?? "nobody";
    if (target.id === player.id)
      throw new Error(`viewAs: player ${player.id} cannot watch themselves. Pass null to play.`);
    return watched;
  }

  private refuseOwner({ id }: Viewpoint): void {
    const [owned] = [...this.relations.ownedBy(id)].filter(({ alive }) => alive);
    if (!owned) return;
    throw new Error(
      `viewAs: a spectator owns nothing, but player ${id} owns ${owned.name}. ` +
        "First destroy their controllers, and give away the rest with setOwner(entity, null).",
    );
  }
}
